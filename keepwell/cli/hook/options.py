"""Whose hook this is, and which home it uses."""

import getpass
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from keepwell.clients.hook_events import HOOKED
from keepwell.home import home_for

FLAGS = ("--home", "--cache", "--user", "--client")


class Options(NamedTuple):
    home: Path
    cache: str | None
    user: str
    client: str
    agent: str | None
    project: str | None


def read_options(arguments: Sequence[str]) -> Options:
    """With the precedence of `keepwell.settings`, which is too slow to import.

    Unknown flags are passed over: they may have been written by another version.
    """
    given = {
        name.lower().removeprefix("keepwell_"): value
        for name, value in os.environ.items()
        if value and name.lower().startswith("keepwell_")
    }
    words = iter(arguments)
    for word in words:
        flag, equals, value = word.partition("=")
        if flag in FLAGS and (value := value if equals else next(words, "")):
            given[flag.removeprefix("--")] = value
    home = home_for(given.get("home"))
    given = {name: value for name, value in _config(home).items() if isinstance(value, str)} | given
    return Options(
        home=home,
        cache=given.get("cache"),
        user=given.get("user") or getpass.getuser(),
        client=given.get("client") or HOOKED[0],
        agent=given.get("agent"),
        project=given.get("project"),
    )


def _config(home: Path) -> dict[str, Any]:
    """A fault in it is reported when the settings are loaded."""
    with suppress(OSError, ValueError):
        text = (home / "config.toml").read_text("utf-8-sig")
        import tomllib

        return tomllib.loads(text)
    return {}
