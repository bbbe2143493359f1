"""Reading, writing and erasing memories and turns."""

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
    DERIVATION,
    Filter,
    Item,
    ItemType,
    Memory,
    Period,
    Revision,
    Scope,
    Turn,
    dates_in,
)
from keepwell.storage import counters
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
_OF_MEMORY = (
    *_COMMON,
    *("kind", "key", "importance", "pinned", "updated_at", "valid_to", "superseded_by"),
    *("expires_at", "confirmed_at", "confirmations", "fades_at", "confidence", "stated_at"),
    *("dates", "constraint", "paths", "happens_at", "happens_until"),
)
_OF_TURN = (*_COMMON, "position", "role", "speaker", "ref")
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
_DROP_SLOTS = t.slot.delete().where(
    t.slot.c.scope_id == SCOPE, t.slot.c.item_id == sa.bindparam("item")
)
_END, _SUCCESSOR = sa.bindparam("end", type_=Instant()), sa.bindparam("heir", type_=sa.String())
_TRANSITIONS = sa.select(sa.func.count()).where(of_item(t.transition)).correlate(t.item)
_NOTE_END = t.transition.insert().from_select(
    ("scope_id", "item_id", "number", "at", "valid_to", "successor"),
    sa.select(_c.scope_id, _c.id, _TRANSITIONS.scalar_subquery(), _AT, _END, _SUCCESSOR).where(
        _c.scope_id == SCOPE,
        _c.id == sa.bindparam("item"),
        sa.or_(sa.bindparam("always", type_=sa.Boolean), _c.valid_to.is_distinct_from(_END)),
    ),
)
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
        query = query.where(self._of(t.revision, memory))
        return [Revision(*row) for row in self._execute(query.order_by(c.number))]

    def add(self, item: Item, thread_id: str | None = None) -> None:
        values = {
            "scope_id": self._tx.writable(item.scope),
            "type": item.type,
            "author": item.author or self._tx.access.user,
            "updated_at": item.recorded_at,
            "thread_id": thread_id,
            "derived": DERIVATION,
            **_columns(item),
        }
        self._execute(t.item.insert(), values)
        if isinstance(item, Memory) and item.valid_to:
            self._note_end(item, always=True)
        self._add_tags(item)
        self._seal(item)

    def save(self, item: Item) -> None:
        """Saves changes to an item, which must already be in `item.scope`."""
        scope_id = self._tx.writable(item.scope)
        if isinstance(item, Memory):
            self._note_end(item, always=False)
        self._execute(
            t.item.update().where(_c.scope_id == scope_id, _c.id == item.id), _columns(item)
        )
        self._execute(t.tag.delete().where(self._of(t.tag, item)))
        self._add_tags(item)
        self._seal(item)

    def mark_derived(self, item: Item) -> None:
        this = sa.and_(_c.scope_id == self._tx.writable(item.scope), _c.id == item.id)
        self._execute(t.item.update().where(this).values(derived=DERIVATION))

    def add_revision(self, memory: Memory) -> None:
        """Keeps the memory's present wording in its history."""
        self._execute(
            t.revision.insert().values(
                scope_id=self._tx.writable(memory.scope),
                item_id=memory.id,
                number=len(self.history(memory)),
                replaced_at=self._tx.now,
                agent=memory.agent,
                content=memory.content,
                dates=memory.dates,
            )
        )

    def note_revival(self, memory: Memory) -> None:
        """For one that had expired or faded. `save` sees for itself when an end is taken away."""
        self._note_end(replace(memory, updated_at=self._tx.now), always=True)

    def drop_history(self, memory: Memory) -> None:
        self._tx.writable(memory.scope)
        for table in (t.revision, t.transition):
            self._execute(table.delete().where(self._of(table, memory)))

    def save_labels(self, memory: Memory, *, new: bool = False) -> None:
        scope_id = self._tx.writable(memory.scope)
        if not new:
            self._execute(_DROP_SLOTS, {"scope": scope_id, "item": memory.id})
        if memory.labels:
            owner = {"scope_id": scope_id, "item_id": memory.id, "at": memory.recorded_at}
            self._execute(t.slot.insert(), [{**owner, "slot": label} for label in memory.labels])

    def move(self, source: Scope, target: Scope, id: str | None = None) -> None:
        """Moves one memory, or all of a scope's memories."""
        old, new = self._tx.writable(source), self._tx.writable(target)
        moved = t.item.update().where(_c.scope_id == old, _c.thread_id.is_(None))
        self._execute((moved.where(_c.id == id) if id else moved).values(scope_id=new))
        self._execute(t.coverage.delete().where(t.coverage.c.scope_id == new))
        self._tx.rearranged([old, new])

    def erase(self, items: Sequence[Item]) -> None:
        """Deletes the items and all that hangs from them. Database.finish_erasure does the rest."""
        if not items:
            return
        scope_ids = {self._tx.writable(item.scope) for item in items}
        for ids in batches([item.id for item in items]):
            self._execute(t.item.delete().where(_c.scope_id.in_(scope_ids), _c.id.in_(ids)))
            # These mentions of an erased id may lie in any scope, and hold no content.
            self._tx.lock_mentions(ids)
            self._execute(t.link.delete().where(t.link.c.other_id.in_(ids)))
            self._execute(
                t.item.update().where(_c.superseded_by.in_(ids)).values(superseded_by=None)
            )
        self._tx.rearranged(scope_ids)
        counters.note_erasure(self._tx.connection)

    def _matching(self, filter: Filter) -> list[Condition]:
        return [_c.scope_id.in_(self._tx.selected(filter)), *allowed(filter)]

    def _of(self, table: sa.Table, item: Item) -> Condition:
        return sa.and_(table.c.scope_id == self._tx.ids[item.scope], table.c.item_id == item.id)

    def _note_end(self, memory: Memory, *, always: bool) -> None:
        """Adds a transition: `always`, or if the memory is stored with another end."""
        which = {"scope": self._tx.ids[memory.scope], "item": memory.id, "always": always}
        change = {"at": memory.updated_at, "end": memory.valid_to, "heir": memory.superseded_by}
        self._execute(_NOTE_END, which | change)

    def _seal(self, item: Item) -> None:
        """A key's ended values stay ended, if the clock should jump back to when they held."""
        if isinstance(item, Memory) and item.key:
            ended = sa.and_(_c.valid_to <= item.updated_at, _c.updated_at < _c.valid_to)
            same_key = sa.and_(_c.scope_id == self._tx.ids[item.scope], _c.key == item.key)
            self._execute(t.item.update().where(same_key, ended).values(updated_at=_c.valid_to))

    def _add_tags(self, item: Item) -> None:
        if isinstance(item, Memory) and item.tags:
            owner = {"scope_id": self._tx.ids[item.scope], "item_id": item.id}
            rows = [{**owner, "tag": tag, "position": n} for n, tag in enumerate(item.tags)]
            self._execute(t.tag.insert(), rows)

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
            return Turn(thread=row["thread"], **common, **{name: row[name] for name in _OF_TURN})
        names = tuple(tag for position, tag in tags if position >= 0)
        labels = frozenset(tag for position, tag in tags if position < 0)
        return Memory(
            tags=names, labels=labels, **common, **{name: row[name] for name in _OF_MEMORY}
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


def _columns(item: Item) -> dict[str, object]:
    names = _OF_MEMORY if isinstance(item, Memory) else _OF_TURN
    values = {name: getattr(item, name) for name in names}
    if isinstance(item, Memory):  # words that were taken out of the text must not stay behind
        values["dates"] = dates_in(item.content, item.dates)
    return {**values, "sensitive": list(item.sensitive), "digest": digest(item.content)}
