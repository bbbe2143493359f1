"""Background work that is owed to the items of a scope."""

from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Any, Literal

import sqlalchemy as sa

from keepwell.domain import CONSTRAINT, DERIVATION, Item, Kind, Scope
from keepwell.storage import tables as t
from keepwell.storage.conditions import of_item
from keepwell.storage.transaction import SCOPES, Transaction, batches

JobKind = Literal["assist", "compare", "extract", "judge", "rebuild"]
"""A memory that waits to be judged may retire others. One that is only compared may not."""

ATTEMPTS = 3
DUE = t.job.c.attempts < ATTEMPTS

_IS_CONSTRAINT = sa.exists().where(of_item(t.slot), t.slot.c.slot == CONSTRAINT) & (
    t.item.c.kind != "state"
)
_CLAIM = t.job.delete().where(
    t.job.c.scope_id.in_(SCOPES),
    t.job.c.item_id == sa.bindparam("item"),
    t.job.c.kind == sa.bindparam("of_kind"),
)


class JobQueue:
    def __init__(self, tx: Transaction) -> None:
        self._tx = tx
        self._execute = tx.connection.execute

    def add(self, kind: JobKind, item: Item) -> None:
        self.claim(kind, item.id)
        scope_id = self._tx.writable(item.scope)
        self._execute(t.job.insert(), {"scope_id": scope_id, "item_id": item.id, "kind": kind})

    def due(self, kind: JobKind, limit: int) -> list[str]:
        """Items in the order of their times, since a later statement may correct an earlier.

        Rebuilding needs no order, and after an upgrade there is a whole store of it to sort.
        """
        query = self._due(kind)
        if kind != "rebuild":
            query = query.join(t.item, of_item(t.job))
            query = query.order_by(t.item.c.valid_from, t.item.c.position)
        return list(self._execute(query.limit(limit)).scalars())

    def still_due(self, kind: JobKind, ids: Sequence[str]) -> list[str]:
        query = self._due(kind)
        found = {
            id
            for some in batches(ids)
            for id in self._execute(query.where(t.job.c.item_id.in_(some))).scalars()
        }
        return [id for id in ids if id in found]

    def _due(self, kind: JobKind) -> sa.Select[Any]:
        return sa.select(t.job.c.item_id).where(self._tx.within(t.job), t.job.c.kind == kind, DUE)

    def any_due(self) -> bool:
        query = sa.select(t.job.c.kind).where(self._tx.within(t.job), t.job.c.kind != "assist", DUE)
        return self._execute(query.limit(1)).first() is not None

    def claim(self, kind: JobKind, id: str) -> bool:
        """True for the one process that gets to do the job, in this same transaction."""
        job = {"scopes": list(self._tx.scopes), "item": id, "of_kind": kind}
        return bool(self._execute(_CLAIM, job).rowcount)

    def count_failure(self, kind: JobKind, id: str) -> None:
        this = sa.and_(self._tx.within(t.job), t.job.c.item_id == id, t.job.c.kind == kind)
        self._execute(t.job.update().where(this).values(attempts=t.job.c.attempts + 1))

    def are_behind(self) -> bool:
        """Whether `renew` would add a job, or give one new attempts."""
        given_up = sa.select(t.job.c.item_id).where(self._tx.within(t.job), ~DUE)
        return any(self._execute(q.limit(1)).first() for q in (self._outdated(), given_up))

    def renew(self) -> None:
        """Queues each item whose derived data is of an earlier version, and what was given up."""
        self._execute(t.job.insert().from_select(["scope_id", "item_id", "kind"], self._outdated()))
        self._execute(t.job.update().where(self._tx.within(t.job), ~DUE).values(attempts=0))

    def _outdated(self) -> sa.Select[Any, Any, str]:
        queued = sa.exists().where(of_item(t.job), t.job.c.kind == "rebuild")
        return sa.select(t.item.c.scope_id, t.item.c.id, sa.literal("rebuild")).where(
            self._tx.within(t.item), t.item.c.derived < DERIVATION, ~queued
        )

    def decay_policy(self, scope: Scope) -> str | None:
        query = sa.select(t.scope.c.decay).where(t.scope.c.id == self._tx.ids.get(scope))
        return self._execute(query).scalar()

    def apply_decay_policy(
        self, scope: Scope, policy: str, fades_at: Callable[[Kind, datetime, int], datetime | None]
    ) -> None:
        """Works out anew when each unpinned memory of the scope fades."""
        c, scope_id = t.item.c, self._tx.writable(scope)
        rows = self._execute(
            sa.select(c.id, c.kind, c.confirmed_at, c.confirmations, c.fades_at).where(
                c.scope_id == scope_id, c.type == "memory", ~c.pinned, ~_IS_CONSTRAINT
            )
        )
        changes = [
            {"item": row.id, "fades_at": due}
            for row in rows
            if (due := fades_at(row.kind, row.confirmed_at, row.confirmations)) != row.fades_at
        ]
        if changes:
            this = sa.and_(c.scope_id == scope_id, c.id == sa.bindparam("item"))
            self._execute(t.item.update().where(this), changes)
        self._execute(t.scope.update().where(t.scope.c.id == scope_id).values(decay=policy))
