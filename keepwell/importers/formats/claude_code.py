"""A Claude Code transcript: what the person and the assistant said, and nothing else."""

from collections.abc import Iterator
from typing import Any

from keepwell.importers.claude_code_speech import Speech, speech_in
from keepwell.importers.context import Context
from keepwell.importers.json_stream import Entry
from keepwell.importers.records import Origin, Record


def is_entry(data: dict[str, Any]) -> bool:
    return "type" in data and ("sessionId" in data or "leafUuid" in data)


def read(context: Context) -> Iterator[Record]:
    current: Speech | None = None
    origin = context.origin()
    for entry in context.entries():
        if not isinstance(entry, Entry):
            yield entry
            continue
        speech = speech_in(entry.data, context.path.stem)
        if speech and speech.folder:
            context.batch.working_folders.setdefault(context.path.parent, speech.folder)
        if speech and not (current and current.absorb(speech)):
            yield from _turns(context, origin, current)
            current, origin = speech, entry.origin
    yield from _turns(context, origin, current)


def _turns(context: Context, origin: Origin, speech: Speech | None) -> Iterator[Record]:
    if speech:
        yield from context.turns(
            origin,
            speech.thread,
            speech.role,
            speech.text,
            at=speech.at,
            ref=speech.ref,
            folder=speech.folder,
        )
