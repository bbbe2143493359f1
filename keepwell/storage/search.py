"""Finding passages by keyword and by vector. Filters apply before each limit."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import sqlalchemy as sa

from keepwell.domain import Filter, Passage
from keepwell.storage import tables as t
from keepwell.storage.conditions import allowed, moments, of_item
from keepwell.storage.reach import IDS, SCOPES, Reach, batches
from keepwell.storage.sqlite import SQLite
from keepwell.storage.vector_cache import Shelf, VectorCache, VectorIndex, Vectors, decode

_p, _v = t.passage.c, t.vector.c
_PASSAGE_IDS = sa.select(_p.id).join(t.item, of_item(t.passage))
_PASSAGES = sa.select(_p.id, _p.item_id, _p.start, _p.stop, _p.terms).where(
    _p.scope_id.in_(SCOPES), _p.id.in_(IDS)
)
_VECTORS = sa.select(_v.passage_id, _v.data).where(
    _v.scope_id.in_(SCOPES), _v.passage_id.in_(IDS), _v.model == sa.bindparam("model")
)
_CHANGES = sa.select(t.scope.c.id, t.scope.c.added, t.scope.c.rearranged).where(
    t.scope.c.id.in_(SCOPES)
)


@dataclass(frozen=True, slots=True)
class Found:
    id: int
    item_id: str
    passage: Passage


class Search:
    def __init__(self, reach: Reach, backend: SQLite, cache: VectorCache) -> None:
        self._reach = reach
        self._backend = backend
        self._cache = cache
        self._execute = reach.connection.execute

    def frequencies(self, terms: Collection[str]) -> dict[str, int]:
        """How many passages in reach hold each term. Other scopes have no say in a score."""
        found: dict[str, int] = {}
        for batch in batches(list(terms), 200):
            found |= self._backend.frequencies(self._reach.connection, self._reach.scopes, batch)
        return found

    def totals(self) -> tuple[int, int]:
        """The number of passages in reach, and of terms in them."""
        return self._backend.totals(self._reach.connection, list(self._reach.scopes))

    def matching(self, terms: Collection[str], filter: Filter, limit: int) -> list[int]:
        """Passages with any of the terms, best first."""
        scope_ids = self._reach.selected(filter)
        if not terms or not scope_ids:
            return []
        # Adding zero keeps the planner from starting with every passage of the scope.
        query = _PASSAGE_IDS.where((_p.scope_id + 0).in_(scope_ids), *allowed(filter))
        return self._ids(self._backend.matching(query, scope_ids, terms).limit(limit), filter)

    def nearest(self, model: str, query: Vectors, filter: Filter, limit: int) -> list[int]:
        """The passages closest to the query, best first."""
        indexes = self._indexes(model, len(query), filter)
        eligible = _PASSAGE_IDS.where(
            _p.scope_id.in_(self._reach.selected(filter)), *allowed(filter)
        )
        # Most filters let most passages through. If the closest few suffice, they are exactly
        # what a search of only the eligible ones would give, without listing those.
        closest = _best([index.nearest(query, 2 * limit) for index in indexes], 2 * limit)
        passed = set(self._ids(eligible.where(_p.id.in_(closest)), filter))
        if len(passed) >= limit or len(closest) < 2 * limit:
            return [id for id in closest if id in passed][:limit]
        among = np.array(self._ids(eligible, filter), np.int64)
        return _best([index.nearest(query, limit, among) for index in indexes], limit)

    def passages(self, ids: Collection[int]) -> list[Found]:
        return [
            Found(id, item_id, Passage(start, stop, tuple(terms.split())))
            for batch in batches(list(ids))
            for id, item_id, start, stop, terms in self._execute(
                _PASSAGES, {"scopes": list(self._reach.scopes), "ids": batch}
            )
        ]

    def openings(self, item_ids: Sequence[str]) -> dict[str, int]:
        """The id of each item's first passage."""
        query = sa.select(_p.item_id, _p.id).where(self._reach.within(t.passage), _p.start == 0)
        return {
            item_id: id
            for batch in batches(item_ids)
            for item_id, id in self._execute(query.where(_p.item_id.in_(batch)))
        }

    def vectors(self, model: str, ids: Sequence[int]) -> dict[int, Vectors]:
        """Passages that the model has not embedded yet are left out."""
        common = {"scopes": list(self._reach.scopes), "model": model}
        rows = [
            row
            for batch in batches(ids)
            for row in self._execute(_VECTORS, {**common, "ids": batch})
        ]
        if not rows:
            return {}
        return dict(zip((id for id, _ in rows), decode([data for _, data in rows]), strict=True))

    def _ids(self, query: sa.Select[int], filter: Filter) -> list[int]:
        return list(self._execute(query, moments(self._reach.now, filter)).scalars())

    def _indexes(self, model: str, dimensions: int, filter: Filter) -> list[VectorIndex]:
        indexes = []
        changes = self._execute(_CHANGES, {"scopes": self._reach.selected(filter)}).all()
        for scope_id, added, rearranged in changes:
            for type in filter.types:
                index = self._cache.index(Shelf(scope_id, model, type), dimensions)
                index.catch_up(self._reach.connection, added, rearranged)
                indexes.append(index)
        return indexes


def _best(rankings: list[list[tuple[float, int]]], limit: int) -> list[int]:
    merged = sorted((pair for ranking in rankings for pair in ranking), reverse=True)
    return [id for _, id in merged[:limit]]
