"""opencode's database."""

from collections.abc import Iterator, Set

from keepwell.clients.opencode import database
from keepwell.importers.context import ReaderContext
from keepwell.importers.json_stream import JsonEntry
from keepwell.importers.records import Origin, Record, Skipped
from keepwell.importers.transcripts import read_transcript


def is_database(tables: Set[str]) -> bool:
    return tables >= database.TABLES


def read(context: ReaderContext) -> Iterator[Record]:
    assert context.database
    sessions = database.sessions(context.database.select)
    context.leave_out("subagents' sessions", context.database.count("session") - len(sessions))
    for number, session in enumerate(sessions, 1):
        origin = Origin(context.name, entry=f"session {number}")
        rows = (JsonEntry(origin, row) for row in database.rows(context.database.select, session))
        try:
            yield from read_transcript(context, "opencode", rows)
        except database.Damaged as error:
            yield Skipped(origin, str(error), damaged=True)
