"""What Claude Code sent, and whose hook this is."""

import getpass
import json
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from keepwell.service.hooks.messages import Task

AGENT = "claude-code"
"""The name that Claude Code's MCP client gives."""
TASKS: dict[str, Task] = {
    "SessionStart": "brief",
    "UserPromptSubmit": "recall",
    "Stop": "record",
    "PreCompact": "record",
}
FLAGS = ("--home", "--cache", "--user")


class Event(NamedTuple):
    task: Task
    session: str
    folder: str
    transcript: str
    prompt: str
    last_reply: str
    fresh: bool
    """Whether the conversation has lost what was shown in it."""


class Options(NamedTuple):
    home: Path
    cache: str | None
    user: str
    agent: str
    project: str | None


def read_event(sent: bytes) -> Event | None:
    """None for an event that needs nothing. Raises ValueError for what is no event."""
    data = json.loads(sent.decode("utf-8-sig", "replace"))
    if not isinstance(data, dict):
        raise ValueError("not an object")

    def text(name: str) -> str:
        return value if isinstance(value := data.get(name), str) else ""

    task = TASKS.get(text("hook_event_name"))
    if task is None:
        return None
    if not text("session_id"):
        raise ValueError("no session")
    return Event(
        task=task,
        session=text("session_id"),
        folder=str(Path(os.environ.get("CLAUDE_PROJECT_DIR") or text("cwd")).absolute()),
        transcript=text("transcript_path"),
        prompt=text("prompt"),
        last_reply=text("last_assistant_message"),
        fresh=task == "brief" and text("source") not in ("resume", "fork"),
    )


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
    home = Path(given.get("home") or _default_home()).expanduser().absolute()
    given = {name: value for name, value in _config(home).items() if isinstance(value, str)} | given
    return Options(
        home=home,
        cache=given.get("cache"),
        user=given.get("user") or getpass.getuser(),
        agent=given.get("agent") or AGENT,
        project=given.get("project"),
    )


def _default_home() -> Path:
    import platformdirs

    return platformdirs.user_data_path("keepwell", appauthor=False)


def _config(home: Path) -> dict[str, Any]:
    """A fault in it is reported when the settings are loaded."""
    with suppress(OSError, ValueError):
        text = (home / "config.toml").read_text("utf-8-sig")
        import tomllib

        return tomllib.loads(text)
    return {}
