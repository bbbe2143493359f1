"""A Claude Code transcript: what the person and the assistant said, and nothing else."""

from collections.abc import Iterator
from typing import Any

from keepwell.clients.claude_code.speech import Exchange
from keepwell.importers.context import ReaderContext
from keepwell.importers.json_stream import JsonEntry
from keepwell.importers.records import Origin, Record, Skipped


def is_entry(data: dict[str, Any]) -> bool:
    return "type" in data and ("sessionId" in data or "leafUuid" in data)


def read(context: ReaderContext) -> Iterator[Record]:
    exchange: Exchange[Origin] = Exchange()
    for entry in context.entries():
        if not isinstance(entry, JsonEntry):
            yield entry
            continue
        before, exchange = exchange, exchange.after(entry.data, entry.origin, context.path.stem)
        if exchange is not before:
            yield from _turns(context, before)
    yield from _turns(context, exchange)


def _turns(context: ReaderContext, exchange: Exchange[Origin]) -> Iterator[Record]:
    for origin, speech in exchange.speeches:
        if speech.folder:
            context.batch.working_folders.setdefault(context.path.parent, speech.folder)
        if exchange.forgets:
            yield Skipped(origin, "it is a request to forget something, or the reply to one")
            continue
        yield from context.turns(
            origin,
            speech.thread,
            speech.role,
            speech.text,
            at=speech.at,
            ref=speech.ref,
            folder=speech.folder,
        )
