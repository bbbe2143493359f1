"""A coding agent's transcript, read as its hooks read it."""

from collections.abc import Iterable, Iterator

from keepwell.clients.exchanges import Exchange, Exchanges
from keepwell.importers.context import ReaderContext
from keepwell.importers.json_stream import JsonEntry
from keepwell.importers.records import Origin, Record, Skipped

_UNSPOKEN = "rows of transcripts besides prompts and answers, such as tool output"


def read_transcript(
    context: ReaderContext, client: str, rows: Iterable[JsonEntry | Record], folder: str = ""
) -> Iterator[Record]:
    """`folder` is where it took place, if its rows don't say."""
    exchanges: Exchanges[Origin] = Exchanges(client, context.path.stem, folder)
    for row in rows:
        if not isinstance(row, JsonEntry):
            yield row
            continue
        context.left_out[_UNSPOKEN] += 1
        for exchange in exchanges.take(row.data, row.origin):
            yield from _turns(context, exchange, exchanges.folder or folder)
    yield from _turns(context, exchanges.close(), exchanges.folder or folder)


def _turns(context: ReaderContext, exchange: Exchange[Origin], folder: str) -> Iterator[Record]:
    if folder:
        context.batch.working_folders.setdefault(context.path.parent, folder)
    for speech in exchange.speeches():
        context.left_out[_UNSPOKEN] -= speech.role != "system"
        if exchange.forgets:
            yield Skipped(speech.place, "it is a request to forget something, or the reply to one")
            continue
        yield from context.turns(
            speech.place,
            speech.thread,
            speech.role,
            speech.text,
            at=speech.at,
            ref=speech.ref,
            folder=folder or None,
        )
