"""Reading memories and turns."""

import hashlib
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any

import sqlalchemy as sa

from keepwell.domain import (
    Filter,
    Item,
    ItemType,
    Memory,
    Period,
    Revision,
    Scope,
    Turn,
)
from keepwell.storage import tables as t
from keepwell.storage.columns import EPOCH, MILLISECOND, Instant
from keepwell.storage.conditions import (
    PENDING,
    SETTLED,
    STATUS,
    allowed,
    by_index,
    moments,
    of_item,
)
from keepwell.storage.prepared import Query
from keepwell.storage.transaction import IDS, SCOPE, SCOPES, Condition, Transaction, batches

_c = t.item.c
_COMMON = ("id", "content", "source", "agent", "valid_from", "recorded_at", "held")
OF_MEMORY = (
    *_COMMON,
    *("kind", "key", "importance", "pinned", "updated_at", "valid_to", "superseded_by"),
    *("expires_at", "confirmed_at", "confirmations", "fades_at", "confidence", "stated_at"),
    *("dates", "constraint", "paths", "happens_at", "happens_until"),
)
OF_TURN = (*_COMMON, "position", "role", "speaker", "ref")
_ITEMS = sa.select(t.item, STATUS.label("status"), t.thread.c.name.label("thread")).outerjoin(
    t.thread, sa.and_(t.thread.c.scope_id == _c.scope_id, t.thread.c.id == _c.thread_id)
)
_BY_ID = _ITEMS.where(_c.scope_id.in_(SCOPES), _c.id.in_(IDS))
# A label comes as a tag with no position.
_TAGS = sa.union_all(
    *(
        sa.select(table.c.item_id, position, name).where(
            table.c.scope_id.in_(SCOPES), table.c.item_id.in_(IDS)
        )
        for table, position, name in (
            (t.tag, t.tag.c.position, t.tag.c.tag),
            (t.slot, sa.literal_column("-1", sa.Integer), t.slot.c.slot),
        )
    )
)
_NEWEST_FIRST = (_c.recorded_at.desc(), _c.id.desc())
_MEMORIES_OF_SCOPE = _ITEMS.where(_c.scope_id == SCOPE, _c.thread_id.is_(None))
_TWINS = _MEMORIES_OF_SCOPE.where(_c.digest == sa.bindparam("digest"))
_BY_KEY = _MEMORIES_OF_SCOPE.where(_c.key == sa.bindparam("key"), _c.held.is_(None))
_AT, _NOW = (sa.bindparam(name, type_=Instant()) for name in ("at", "now"))
_LIMIT: sa.BindParameter[int] = sa.bindparam("limit")
_HOLDERS = (
    sa.select(t.slot.c.at, t.slot.c.item_id)
    .where(t.slot.c.scope_id == SCOPE, t.slot.c.slot == sa.bindparam("slot"))
    .order_by(t.slot.c.at.desc(), t.slot.c.item_id.desc())
    .limit(_LIMIT)
)
_ACTIVE_HOLDERS = _HOLDERS.where(sa.exists().where(of_item(t.slot), *allowed(Filter())))
_SETTLED = sa.and_(_c.scope_id == SCOPE, _c.type == sa.bindparam("of_type"), SETTLED)
_COUNT = sa.select(sa.func.count()).select_from(t.item)
# Triggers keep it: how many settled items fade on each day since 1970.
_TOTAL = sa.table("item_total", *map(sa.column, ("scope_id", "type", "day", "items"))).c
_FROM_TOMORROW = sa.select(sa.func.coalesce(sa.func.sum(_TOTAL["items"]), 0)).where(
    _TOTAL.scope_id == SCOPE,
    _TOTAL.type == sa.bindparam("of_type"),
    _TOTAL.day >= sa.bindparam("tomorrow"),
)
_LATER_TODAY = _COUNT.where(_SETTLED, _c.fades_at > _NOW, _c.fades_at < _AT)
_UNFADED = sa.select(_FROM_TOMORROW.scalar_subquery() + _LATER_TODAY.scalar_subquery())
_NEXT_FADING = sa.select(sa.func.min(_c.fades_at)).where(_SETTLED, _c.fades_at > _NOW)
_NEXT_OTHER_CHANGES = sa.select(
    *(
        sa.func.min(time).filter(time > _NOW)
        for time in (_c.valid_from, _c.valid_to, _c.expires_at, _c.fades_at)
    )
).where(_c.scope_id == SCOPE, _c.type == sa.bindparam("of_type"), PENDING)


class Items:
    def __init__(self, tx: Transaction) -> None:
        self._tx = tx
        self._execute = tx.connection.execute

    def get(self, ids: Iterable[str]) -> dict[str, Item]:
        """Those that exist within reach, in the order asked for."""
        wanted = list(dict.fromkeys(ids))
        given = {"scopes": list(self._tx.scopes), "now": self._tx.now}
        found = {
            item.id: item
            for batch in batches(wanted)
            for item in self._items(self._tx.rows(_BY_ID, given | {"ids": batch}))
        }
        return {id: found[id] for id in wanted if id in found}

    def page(
        self, filter: Filter, limit: int, after: tuple[datetime, str] | None = None
    ) -> list[Item]:
        """Newest first. `after` is the `recorded_at` and id that the previous page ended on."""
        return list(self.get(self.newest(filter, limit, after)).values())

    def newest(
        self, filter: Filter, limit: int, after: tuple[datetime, str] | None = None
    ) -> list[str]:
        """The ids of a page. Each scope and type is asked in turn, since each has that order."""
        given: dict[str, object] = {**moments(self._tx.now, filter), "limit": limit}
        if after:
            given["at"], given["item"] = after
        found = [
            (at, id)
            for scope in self._tx.selected(filter)
            for type in filter.types
            for query in [_newest(replace(filter, types=(type,)), bool(after))]
            for at, id in self._execute(query, {**given, "scope": scope}).all()
        ]
        return [id for _, id in sorted(found, reverse=True)[:limit]]

    def count(self, filter: Filter) -> int:
        # Those that are active are mostly counted already.
        quick = filter == Filter(types=filter.types, scopes=filter.scopes)
        scopes, times = self._tx.selected(filter), moments(self._tx.now, filter)
        count: int = sum(
            self._execute(_count(part, quick), {**times, "scopes": scopes}).scalar_one()
            for part in by_index(filter)
        )
        tomorrow = (self._tx.now - EPOCH).days + 1
        times["at"] = EPOCH + timedelta(days=tomorrow)
        for scope in scopes if quick else ():
            for type in filter.types:
                given = {**times, "tomorrow": tomorrow, "scope": scope, "of_type": type}
                count += self._execute(_UNFADED, given).scalar_one()
        return count

    def ids(self, filter: Filter, recorded_before: datetime | None = None) -> list[str]:
        query = sa.select(_c.id).where(*self._matching(filter)).order_by(*_NEWEST_FIRST)
        if recorded_before:
            query = query.where(_c.recorded_at < recorded_before)
        return list(self._execute(query, moments(self._tx.now, filter)).scalars())

    def ids_in(self, scope: Scope) -> list[str]:
        query = sa.select(_c.id).where(_c.scope_id == self._tx.ids.get(scope))
        return list(self._execute(query).scalars())

    def twins(self, scope: Scope, content: str) -> list[Memory]:
        """Memories with the same wording, whatever their status."""
        return self._in_scope(_TWINS, scope, digest=digest(content))

    def repeated_by(self, memory: Memory) -> list[Memory]:
        """Its twins whose dates mean the same days, and those that have its dates written out."""
        twins = self.twins(memory.scope, memory.content)
        written_out = self.twins(memory.scope, memory.spelt_out) if memory.dates else []
        return [twin for twin in twins if twin.dates == memory.dates] + written_out

    def with_key(self, scope: Scope, key: str) -> list[Memory]:
        """Every value that the key has had or will have."""
        return self._in_scope(_BY_KEY, scope, key=key)

    def keyed(self, scope: Scope) -> list[Memory]:
        query = _MEMORIES_OF_SCOPE.where(_c.key.is_not(None), _c.held.is_(None))
        return self._memories(query, scope=self._tx.ids.get(scope))

    def superseded_by(self, id: str) -> list[Memory]:
        # The sum keeps SQLite from preferring an index of the scope to that of the successor.
        within = (_c.scope_id + 0).in_(list(self._tx.scopes))
        return self._memories(_ITEMS.where(within, _c.superseded_by == id))

    def fading(self, share: float, limit: int) -> list[Memory]:
        """Active memories that are at least `share` of the way to fading, soonest first."""
        confirmed, fades = (
            sa.type_coerce(c, sa.BigInteger) for c in (_c.confirmed_at, _c.fades_at)
        )
        now = (self._tx.now - EPOCH) // MILLISECOND
        query = _ITEMS.where(
            *self._matching(Filter()), confirmed + (fades - confirmed) * share <= now
        )
        return self._memories(query.order_by(_c.fades_at).limit(limit))

    def labelled(self, label: str, limit: int) -> list[Memory]:
        """Active memories with the label, newest first."""
        given = {"slot": label, "limit": limit, "now": self._tx.now}
        found = [
            (at, id)
            for scope in self._tx.scopes
            for at, id in self._tx.rows(_ACTIVE_HOLDERS, {**given, "scope": scope})
        ]
        items = self.get(id for _, id in sorted(found, reverse=True)[:limit])
        return [item for item in items.values() if isinstance(item, Memory)]

    def happening(self, filter: Filter, period: Period, limit: int) -> list[Memory]:
        """Those whose event overlaps the period, and all that recur."""
        overlaps = sa.and_(_c.happens_at < period.end, _c.happens_until > period.start)
        query = _ITEMS.where(*self._matching(filter), _c.happens_at.is_not(None))
        query = query.where(overlaps | _c.happens_until.is_(None)).limit(limit)
        return self._memories(query, as_of=filter.as_of)

    def next_change(self) -> datetime | None:
        """When the clock alone will next change some memory's status."""
        given = {"of_type": "memory", "now": self._tx.now}
        times: list[datetime | None] = [
            time
            for scope in self._tx.scopes
            for query in (_NEXT_FADING, _NEXT_OTHER_CHANGES)
            for time in self._execute(query, {**given, "scope": scope}).one()
        ]
        return min(filter(None, times), default=None)

    def history(self, memory: Memory) -> list[Revision]:
        c = t.revision.c
        query = sa.select(c.content, c.replaced_at, c.agent, c.dates)
        query = query.where(self._tx.of(t.revision, memory))
        return [Revision(*row) for row in self._execute(query.order_by(c.number))]

    def _matching(self, filter: Filter) -> list[Condition]:
        return [_c.scope_id.in_(self._tx.selected(filter)), *allowed(filter)]

    def _in_scope(self, kept: Query, scope: Scope, **parameters: object) -> list[Memory]:
        given = {"now": self._tx.now, "scope": self._tx.ids.get(scope), **parameters}
        return [one for one in self._items(self._tx.rows(kept, given)) if isinstance(one, Memory)]

    def _memories(self, query: sa.Select[Any], **parameters: object) -> list[Memory]:
        rows = self._execute(query, {"now": self._tx.now, **parameters}).all()
        return [item for item in self._items(rows) if isinstance(item, Memory)]

    def _items(self, rows: Sequence[Any]) -> list[Item]:
        tags: dict[str, list[tuple[int, str]]] = defaultdict(list)
        for ids in batches([row.id for row in rows if row.type == "memory"]):
            given = {"scopes": list(self._tx.scopes), "ids": ids}
            for id, position, tag in self._tx.rows(_TAGS, given):
                tags[id].append((position, tag))
        return [self._item(row._asdict(), sorted(tags[row.id])) for row in rows]

    def _item(self, row: dict[str, Any], tags: list[tuple[int, str]]) -> Item:
        common = {
            "scope": self._tx.scopes[row["scope_id"]],
            "sensitive": tuple(row["sensitive"]),
            "status": row["status"],
            "author": row["author"],
        }
        type: ItemType = row["type"]
        if type == "turn":
            return Turn(thread=row["thread"], **common, **{name: row[name] for name in OF_TURN})
        names = tuple(tag for position, tag in tags if position >= 0)
        labels = frozenset(tag for position, tag in tags if position < 0)
        return Memory(
            tags=names, labels=labels, **common, **{name: row[name] for name in OF_MEMORY}
        )


@lru_cache(maxsize=64)
def _newest(filter: Filter, continued: bool) -> sa.Select[datetime, str]:
    query = sa.select(_c.recorded_at, _c.id).where(_c.scope_id == SCOPE, *allowed(filter))
    if continued:
        earlier = sa.or_(_c.recorded_at < _AT, _c.id < sa.bindparam("item"))
        query = query.where(_c.recorded_at <= _AT, earlier)
    return query.order_by(*_NEWEST_FIRST).limit(_LIMIT)


@lru_cache(maxsize=64)
def _count(filter: Filter, pending: bool) -> sa.Select[int]:
    query = _COUNT.where(_c.scope_id.in_(SCOPES), *allowed(filter))
    return query.where(PENDING) if pending else query


def digest(content: str) -> str:
    """Equal for an exact repeat. Case counts, since it is the whole point of some rules."""
    wording = " ".join(unicodedata.normalize("NFC", content).split()).removesuffix(".")
    return hashlib.sha256(wording.encode()).hexdigest()[:32]
