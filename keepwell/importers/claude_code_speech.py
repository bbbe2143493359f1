"""Which lines of a Claude Code transcript are speech.

The importer and the hooks share this, so that neither records again what the other has.
"""

import re
from dataclasses import dataclass
from typing import Any, Self

from keepwell.domain import Role
from keepwell.importers import fields

_NOT_SPOKEN = ("isMeta", "isSidechain", "isCompactSummary", "isApiErrorMessage", "toolUseResult")
_MACHINERY = re.compile(
    r"<(?:command-(?:name|message|args)|local-command-\w+|bash-(?:input|stdout|stderr)"
    r"|task-notification|user-prompt-submit-hook)>|\[Request interrupted by user"
)
_INJECTED = re.compile(r"<(system-reminder|ide_\w+)>.*?(?:</\1>|\Z)", re.DOTALL)


@dataclass(slots=True)
class Speech:
    thread: str
    role: Role
    ref: str
    parts: list[str]
    at: object
    folder: str | None
    ends_turn: bool
    """Whether its last line says that the assistant had finished."""

    @property
    def text(self) -> str:
        return "\n\n".join(self.parts)

    def absorb(self, later: Self) -> bool:
        """False if `later` is another message. A reply is written a block to a line."""
        if (self.thread, self.ref) != (later.thread, later.ref):
            return False
        self.parts += [part for part in later.parts if part not in self.parts]
        self.ends_turn = later.ends_turn
        return True


def thread_of(session: str) -> str:
    return fields.short_key(f"claude-code:{fields.name(session)}")


def speech_in(data: dict[str, Any], session: str) -> Speech | None:
    """`session` is for a line that names none."""
    message = fields.mapping(data.get("message"))
    role: Any = fields.keyword(data.get("type"))
    if role not in ("user", "assistant") or any(data.get(flag) for flag in _NOT_SPOKEN):
        return None
    if message.get("model") == "<synthetic>":
        return None
    parts = fields.spoken(message.get("content"))
    if role == "user":
        typed = (_INJECTED.sub("", part).strip() for part in parts)
        parts = [part for part in typed if part and not _MACHINERY.match(part)]
    if not parts:
        return None
    at, folder = data.get("timestamp"), data.get("cwd")
    return Speech(
        thread=thread_of(fields.name(data.get("sessionId")) or session),
        role=role,
        ref=fields.name(message.get("id") or data.get("uuid")) or fields.digest(at, parts),
        parts=parts,
        at=at,
        folder=folder if isinstance(folder, str) and folder else None,
        ends_turn=message.get("stop_reason") not in (None, "tool_use"),
    )
