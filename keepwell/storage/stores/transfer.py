"""The queries that only import and export need."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import asdict
from typing import Literal, get_args

import sqlalchemy as sa

from keepwell.domain import LinkKind, Memory, Project, Revision, Scope, Thread
from keepwell.storage import tables as t
from keepwell.storage.transaction import IDS, SCOPES, Transaction, batches

Receipt = Literal["record", "document", "file", "peers"]
"""A link from a memory to the hash of what it was imported from. It is erased with the memory.

Memories with the same `peers` receipt came as true together, until either is reworded.
"""

_i, _l = t.item.c, t.link.c
_HOLDERS = sa.select(_l.item_id).where(
    _l.scope_id.in_(SCOPES), _l.other_id.in_(IDS), _l.kind == sa.bindparam("kind")
)
_RECEIPTS = sa.select(_l.item_id, _l.other_id).where(
    _l.scope_id.in_(SCOPES), _l.kind == sa.bindparam("kind"), _l.item_id.in_(IDS)
)
_LINK = sa.select(_l.item_id).filter_by(
    **{name: sa.bindparam(name) for name in ("scope_id", "item_id", "kind", "other_id")}
)


class Transfer:
    def __init__(self, tx: Transaction) -> None:
        self._tx = tx
        self._execute = tx.connection.execute

    def holders(self, kind: Receipt, marks: Sequence[str]) -> list[str]:
        """Memories that have any of these receipts."""
        asked = {"scopes": list(self._tx.scopes), "ids": marks, "kind": kind}
        return list(self._execute(_HOLDERS, asked).scalars())

    def receipts(self, kind: Receipt, ids: Sequence[str]) -> dict[str, list[str]]:
        found: dict[str, list[str]] = defaultdict(list)
        given = {"scopes": list(self._tx.scopes), "kind": kind}
        for batch in batches(ids):
            for id, mark in sorted(self._tx.rows(_RECEIPTS, given | {"ids": batch})):
                found[id].append(mark)
        return found

    def peers(self, id: str, among: Sequence[str]) -> set[str]:
        marks = self.receipts("peers", [id, *among])
        return {other for other in among if not set(marks[id]).isdisjoint(marks[other])}

    def add_receipts(self, memory: Memory, kind: Receipt, marks: Iterable[str]) -> None:
        owner = {"scope_id": self._tx.writable(memory.scope), "item_id": memory.id, "kind": kind}
        for mark in marks:
            row = {**owner, "other_id": mark}
            if not self._execute(_LINK, row).first():
                self._execute(t.link.insert(), row)

    def drop_receipts(self, memory: Memory, marks: Collection[str]) -> None:
        owner = {"scope_id": self._tx.writable(memory.scope), "item_id": memory.id}
        self._execute(t.link.delete().filter_by(**owner).where(_l.other_id.in_(marks)))

    def memory_ids(self, scope: Scope) -> list[str]:
        """Oldest first, except that the values of one key come together."""
        query = sa.select(_i.id).where(_i.scope_id == self._tx.ids.get(scope), _i.type == "memory")
        order = (sa.func.coalesce(_i.key, ""), _i.recorded_at, _i.id)
        return list(self._execute(query.order_by(*order)).scalars())

    def revised(self, ids: Sequence[str]) -> set[str]:
        return self._having(t.revision, ids, sa.true())

    def with_given_relations(self, ids: Sequence[str]) -> set[str]:
        return self._having(t.edge, ids, t.edge.c.given == sa.true())

    def awaiting_extraction(self, ids: Sequence[str]) -> set[str]:
        return self._having(t.job, ids, t.job.c.kind == "extract")

    def links(self) -> Iterator[tuple[str, LinkKind, str]]:
        """Those with both ends in reach."""
        other_end = sa.exists().where(self._tx.within(t.item), _i.id == _l.other_id)
        query = sa.select(_l.item_id, _l.kind, _l.other_id).where(
            self._tx.within(t.link), _l.kind.in_(get_args(LinkKind)), other_end
        )
        yield from self._execute(query.order_by(_l.item_id, _l.kind, _l.other_id))

    def taken(self, ids: Sequence[str]) -> set[str]:
        """Ids that an item has anywhere in the store. Erasure relies on their being unique."""
        return {
            id
            for batch in batches(ids)
            for id in self._execute(sa.select(_i.id).where(_i.id.in_(batch))).scalars()
        }

    def container_taken(self, id: str) -> bool:
        return any(
            self._execute(sa.select(table.c.id).where(table.c.id == id)).first()
            for table in (t.thread, t.block)
        )

    def add_thread(self, thread: Thread) -> None:
        names = ("id", "name", "updated_at", "last_position", "summary", "summarised")
        values = {name: getattr(thread, name) for name in names}
        self._execute(t.thread.insert(), {"scope_id": self._tx.writable(thread.scope), **values})

    def highest_position(self, thread: Thread) -> int:
        query = sa.select(sa.func.max(_i.position)).where(
            _i.scope_id == self._tx.ids[thread.scope], _i.thread_id == thread.id
        )
        return self._execute(query).scalar() or 0

    def turns_by_ref(self, thread: Thread, refs: Collection[str]) -> list[str]:
        query = sa.select(_i.id).where(
            _i.scope_id == self._tx.ids[thread.scope], _i.thread_id == thread.id
        )
        return list(self._execute(query.where(_i.ref.in_(refs))).scalars())

    def add_revisions(self, memory: Memory, history: Sequence[Revision]) -> None:
        owner = {"scope_id": self._tx.writable(memory.scope), "item_id": memory.id}
        rows = [{**owner, "number": number, **asdict(old)} for number, old in enumerate(history)]
        if rows:
            self._execute(t.revision.insert(), rows)

    def add_locator(self, project: Project, locator: str) -> None:
        row = {"owner": self._tx.access.user, "locator": locator, "project_id": project.id}
        self._execute(t.locator.insert(), row)

    def drop_missing_successors(self, scopes: Iterable[Scope]) -> None:
        successor = t.item.alias()
        missing = ~sa.exists().where(successor.c.id == _i.superseded_by)
        ids = [self._tx.ids[scope] for scope in scopes if scope in self._tx.ids]
        self._execute(
            t.item.update()
            .where(_i.scope_id.in_(ids), _i.superseded_by.is_not(None), missing)
            .values(superseded_by=None)
        )

    def _having(
        self, table: sa.Table, ids: Sequence[str], which: sa.ColumnElement[bool]
    ) -> set[str]:
        query = sa.select(table.c.item_id).where(self._tx.within(table), which)
        return {
            id
            for batch in batches(ids)
            for id in self._execute(query.where(table.c.item_id.in_(batch))).scalars()
        }
