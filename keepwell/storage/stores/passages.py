"""Writing the search index: passages, their vectors, and the backlog that has none yet."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from keepwell.domain import Item, ItemType, Passage
from keepwell.storage import counters
from keepwell.storage import tables as t
from keepwell.storage.conditions import of_item
from keepwell.storage.sqlite.vector_cache import Vectors
from keepwell.storage.transaction import IDS, SCOPE, SCOPES, Transaction
from keepwell.storage.vectors import STORED

_p, _v, _cover = t.passage.c, t.vector.c, t.coverage.c
_MODEL, _TYPE = (sa.bindparam(name, type_=sa.String()) for name in ("of_model", "of_type"))
_OF_SHELF = sa.and_(_cover.scope_id == SCOPE, _cover.model == _MODEL, _cover.type == _TYPE)
_COVERED = sa.func.coalesce(sa.select(_cover.passage_id).where(_OF_SHELF).scalar_subquery(), 0)
_UNEMBEDDED = ~sa.exists().where(
    _v.scope_id == _p.scope_id, _v.passage_id == _p.id, _v.model == _MODEL
)
_WAITING = sa.and_(_p.scope_id == SCOPE, _p.type == _TYPE, _p.id > _COVERED, _UNEMBEDDED)
_COUNT = sa.select(sa.func.count()).select_from(
    sa.select(_p.id).where(_WAITING).limit(sa.bindparam("limit")).subquery()
)
_FIRST = sa.select(_p.id).where(_WAITING).order_by(_p.id).limit(1)
_LAST = sa.select(sa.func.max(_p.id)).where(_p.scope_id == SCOPE, _p.type == _TYPE)
_BACKLOG = (
    sa.select(_p.id, sa.func.substr(t.item.c.content, _p.start + 1, _p.stop - _p.start))
    .add_columns(t.item.c.speaker)
    .join(t.item, of_item(t.passage))
    .where(_WAITING)
    .order_by(_p.id)
    .limit(sa.bindparam("limit"))
)
_STILL_WANTED = sa.select(_p.id, _p.scope_id, _p.type).where(
    _p.scope_id.in_(SCOPES),
    _p.id.in_(IDS),
    _UNEMBEDDED,
)
_MARK_ADDED = t.scope.update().where(t.scope.c.id == SCOPE).values(added=sa.bindparam("change"))
_MARK_COVERED = t.coverage.update().where(_OF_SHELF).values(passage_id=sa.bindparam("up_to"))


@dataclass(frozen=True, slots=True)
class Unembedded:
    id: int
    text: str
    speaker: str | None


class Passages:
    def __init__(self, tx: Transaction) -> None:
        self._tx = tx
        self._execute = tx.connection.execute

    def add(self, item: Item, passages: Sequence[Passage]) -> Sequence[int]:
        """Returns their ids."""
        owner = {
            "scope_id": self._tx.writable(item.scope),
            "item_id": item.id,
            "type": item.type,
        }
        ids = counters.take(self._tx.connection, "passage", len(passages))
        rows = [
            {
                **owner,
                "id": id,
                "start": passage.start,
                "stop": passage.end,
                "length": len(passage.terms),
                "terms": " ".join(passage.terms),
            }
            for id, passage in zip(ids, passages, strict=True)
        ]
        self._execute(t.passage.insert(), rows)
        return ids

    def of(self, item: Item) -> list[Passage]:
        query = sa.select(_p.start, _p.stop, _p.terms).where(
            _p.scope_id == self._tx.ids[item.scope], _p.item_id == item.id
        )
        rows = self._execute(query.order_by(_p.start))
        return [Passage(start, stop, tuple(terms.split())) for start, stop, terms in rows]

    def remove(self, item: Item) -> None:
        scope_id = self._tx.writable(item.scope)
        self._execute(t.passage.delete().where(_p.scope_id == scope_id, _p.item_id == item.id))
        self._tx.rearranged([scope_id])

    def backlog(self, model: str, types: Collection[ItemType], limit: int) -> list[Unembedded]:
        found: list[Unembedded] = []
        for shelf in self._shelves(model, types):
            rows = self._execute(_BACKLOG, {**shelf, "limit": limit - len(found)})
            found += [Unembedded(*row) for row in rows]
        return found

    def backlog_size(self, model: str, types: Collection[ItemType], most: int = 2**62) -> int:
        """Counting stops at `most`."""
        shelves = ({**shelf, "limit": most} for shelf in self._shelves(model, types))
        return min(sum(self._execute(_COUNT, shelf).scalar_one() for shelf in shelves), most)

    def add_vectors(self, model: str, ids: Sequence[int], vectors: Vectors) -> None:
        """Skips passages that were erased, or embedded by another process, in the meantime."""
        data = dict(zip(ids, vectors.astype(STORED), strict=True))
        asked = {"scopes": list(self._tx.scopes), "ids": list(ids), "of_model": model}
        wanted = self._execute(_STILL_WANTED, asked).all()
        if not wanted:
            return
        change = counters.advance(self._tx.connection, "change")
        rows = [
            {
                "scope_id": scope_id,
                "passage_id": id,
                "model": model,
                "type": type,
                "change": change,
                "data": data[id].tobytes(),
            }
            for id, scope_id, type in wanted
        ]
        self._execute(t.vector.insert(), rows)
        for scope_id, type in {(scope_id, type) for _, scope_id, type in wanted}:
            self._execute(_MARK_ADDED, {"scope": scope_id, "change": change})
            self._mark_covered(scope_id, model, type)

    def drop_vectors(self, keep: Collection[str]) -> int:
        """Drops the vectors of every other model, and returns how many there were."""
        self._execute(
            t.coverage.delete().where(self._tx.within(t.coverage), _cover.model.not_in(keep))
        )
        dropped = self._execute(
            t.vector.delete().where(self._tx.within(t.vector), _v.model.not_in(keep))
        ).rowcount
        if dropped:
            self._tx.rearranged(self._tx.scopes)
        return dropped

    def _mark_covered(self, scope_id: int, model: str, type: ItemType) -> None:
        shelf = {"scope": scope_id, "of_model": model, "of_type": type}
        first = self._execute(_FIRST, shelf).scalar()
        up_to = first - 1 if first else self._execute(_LAST, shelf).scalar_one()
        if not self._execute(_MARK_COVERED, {**shelf, "up_to": up_to}).rowcount:
            row = {"scope_id": scope_id, "model": model, "type": type, "passage_id": up_to}
            self._execute(t.coverage.insert(), row)

    def _shelves(self, model: str, types: Collection[ItemType]) -> list[dict[str, object]]:
        return [
            {"scope": scope_id, "of_model": model, "of_type": type}
            for type in types
            for scope_id in self._tx.scopes
        ]
