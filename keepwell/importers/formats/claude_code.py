"""A Claude Code transcript: what the person and the assistant said, and nothing else."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from keepwell.domain import Role
from keepwell.importers import fields
from keepwell.importers.context import Context
from keepwell.importers.json_stream import Entry
from keepwell.importers.records import Record

_NOT_SPOKEN = ("isMeta", "isSidechain", "isCompactSummary", "isApiErrorMessage", "toolUseResult")
_MACHINERY = re.compile(
    r"<(?:command-(?:name|message|args)|local-command-\w+|bash-(?:input|stdout|stderr)"
    r"|task-notification|user-prompt-submit-hook)>|\[Request interrupted by user"
)
_INJECTED = re.compile(r"<(system-reminder|ide_\w+)>.*?(?:</\1>|\Z)", re.DOTALL)


def is_entry(data: dict[str, Any]) -> bool:
    return "type" in data and ("sessionId" in data or "leafUuid" in data)


@dataclass(slots=True)
class _Speech:
    first: Entry
    thread: str
    role: Role
    ref: str
    parts: list[str]


def read(context: Context) -> Iterator[Record]:
    current: _Speech | None = None
    for entry in context.entries():
        if not isinstance(entry, Entry):
            yield entry
        elif speech := _speech(context, entry):
            # A reply is written a block to a line, with tool results between the lines.
            if current and (current.thread, current.ref) == (speech.thread, speech.ref):
                current.parts += [part for part in speech.parts if part not in current.parts]
            else:
                yield from _turns(context, current)
                current = speech
    yield from _turns(context, current)


def _speech(context: Context, entry: Entry) -> _Speech | None:
    data = entry.data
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
    session = fields.name(data.get("sessionId")) or fields.name(context.path.stem)
    ref = fields.name(message.get("id") or data.get("uuid"))
    ref = ref or fields.digest(data.get("timestamp"), parts)
    return _Speech(entry, f"claude-code:{session}", role, ref, parts)


def _turns(context: Context, speech: _Speech | None) -> Iterator[Record]:
    if speech is None:
        return
    folder = speech.first.data.get("cwd")
    yield from context.turns(
        speech.first.origin,
        speech.thread,
        speech.role,
        "\n\n".join(speech.parts),
        at=speech.first.data.get("timestamp"),
        ref=speech.ref,
        folder=folder if isinstance(folder, str) and folder else None,
    )
