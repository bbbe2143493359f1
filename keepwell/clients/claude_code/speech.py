"""Which lines of a Claude Code transcript are speech.

The importer and the hooks share this, so that neither records again what the other has.
"""

import re
from dataclasses import dataclass, field
from typing import Any, Generic, Self, TypeVar

from keepwell.domain import Role
from keepwell.text import fields

_NOT_SPOKEN = ("isMeta", "isSidechain", "isCompactSummary", "isApiErrorMessage", "toolUseResult")
_MACHINERY = re.compile(
    r"<(?:command-(?:name|message|args)|local-command-\w+|bash-(?:input|stdout|stderr)"
    r"|task-notification|user-prompt-submit-hook)>|\[Request interrupted by user"
)
_INJECTED = re.compile(r"<(system-reminder|ide_\w+)>.*?(?:</\1>|\Z)", re.DOTALL)
_FORGET_TOOL = re.compile(r"mcp__.+__forget")
_FORGET_COMMAND = re.compile(r"\bkeepwell(?:\.exe)?[\"']? (?:forget|projects erase|held erase)\b")

Place = TypeVar("Place")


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


@dataclass(slots=True)
class Exchange(Generic[Place]):
    """A prompt and the replies to it, each with the place in the file where it starts."""

    speeches: list[tuple[Place, Speech]] = field(default_factory=list)
    forgets: bool = False
    """Whether the assistant forgot something in it. Then its words name what is to be gone."""
    answered: bool = False
    """Whether the assistant has spoken since the last prompt, and since it last forgot."""

    def after(self, data: dict[str, Any], place: Place, session: str) -> "Exchange[Place]":
        """This exchange with the line taken in, or the next if the line starts one."""
        speech = speech_in(data, session)
        last = self.speeches[-1][1] if self.speeches else None
        if speech and speech.role == "user" and self.answered:
            return Exchange([(place, speech)])
        if speech and not (last and last.absorb(speech)):
            self.speeches.append((place, speech))
        self.answered |= bool(speech and speech.role == "assistant")
        if any(map(_forgets, fields.items(_message(data).get("content")))):
            self.forgets, self.answered = True, False
        return self


def _message(data: dict[str, Any]) -> dict[str, Any]:
    return fields.mapping(data.get("message"))


def _forgets(block: object) -> bool:
    call = fields.mapping(block)
    command = fields.text(fields.mapping(call.get("input")).get("command"))
    return call.get("type") == "tool_use" and bool(
        _FORGET_TOOL.fullmatch(fields.name(call.get("name"))) or _FORGET_COMMAND.search(command)
    )


def thread_of(session: str) -> str:
    return fields.short_key(f"claude-code:{fields.name(session)}")


def speech_in(data: dict[str, Any], session: str) -> Speech | None:
    """`session` is for a line that names none."""
    message = _message(data)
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
