"""Asking Codex whether it will run our hooks. It skips any that the person has not trusted."""

import json
import subprocess
import threading
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from keepwell import __version__
from keepwell.cli.setup.hook_command import interpreter_of
from keepwell.clients.catalog import PLUGIN
from keepwell.clients.client import SERVER, Host

SECONDS = 30
_REMEDY = "open /hooks in Codex, and trust Keepwell's"


def obstacle(host: Host) -> str | None:
    if not (program := host.which("codex")):
        return f"codex isn't on the PATH, to be asked whether it trusts the hooks; {_REMEDY}"
    if (listed := listed_hooks(program, host.environ, Path.cwd())) is None:
        return f"Codex didn't say whether it trusts the hooks; update it, then {_REMEDY}"
    ours = [
        hook
        for hook in listed
        if interpreter_of(hook.get("command")) or hook.get("pluginId") == PLUGIN
    ]
    if not ours:
        return (
            "Codex doesn't load the hooks; see that [features] in its config.toml leaves hooks on"
        )
    skipped = [
        str(hook.get("eventName"))
        for hook in ours
        if not hook.get("enabled") or hook.get("trustStatus") not in ("trusted", "managed")
    ]
    return f"Codex skips {', '.join(skipped)}; {_REMEDY}" if skipped else None


def listed_hooks(program: str, env: Mapping[str, str], folder: Path) -> list[dict[str, Any]] | None:
    """What `codex app-server` answers to `hooks/list`, if it does."""
    client = {"name": SERVER, "version": __version__}
    messages = (
        {"id": 1, "method": "initialize", "params": {"clientInfo": client}},
        {"method": "initialized"},
        {"id": 2, "method": "hooks/list", "params": {"cwds": [str(folder)]}},
    )
    pipes: dict[str, Any] = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
    with (
        suppress(OSError, ValueError, LookupError, TypeError, AttributeError),
        subprocess.Popen(
            [program, "app-server"], env=env, stderr=subprocess.DEVNULL, encoding="utf-8", **pipes
        ) as server,
    ):
        assert server.stdin and server.stdout
        patience = threading.Timer(SECONDS, server.terminate)
        patience.start()
        try:
            # It ends with its input, answered or not, so that stays open.
            print(*map(json.dumps, messages), sep="\n", file=server.stdin, flush=True)
            for answer in map(json.loads, server.stdout):
                if answer.get("id") == 2:
                    return list(map(dict, answer["result"]["data"][0]["hooks"]))
        finally:
            patience.cancel()
    return None
