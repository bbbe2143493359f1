"""Writing the search index: passages, their vectors, and the backlog that has none yet."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from keepwell.domain import Item, ItemType, Passage
from keepwell.storage import counters
from keepwell.storage import tables as t
from keepwell.storage.conditions import of_item
from keepwell.storage.sqlite.vector_cache import Shelf, Vectors
from keepwell.storage.transaction import IDS, SCOPE, SCOPES, Transaction
from keepwell.storage.vectors import STORED

_p, _v, _cover = t.passage.c, t.vector.c, t.coverage.c
_MODEL, _TYPE = (sa.bindparam(name, type_=sa.String()) for name in ("of_model", "of_type"))
_OF_SHELF = sa.and_(_cover.scope_id == SCOPE, _cover.model == _MODEL, _cover.type == _TYPE)
_REACHED = sa.select(_cover.passage_id).where(_OF_SHELF).correlate(None)
_COVERED = sa.func.coalesce(_REACHED.scalar_subquery(), 0)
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
_UP_TO = sa.func.coalesce(_FIRST.scalar_subquery() - 1, _LAST.scalar_subquery())
_MARK_COVERED = t.coverage.update().where(_OF_SHELF).values(passage_id=_UP_TO)
_START_COVERING = t.coverage.insert().values(
    scope_id=SCOPE, model=_MODEL, type=_TYPE, passage_id=_UP_TO
)


@dataclass(frozen=True, slots=True)
class Unembedded:
    id: int
    text: str
    speaker: str | None


class Passages:
    def __init__(self, tx: Transaction) -> None:
        self._tx = tx
        self._execute = tx.connection.execute

    def add(
        self, item: Item, passages: Sequence[Passage], vectors: Mapping[str, Vectors] | None = None
    ) -> Sequence[int]:
        """Returns their ids. `vectors` has each model's for the leading passages."""
        scope_id = self._tx.writable(item.scope)
        owner = {"scope_id": scope_id, "item_id": item.id, "type": item.type}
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
        self._insert(
            [
                (Shelf(scope_id, model, item.type), id, vector)
                for model, some in (vectors or {}).items()
                for id, vector in zip(ids, some, strict=False)
            ]
        )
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
        return min(sum(self._tx.rows(_COUNT, shelf)[0][0] for shelf in shelves), most)

    def add_vectors(self, model: str, ids: Sequence[int], vectors: Vectors) -> None:
        """Skips passages that were erased, or embedded by another process, in the meantime."""
        data = dict(zip(ids, vectors, strict=True))
        asked = {"scopes": list(self._tx.scopes), "ids": list(ids), "of_model": model}
        wanted = self._execute(_STILL_WANTED, asked).all()
        self._insert([(Shelf(scope, model, type), id, data[id]) for id, scope, type in wanted])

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

    def _insert(self, vectors: Sequence[tuple[Shelf, int, Vectors]]) -> None:
        if not vectors:
            return
        shelves = {shelf for shelf, _, _ in vectors}
        change = self._tx.added({shelf.scope_id for shelf in shelves})
        rows = [
            dict(shelf._asdict(), passage_id=id, change=change, data=data.astype(STORED).tobytes())
            for shelf, id, data in vectors
        ]
        self._execute(t.vector.insert(), rows)
        for scope_id, model, type in shelves:
            given = {"scope": scope_id, "of_model": model, "of_type": type}
            if not self._execute(_MARK_COVERED, given).rowcount:
                self._execute(_START_COVERING, given)

    def _shelves(self, model: str, types: Collection[ItemType]) -> list[dict[str, object]]:
        return [
            {"scope": scope_id, "of_model": model, "of_type": type}
            for type in types
            for scope_id in self._tx.scopes
        ]
