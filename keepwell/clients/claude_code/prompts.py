"""Telling the person's words from all else that Claude Code sends in the user's role."""

import re

_INJECTED = re.compile(r"<(system-reminder|ide_\w+)>.*?(?:</\1>|\Z)", re.DOTALL)
_MACHINERY = re.compile(
    r"<(?:command-(?:name|message|args)|local-command-\w+|bash-(?:input|stdout|stderr)"
    r"|user-prompt-submit-hook|channel(?= source=)"
    r"|(?:task|teammate|agent|cross-session|ci-monitor)-(?:notification|message|event))[\s>]"
    r"|\[Request interrupted by user|\[SYSTEM NOTIFICATION|Stop hook feedback:"
    r"|(?:Another Claude|A peer) session sent a message"
)


def typed(text: str) -> str:
    """Empty if it comes from the program, a background task or another agent."""
    text = _INJECTED.sub("", text).strip()
    return "" if _MACHINERY.match(text) else text
