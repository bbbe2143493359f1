"""Pages through everything in reach, for a person who is looking rather than searching."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby
from typing import NamedTuple

import sqlalchemy as sa

from keepwell.domain import Entity, Filter, Thread
from keepwell.storage import tables as t
from keepwell.storage.conditions import SETTLED, allowed, moments, of_item, past
from keepwell.storage.stores.graph import Edge
from keepwell.storage.stores.links import ACCEPTED
from keepwell.storage.stores.threads import thread_in
from keepwell.storage.transaction import SCOPE, Transaction

_c = t.item.c
Position = tuple[datetime, str]
"""The time and id that a page ended on."""
CONSIDERED = 500
"""For the graph and each part of the inbox, so that their work doesn't grow with the store."""


@dataclass(frozen=True, slots=True)
class Rewording:
    at: datetime
    memory_id: str
    before: str
    after: str


class Transition(NamedTuple):
    at: datetime
    memory_id: str
    valid_to: datetime | None
    """None if it was restored."""
    successor: str | None


class Overview:
    def __init__(self, tx: Transaction) -> None:
        self._tx = tx
        self._execute = tx.connection.execute

    def count(self, filter: Filter, most: int) -> int:
        """Stops at `most`, since each match has to be read."""
        found = sa.select(_c.id).where(_c.scope_id.in_(self._tx.selected(filter)), *allowed(filter))
        query = sa.select(sa.func.count()).select_from(found.limit(most).subquery())
        return self._execute(query, moments(self._tx.now, filter)).scalar_one()

    def with_copies(self, ids: Sequence[str], filter: Filter, limit: int) -> list[str]:
        """Each id in turn, with those that have the same wording in other scopes or times."""
        given = sa.select(_c.id, _c.digest).where(self._tx.within(t.item), _c.id.in_(ids))
        digests = {row.id: row.digest for row in self._execute(given)}
        order = [digests[id] for id in ids]
        # Given a list of digests, or the filter as a condition, SQLite reads the whole scope.
        query = sa.select(_c.id, sa.and_(*allowed(filter))).where(
            _c.scope_id.in_(self._tx.selected(filter)), _c.digest == sa.bindparam("digest")
        )
        times = moments(self._tx.now, filter)
        return [
            id
            for digest in dict.fromkeys(order)
            for id, is_allowed in self._execute(query, {**times, "digest": digest})
            if is_allowed
        ][:limit]

    def predecessors(self, id: str, limit: int) -> list[str]:
        # The sum keeps SQLite from preferring an index of the scope to that of the successor.
        within = (_c.scope_id + 0).in_(list(self._tx.scopes))
        query = sa.select(_c.id).where(within, _c.superseded_by == id)
        return list(self._execute(query.order_by(_c.valid_from.desc()).limit(limit)).scalars())

    def stale(self, share: float, limit: int) -> list[str]:
        """Of the next few hundred to fade, those at least `share` of the way, soonest first."""
        now, active = self._tx.now, Filter()
        query = (
            sa.select(_c.fades_at, _c.confirmed_at, _c.id)
            .where(_c.scope_id == SCOPE, _c.fades_at > now, *allowed(active))
            .limit(CONSIDERED)
        )
        # Each in the order of its own index.
        parts = (
            query.where(SETTLED).order_by(_c.fades_at),
            query.where(~SETTLED).order_by(_c.recorded_at),
        )
        times = moments(now, active)
        found = [
            (fades, id)
            for part in parts
            for scope in self._tx.scopes
            for fades, confirmed, id in self._execute(part, {**times, "scope": scope})
            if confirmed + (fades - confirmed) * share <= now
        ]
        return [id for _, id in sorted(found)[:limit]]

    def faded(self, filter: Filter, limit: int, after: Position | None) -> list[str]:
        """Archived memories, the last to fade first."""
        query = sa.select(_c.fades_at, _c.id).where(_c.scope_id == SCOPE, *allowed(filter))
        query = query.where(past(_c.fades_at, _c.id, after))
        query = query.order_by(_c.fades_at.desc(), _c.id.desc()).limit(limit)
        times = moments(self._tx.now, filter)
        found = [
            (at, id)
            for scope in self._tx.selected(filter)
            for at, id in self._execute(query, {**times, "scope": scope})
        ]
        return [id for _, id in sorted(found, reverse=True)[:limit]]

    def transitions(self, limit: int, after: Position | None) -> list[Transition]:
        """Latest first."""
        c = t.transition.c
        query = (
            sa.select(c.at, c.item_id, c.valid_to, c.successor)
            .where(c.scope_id == SCOPE, past(c.at, c.item_id, after))
            .where(sa.exists().where(of_item(t.transition), _c.held.is_(None)))
            .order_by(c.at.desc(), c.item_id.desc(), c.number.desc())
            .limit(limit)
        )
        rows = (row for scope in self._tx.scopes for row in self._execute(query, {"scope": scope}))
        found = [Transition(*row) for row in rows]
        return sorted(found, key=lambda one: (one.at, one.memory_id), reverse=True)[:limit]

    def superseded_since(self, since: datetime, limit: int) -> list[str]:
        """Leaves out those that were accepted, or gave way when a conflict was settled."""
        link = t.link.c
        settled = [
            sa.exists().where(
                link.scope_id == _c.scope_id,
                link.item_id == one,
                link.kind.in_(("conflict", "duplicate")),
                link.other_id == other,
            )
            for one, other in ((_c.id, _c.superseded_by), (_c.superseded_by, _c.id))
        ]
        accepted = sa.exists().where(
            of_item(t.link), link.kind == "mark", link.other_id == ACCEPTED + _c.superseded_by
        )
        indexed = (self._tx.within(t.item), _c.type == "memory", ~SETTLED)
        closed = sa.select(_c.id).where(*indexed, _c.valid_to.is_not(None), _c.held.is_(None))
        latest = closed.where(_c.updated_at >= since).order_by(_c.updated_at.desc(), _c.id)
        ids = self._execute(latest.limit(CONSIDERED)).scalars().all()
        query = sa.select(_c.id).where(
            self._tx.within(t.item),
            _c.id.in_(ids),
            _c.superseded_by.is_not(None),
            *(~one for one in (*settled, accepted)),
        )
        automatic = set(self._execute(query).scalars())
        return [id for id in ids if id in automatic][:limit]

    def rewordings(self, limit: int, after: Position | None) -> list[Rewording]:
        """Latest first."""
        old, new = t.revision.c, t.revision.alias().c
        following = sa.select(new.content).where(
            new.scope_id == old.scope_id, new.item_id == old.item_id, new.number == old.number + 1
        )
        wording = sa.func.coalesce(following.scalar_subquery(), _c.content)
        query = (
            sa.select(old.replaced_at, old.item_id, old.content, wording)
            .join(t.item, of_item(t.revision))
            .where(self._tx.within(t.revision), _c.held.is_(None))
            .where(past(old.replaced_at, old.item_id, after))
            .order_by(old.replaced_at.desc(), old.item_id.desc())
            .limit(limit)
        )
        return [Rewording(*row) for row in self._execute(query)]

    def latest_edges(
        self, filter: Filter, limit: int, after: Position | None
    ) -> tuple[list[Edge], Position | None]:
        """About `limit`, with all of each memory's; and where they end, if more may follow.

        It starts from the edges, since a store may have many memories and few of those.
        """
        c = t.edge.c
        latest = (
            sa.select(c.at, c.item_id)
            .where(c.scope_id.in_(self._tx.selected(filter)), past(c.at, c.item_id, after))
            .order_by(c.at.desc(), c.item_id.desc())
            .limit(CONSIDERED)
        )
        places = [(at, id) for at, id in self._execute(latest)]
        query = (
            sa.select(c.at, c.item_id, c.subject, c.predicate, c.object)
            .where(self._tx.within(t.edge), c.item_id.in_({id for _, id in places}))
            .where(sa.exists().where(of_item(t.edge), *allowed(filter)))
        )
        rows = sorted(self._execute(query, moments(self._tx.now, filter)), key=tuple, reverse=True)
        found: list[Edge] = []
        end = None
        for place, own in groupby(rows, lambda row: (row.at, row.item_id)):
            if len(found) >= limit:
                return found, end
            found += [Edge(row.subject, row.predicate, row.object, row.item_id) for row in own]
            end = place
        return found, places[-1] if len(places) == CONSIDERED else None

    def entities_of(self, memory_ids: Collection[str]) -> dict[str, Entity]:
        """By key, each with the most telling type that these memories give it."""
        c = t.mention.c
        query = sa.select(c.entity, c.name, c.type).where(
            self._tx.within(t.mention), c.item_id.in_(memory_ids)
        )
        rows = self._execute(query.order_by(c.type != "thing", c.name.desc()))
        return {row.entity: Entity(*row) for row in rows}

    def threads(self, limit: int, after: Position | None) -> list[tuple[Thread, int]]:
        """Latest first, each with its number of turns."""
        c = t.thread.c
        page = (
            sa.select(t.thread)
            .where(self._tx.within(t.thread), past(c.updated_at, c.id, after))
            .order_by(c.updated_at.desc(), c.id.desc())
            .limit(limit)
            .subquery()
        )
        turns = sa.select(sa.func.count()).where(
            _c.scope_id == page.c.scope_id, _c.thread_id == page.c.id, _c.held.is_(None)
        )
        query = sa.select(page, turns.scalar_subquery().label("turns"))
        return [
            (thread_in(self._tx, row), row.turns)
            for row in self._execute(query.order_by(page.c.updated_at.desc(), page.c.id.desc()))
        ]

    def thread_names(self, ids: Collection[str]) -> dict[str, str]:
        c = t.thread.c
        query = sa.select(c.id, c.name).where(self._tx.within(t.thread), c.id.in_(ids))
        return {row.id: row.name for row in self._execute(query)}

    def turns(
        self, thread: Thread, limit: int, start: int | None = None, *, backwards: bool = False
    ) -> dict[int, str]:
        """Ids by position, from `start` on or back, without held ones."""
        query = sa.select(_c.position, _c.id).where(
            _c.scope_id == self._tx.ids[thread.scope], _c.thread_id == thread.id, _c.held.is_(None)
        )
        if start is not None:
            query = query.where(_c.position <= start if backwards else _c.position >= start)
        query = query.order_by(_c.position.desc() if backwards else _c.position).limit(limit)
        return dict(self._execute(query).all())
