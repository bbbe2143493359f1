"""The command line of a hook: written for a shell, and recognised again."""

import re
import shlex

from keepwell.clients.client import Client, Host
from keepwell.settings import Settings

_WORD = r"""(?:'[^']*'|"'"|[^\s'";&|<>])++"""
_OURS = re.compile(rf"(& )?({_WORD}) -P -m keepwell hook(?: {_WORD})*")
# PowerShell takes typographic quotes for quotes too.
_POWERSHELL_QUOTE = re.compile("['‘’‚‛]")


def hook_words(client: Client, host: Host, settings: Settings) -> list[str]:
    store = ["--home", str(settings.home), "--cache", str(settings.cache), "--user", settings.user]
    return [*host.keepwell, "hook", "--client", client.name, *store]


def command_fields(words: list[str], host: Host, names_shell: bool) -> dict[str, str]:
    if host.platform != "win32":
        return {"command": shlex.join(words)}
    # Claude Code uses Git Bash where there is one. The quoting suits one shell, so name it.
    if names_shell and (host.environ.get("CLAUDE_CODE_GIT_BASH_PATH") or host.which("git")):
        *paths, user = words
        forward = [word.replace("\\", "/") for word in paths]
        return {"command": shlex.join([*forward, user]), "shell": "bash"}
    command = " ".join(["&", *map(_powershell_quoted, words)])
    return {"command": command, "shell": "powershell"} if names_shell else {"command": command}


def interpreter_of(command: object) -> str | None:
    """None unless it is ours. One that wraps ours, or chains something to it, is the person's."""
    if not (ours := _OURS.fullmatch(str(command))):
        return None
    if ours[1]:
        return re.sub(rf"({_POWERSHELL_QUOTE.pattern})\1", r"\1", ours[2][1:-1])
    return shlex.split(ours[2])[0]


def _powershell_quoted(word: str) -> str:
    if re.fullmatch("[A-Za-z-]+", word):
        return word
    return "'" + _POWERSHELL_QUOTE.sub(r"\g<0>\g<0>", word) + "'"
