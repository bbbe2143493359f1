"""Adding, changing, moving and erasing memories and turns."""

from collections.abc import Sequence
from dataclasses import replace

import sqlalchemy as sa

from keepwell.domain import DERIVATION, Item, Memory, Scope, dates_in
from keepwell.storage import counters
from keepwell.storage import tables as t
from keepwell.storage.columns import Instant
from keepwell.storage.conditions import of_item
from keepwell.storage.stores.items import OF_MEMORY, OF_TURN, digest
from keepwell.storage.transaction import SCOPE, Transaction, batches

_c = t.item.c
_AT = sa.bindparam("at", type_=Instant())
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


class ItemWrites:
    def __init__(self, tx: Transaction) -> None:
        self._tx = tx
        self._execute = tx.connection.execute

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
        self._execute(t.tag.delete().where(self._tx.of(t.tag, item)))
        self._add_tags(item)
        self._seal(item)

    def mark_derived(self, item: Item) -> None:
        this = sa.and_(_c.scope_id == self._tx.writable(item.scope), _c.id == item.id)
        self._execute(t.item.update().where(this).values(derived=DERIVATION))

    def add_revision(self, memory: Memory) -> None:
        """Keeps the memory's present wording in its history."""
        earlier = sa.select(sa.func.count()).where(self._tx.of(t.revision, memory))
        self._execute(
            t.revision.insert().values(
                scope_id=self._tx.writable(memory.scope),
                item_id=memory.id,
                number=self._execute(earlier).scalar_one(),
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
            self._execute(table.delete().where(self._tx.of(table, memory)))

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


def _columns(item: Item) -> dict[str, object]:
    names = OF_MEMORY if isinstance(item, Memory) else OF_TURN
    values = {name: getattr(item, name) for name in names}
    if isinstance(item, Memory):  # words that were taken out of the text must not stay behind
        values["dates"] = dates_in(item.content, item.dates)
    return {**values, "sensitive": list(item.sensitive), "digest": digest(item.content)}
