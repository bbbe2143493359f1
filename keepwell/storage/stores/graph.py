"""The entity graph. Each mention and edge hangs from a memory, whose scope and status it shares."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import sqlalchemy as sa

from keepwell.domain import Entity, EntityType, Filter, Memory, Relation
from keepwell.storage import tables as t
from keepwell.storage.conditions import allowed, moments, of_item, timeless
from keepwell.storage.prepared import Query
from keepwell.storage.transaction import IDS, SCOPE, SCOPES, Condition, Transaction

_e, _m = t.edge.c, t.mention.c
_DROP = [
    table.delete().where(table.c.scope_id == SCOPE, table.c.item_id == sa.bindparam("item"))
    for table in (t.mention, t.edge)
]


@dataclass(frozen=True, slots=True)
class Edge:
    """Its ends are entity keys."""

    subject: str
    predicate: str
    object: str
    memory_id: str


class GraphStore:
    def __init__(self, tx: Transaction) -> None:
        self._tx = tx
        self._execute = tx.connection.execute

    def set(
        self,
        memory: Memory,
        entities: Iterable[Entity],
        extracted: Collection[Relation],
        given: Collection[Relation],
        *,
        new: bool = False,
    ) -> None:
        """Replaces the memory's part of the graph, of which a `new` one has none."""
        scope_id = self._tx.writable(memory.scope)
        owner = {"scope_id": scope_id, "item_id": memory.id, "at": memory.valid_from}
        ends = [end for one in (*given, *extracted) for end in (one.subject, one.object)]
        # What the text shows of an entity's type beats a bare name in a given relation.
        mentions = {entity.key: entity for entity in (*ends, *entities)}
        edges = {
            (r.subject.key, r.predicate, r.object.key): r in given for r in (*extracted, *given)
        }
        for statement in () if new else _DROP:
            self._execute(statement, {"scope": scope_id, "item": memory.id})
        if mentions:
            rows = [{"entity": e.key, "name": e.name, "type": e.type} for e in mentions.values()]
            self._execute(t.mention.insert(), [owner | row for row in rows])
        if edges:
            self._execute(
                t.edge.insert(),
                [
                    owner | {"subject": one, "predicate": predicate, "object": two, "given": flag}
                    for (one, predicate, two), flag in edges.items()
                ],
            )

    def given(self, memory: Memory) -> list[Relation]:
        """The relations that the caller gave with the memory."""
        owner = {"scope_id": self._tx.ids[memory.scope], "item_id": memory.id}
        edges = self._execute(sa.select(t.edge).filter_by(**owner, given=True)).all()
        rows = self._execute(sa.select(t.mention).filter_by(**owner)) if edges else ()
        entities = {row.entity: Entity(row.entity, row.name, row.type) for row in rows}
        return [Relation(entities[e.subject], e.predicate, entities[e.object]) for e in edges]

    def edges(
        self, keys: Collection[str], filter: Filter, limit: int, predicate: str | None = None
    ) -> list[Edge]:
        """Edges with any of the entities at either end, latest first."""
        query = _at_either_end(timeless(filter), predicate)
        rows = self._latest(query, keys, filter, limit) if keys else ()
        found = [Edge(row.subject, row.predicate, row.object, row.item_id) for row in rows]
        return list(dict.fromkeys(found))[:limit]

    def mentioning(self, key: str, filter: Filter, limit: int) -> list[str]:
        """Memories that mention the entity, latest first."""
        query = _latest(t.mention, "entity", timeless(filter), None)
        return [row.item_id for row in self._latest(query, [key], filter, limit)]

    def entities(self, keys: Collection[str], filter: Filter) -> dict[str, Entity]:
        """Those that some memory mentions, each with its most used name and telling type."""
        count = sa.func.count()
        query = (
            sa.select(_m.entity, _m.name, _m.type)
            .join(t.item, of_item(t.mention))
            .where(_m.scope_id.in_(self._tx.selected(filter)), _m.entity.in_(keys))
            .where(*allowed(filter))
            .group_by(_m.entity, _m.name, _m.type)
            .order_by(_m.type != "thing", count, _m.name.desc())
        )
        rows = self._execute(query, moments(self._tx.now, filter))
        return {row.entity: Entity(*row) for row in rows}

    def starting_with(self, word: str, filter: Filter, limit: int) -> list[str]:
        """Keys whose first word this is, such as a full name for a first name."""
        return self._keys(filter, limit, _m.entity > word + " ", _m.entity < word + "!")

    def containing(
        self, text: str, filter: Filter, limit: int, after: str = "", type: EntityType | None = None
    ) -> list[str]:
        """Keys that have the text, in order. A space in it also matches either end of a key."""
        has = (" " + _m.entity + " ").contains(text, autoescape=True)
        return self._keys(
            filter, limit, has, _m.entity > after, *([_m.type == type] if type else ())
        )

    def _keys(self, filter: Filter, limit: int, *conditions: Condition) -> list[str]:
        query = sa.select(_m.entity).distinct().where(_m.scope_id == SCOPE, *conditions)
        query = query.where(sa.exists().where(of_item(t.mention), *allowed(filter)))
        query, times = query.order_by(_m.entity).limit(limit), moments(self._tx.now, filter)
        found = {
            key
            for scope in self._tx.selected(filter)
            for key in self._execute(query, {**times, "scope": scope}).scalars()
        }
        return sorted(found)[:limit]

    def _latest(
        self, query: Query, keys: Collection[str], filter: Filter, limit: int
    ) -> Sequence[sa.Row[Any]]:
        given = {"scopes": self._tx.selected(filter), "ids": list(keys), "limit": limit}
        return self._tx.rows(query, given | moments(self._tx.now, filter))


@lru_cache(maxsize=64)
def _latest(table: sa.Table, key: str, filter: Filter, predicate: str | None) -> sa.Select[Any]:
    """With no join, SQLite leaves each key's rows as soon as they are too old to count."""
    return (
        sa.select(table)
        .where(table.c.scope_id.in_(SCOPES), table.c[key].in_(IDS))
        .where(*([table.c.predicate == predicate] if predicate else ()))
        .where(sa.exists().where(of_item(table), *allowed(filter)))
        .order_by(table.c.at.desc(), table.c.item_id.desc())
        .limit(sa.bindparam("limit"))
    )


@lru_cache(maxsize=64)
def _at_either_end(filter: Filter, predicate: str | None) -> Query:
    """Those with it as their subject come first."""
    ends = (_latest(t.edge, end, filter, predicate).subquery() for end in ("subject", "object"))
    both = sa.union_all(
        *(sa.select(one, sa.literal_column(str(n)).label("end")) for n, one in enumerate(ends))
    )
    c = both.selected_columns
    return both.order_by(c.end, c.at.desc(), c.item_id.desc())
