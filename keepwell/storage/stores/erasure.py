"""The queries that only forgetting needs. Each serves any number of items at once."""

from collections import defaultdict
from collections.abc import Collection, Sequence

import sqlalchemy as sa

from keepwell.domain import Memory, Thread, dates_in
from keepwell.storage import counters
from keepwell.storage import tables as t
from keepwell.storage.transaction import Transaction, batches

_i, _l, _r = t.item.c, t.link.c, t.revision.c


class Erasure:
    def __init__(self, tx: Transaction) -> None:
        self._tx = tx
        self._execute = tx.connection.execute

    def earlier_wordings(self, ids: Sequence[str] | None = None) -> dict[str, dict[int, str]]:
        """By memory and number: of these memories, or of all in reach."""
        query = sa.select(_r.item_id, _r.number, _r.content).where(self._tx.within(t.revision))
        narrowed = [query.where(_r.item_id.in_(batch)) for batch in batches(ids or ())]
        found: dict[str, dict[int, str]] = defaultdict(dict)
        for one in [query] if ids is None else narrowed:
            for id, number, content in self._execute(one):
                found[id][number] = content
        return found

    def evidence(self, ids: Sequence[str]) -> dict[str, list[str]]:
        """What each of these memories cites."""
        query = sa.select(_l.item_id, _l.other_id).where(
            self._tx.within(t.link), _l.kind == "evidence"
        )
        found: dict[str, list[str]] = defaultdict(list)
        for batch in batches(ids):
            for id, cited in self._execute(query.where(_l.item_id.in_(batch))):
                found[id].append(cited)
        return found

    def labelled(self, labels: Collection[str]) -> list[str]:
        """The items with any of these sensitive labels."""
        text = sa.cast(_i.sensitive, sa.String)
        has = sa.or_(sa.false(), *(text.contains(f'"{label}"') for label in labels))
        query = sa.select(_i.id).where(self._tx.within(t.item), has)
        return list(self._execute(query).scalars()) if labels else []

    def rewrite_wording(self, memory: Memory, number: int, content: str) -> None:
        scope_id = self._tx.writable(memory.scope)
        this = sa.and_(_r.scope_id == scope_id, _r.item_id == memory.id, _r.number == number)
        dates = self._execute(sa.select(_r.dates).where(this)).scalar_one()
        kept = dates_in(content, dates)
        self._execute(t.revision.update().where(this).values(content=content, dates=kept))

    def reopen_summary(self, thread: Thread) -> None:
        """Lets an LLM summarise turns that it has summarised before."""
        scope_id = self._tx.writable(thread.scope)
        turns = sa.select(_i.id).where(_i.scope_id == scope_id, _i.thread_id == thread.id)
        self._execute(
            t.link.delete().where(
                _l.scope_id == scope_id,
                _l.item_id.in_(turns),
                _l.kind == "mark",
                _l.other_id.startswith("summaries:"),
            )
        )

    def note(self) -> None:
        """Has the files cleared of what this transaction overwrites."""
        counters.note_erasure(self._tx.connection)
