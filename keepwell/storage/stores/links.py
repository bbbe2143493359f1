"""Links between items: open conflicts and duplicates, settled pairs, and evidence."""

from collections.abc import Collection, Sequence

import sqlalchemy as sa

from keepwell.domain import Item, LinkKind, Memory
from keepwell.storage import tables as t
from keepwell.storage.conditions import STATUS, of_item
from keepwell.storage.transaction import IDS, SCOPES, Condition, Transaction, batches

_c = t.link.c
_PAIRINGS = ("conflict", "duplicate", "compatible", "peers")
ACCEPTED, _REPLACES = "accepted:", "replaces:"
"""Marks, each followed by the other memory's id."""
_LINKS = sa.select(_c.item_id, _c.other_id).where(
    _c.scope_id.in_(SCOPES), _c.kind.in_(sa.bindparam("kinds", expanding=True))
)
_PARTNERS = sa.union(_LINKS.where(_c.item_id.in_(IDS)), _LINKS.where(_c.other_id.in_(IDS)))


class Links:
    def __init__(self, tx: Transaction) -> None:
        self._tx = tx
        self._execute = tx.connection.execute

    def add(self, memory: Memory, kind: LinkKind, other_id: str) -> None:
        row = {
            "scope_id": self._tx.writable(memory.scope),
            "item_id": memory.id,
            "kind": kind,
            "other_id": other_id,
        }
        self._execute(t.link.delete().filter_by(**row))
        self._execute(t.link.insert(), row)

    def settle(self, memory: Memory, other_id: str) -> None:
        """Records that both are true, so that the pair is not raised again."""
        self._remove(
            sa.or_(
                sa.and_(_c.item_id == memory.id, _c.other_id == other_id),
                sa.and_(_c.item_id == other_id, _c.other_id == memory.id),
            )
        )
        self.add(memory, "compatible", other_id)

    def unpair(self, memory: Memory) -> None:
        """Drops verdicts that were about the memory's earlier wording."""
        self._remove(sa.or_(_c.item_id == memory.id, _c.other_id == memory.id))

    def partners(self, ids: Collection[str], *kinds: LinkKind) -> dict[str, list[str]]:
        """For each id, the other end of its links, whichever way they point."""
        found: dict[str, list[str]] = {id: [] for id in ids}
        given = {"scopes": list(self._tx.scopes), "ids": list(ids), "kinds": kinds}
        for one, other in self._tx.rows(_PARTNERS, given) if ids else ():
            found.get(one, []).append(other)
            found.get(other, []).append(one)
        return found

    def evidence(self, memory: Memory) -> list[str]:
        query = sa.select(_c.other_id).where(
            self._tx.within(t.link), _c.item_id == memory.id, _c.kind == "evidence"
        )
        return list(self._execute(query).scalars())

    def citing(self, ids: Sequence[str]) -> list[str]:
        """Memories that have any of these as evidence."""
        query = sa.select(_c.item_id).where(self._tx.within(t.link), _c.kind == "evidence")
        return [
            id
            for batch in batches(ids)
            for id in self._execute(query.where(_c.other_id.in_(batch))).scalars()
        ]

    def open_pairs(self, kind: LinkKind, limit: int) -> list[tuple[str, str]]:
        """Pairs of the later and the earlier memory, both still active, newest first."""
        other = t.link.alias()
        earlier_is_active = (
            sa.exists()
            .where(t.item.c.scope_id == other.c.scope_id, t.item.c.id == other.c.other_id)
            .where(STATUS == "active")
        )
        raised = (
            sa.select(other)
            .where(self._tx.within(other), other.c.kind == kind, earlier_is_active)
            .subquery()
        )
        query = (
            sa.select(raised.c.item_id, raised.c.other_id)
            .join(t.item, of_item(raised))
            .where(STATUS == "active")
            .order_by(t.item.c.recorded_at.desc(), raised.c.other_id)
            .limit(limit)
        )
        return [(one, two) for one, two in self._execute(query, {"now": self._tx.now})]

    def mark(self, item: Item, name: str) -> None:
        """Notes that some work on the item was done. The note moves and is erased with it."""
        row = {"scope_id": self._tx.writable(item.scope), "item_id": item.id, "kind": "mark"}
        self._execute(t.link.delete().filter_by(**row, other_id=name))
        self._execute(t.link.insert().values(**row, other_id=name))

    def marks(self, item: Item) -> set[str]:
        query = sa.select(_c.other_id).where(
            self._tx.within(t.link), _c.item_id == item.id, _c.kind == "mark"
        )
        return set(self._execute(query).scalars())

    def accept(self, memory: Memory) -> None:
        """Notes that it is rightly superseded, so that nobody is asked about that again."""
        self.mark(memory, f"{ACCEPTED}{memory.superseded_by}")

    def defer_replacing(self, held: Memory, ids: Collection[str]) -> None:
        """Keeps what a held memory is to supersede once it is released."""
        for id in ids:
            self.mark(held, _REPLACES + id)

    def deferred(self, held: Item) -> list[str]:
        marks = sorted(self.marks(held))
        return [mark.removeprefix(_REPLACES) for mark in marks if mark.startswith(_REPLACES)]

    def drop_deferred(self, released: Item) -> None:
        marked = _c.item_id == released.id, _c.kind == "mark", _c.other_id.startswith(_REPLACES)
        self._execute(t.link.delete().where(self._tx.within(t.link), *marked))

    def _remove(self, which: Condition) -> None:
        self._execute(t.link.delete().where(self._tx.within(t.link), _c.kind.in_(_PAIRINGS), which))
