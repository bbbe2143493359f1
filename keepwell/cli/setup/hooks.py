"""Keepwell's hooks in Claude Code's settings, beside the person's own."""

import re
import shlex
from collections.abc import Iterator
from typing import Any

from keepwell.cli.setup.document import Document
from keepwell.cli.setup.jsonc import Key
from keepwell.clients.client import Host
from keepwell.settings import Settings

# In seconds. The person waits for the first two; the others may have a long transcript to record.
# With no matcher, SessionStart also fires after compaction.
TIMEOUTS = {"SessionStart": 15, "UserPromptSubmit": 10, "Stop": 30, "PreCompact": 30}

_WORD = r"""(?:'[^']*'|"'"|[^\s'";&|<>])++"""
# A command that wraps ours, or chains something to it, is the person's own.
_OURS = re.compile(rf"(?:& )?{_WORD} -P -m keepwell hook(?: {_WORD})*")
# PowerShell takes typographic quotes for quotes too.
_POWERSHELL_QUOTE = re.compile("['‘’‚‛]")


def installed(document: Document) -> dict[str, str]:
    """The interpreter of each event that has our hook."""
    return {str(path[1]): _interpreter(handler) for path, handler in _ours(document)}


def add(document: Document, host: Host, settings: Settings) -> None:
    """Brings hooks that are there up to date, keeping their timeouts and matchers."""
    command = _command(host, settings)
    for path, _ in list(_ours(document)):
        document.merge(path, command)
    present = installed(document)
    for event, timeout in TIMEOUTS.items():
        if event in present:
            continue
        group = {"hooks": [{"type": "command", **command, "timeout": timeout}]}
        if groups := document.get(["hooks", event], list):
            document.put(["hooks", event, len(groups)], group)
        else:
            document.merge(["hooks"], {event: [group]})


def remove(document: Document) -> None:
    for path, _ in reversed(list(_ours(document))):
        event, group = str(path[1]), int(path[2])
        alone = len(document.get(["hooks", event], list)[group]["hooks"]) == 1
        document.remove(path[:3] if alone else path)


def _ours(document: Document) -> Iterator[tuple[list[Key], dict[str, Any]]]:
    for event, groups in document.get(["hooks"], dict).items():
        for g, group in _tables(groups):
            for h, handler in _tables(group.get("hooks")):
                if _OURS.fullmatch(str(handler.get("command"))):
                    yield ["hooks", event, g, "hooks", h], handler


def _tables(items: object) -> list[tuple[int, dict[str, Any]]]:
    numbered = enumerate(items if isinstance(items, list) else [])
    return [(index, item) for index, item in numbered if isinstance(item, dict)]


def _command(host: Host, settings: Settings) -> dict[str, str]:
    python, *module = host.keepwell
    paths = [python, str(settings.home), str(settings.cache)]
    shell, quote, call = {}, shlex.quote, ""
    if host.platform == "win32":
        # Claude Code uses Git Bash where there is one. The quoting suits one shell, so name it.
        if host.environ.get("CLAUDE_CODE_GIT_BASH_PATH") or host.has("git"):
            shell, paths = {"shell": "bash"}, [path.replace("\\", "/") for path in paths]
        else:
            shell, quote, call = {"shell": "powershell"}, _powershell_quote, "& "
    python, home, cache, user = map(quote, [*paths, settings.user])
    line = f"{call}{python} {' '.join(module)} hook --home {home} --cache {cache} --user {user}"
    return {"command": line, **shell}


def _powershell_quote(s: str) -> str:
    return "'" + _POWERSHELL_QUOTE.sub(r"\g<0>\g<0>", s) + "'"


def _interpreter(handler: dict[str, Any]) -> str:
    word: str = handler["command"].partition(" -P -m keepwell hook")[0]
    if word.startswith("& "):
        return re.sub(rf"({_POWERSHELL_QUOTE.pattern})\1", r"\1", word[3:-1])
    return shlex.split(word)[0]
