"""Search on SQLite: FTS5 for keywords, and FAISS indexes in memory for vectors."""

from collections.abc import Collection

import numpy as np
import sqlalchemy as sa

from keepwell.domain import Filter
from keepwell.storage import tables as t
from keepwell.storage.conditions import allowed, moments, of_item
from keepwell.storage.reach import SCOPES, Reach, batches
from keepwell.storage.vector_cache import Shelf, VectorCache, VectorIndex, Vectors

# Each term is indexed as "<scope id>_<term>", so a search never reads another scope's postings.
_keyword = sa.table("keyword", sa.column("rowid"), sa.column("keyword"), sa.column("rank"))
_frequency = sa.table("keyword_frequency", sa.column("term"), sa.column("doc"))
_total = sa.table("keyword_total", sa.column("scope_id"), sa.column("passages"), sa.column("terms"))

_p = t.passage.c
_PASSAGE_IDS = sa.select(_p.id).join(t.item, of_item(t.passage))
_CHANGES = sa.select(t.scope.c.id, t.scope.c.added, t.scope.c.rearranged).where(
    t.scope.c.id.in_(SCOPES)
)
_TOTALS = sa.select(sa.func.sum(_total.c.passages), sa.func.sum(_total.c.terms)).where(
    _total.c.scope_id.in_(SCOPES)
)


class SQLiteIndex:
    def __init__(self) -> None:
        self._cache = VectorCache()

    def matching(
        self, reach: Reach, terms: Collection[str], filter: Filter, limit: int
    ) -> list[int]:
        scope_ids = reach.selected(filter)
        quoted = (term.replace('"', '""') for term in _scoped(scope_ids, terms))
        # Adding zero keeps the planner from starting with every passage of the scope, and from
        # probing the keyword index once for each of them.
        query = (
            _PASSAGE_IDS.join(_keyword, _keyword.c.rowid + 0 == _p.id)
            .where((_p.scope_id + 0).in_(scope_ids), *allowed(filter))
            .where(_keyword.c.keyword.match(" OR ".join(f'"{term}"' for term in quoted)))
            .order_by(sa.func.bm25(sa.literal_column("keyword")), _p.id.desc())
        )
        return _ids(reach, query.limit(limit), filter)

    def nearest(
        self, reach: Reach, model: str, query: Vectors, filter: Filter, limit: int
    ) -> list[int]:
        indexes = self._indexes(reach, model, len(query), filter)
        eligible = _PASSAGE_IDS.where(_p.scope_id.in_(reach.selected(filter)), *allowed(filter))
        # Most filters let most passages through. If the closest few suffice, they are exactly
        # what a search of only the eligible ones would give, without listing those.
        closest = _best([index.nearest(query, 2 * limit) for index in indexes], 2 * limit)
        passed = set(_ids(reach, eligible.where(_p.id.in_(closest)), filter))
        if len(passed) >= limit or len(closest) < 2 * limit:
            return [id for id in closest if id in passed][:limit]
        among = np.array(_ids(reach, eligible, filter), np.int64)
        return _best([index.nearest(query, limit, among) for index in indexes], limit)

    def frequencies(self, reach: Reach, terms: Collection[str]) -> dict[str, int]:
        found: dict[str, int] = {}
        for batch in batches(list(terms), 200):
            query = sa.select(_frequency).where(_frequency.c.term.in_(_scoped(reach.scopes, batch)))
            for scoped, passages in reach.connection.execute(query):
                term = scoped.partition("_")[2]
                found[term] = found.get(term, 0) + passages
        return found

    def totals(self, reach: Reach) -> tuple[int, int]:
        passages, terms = reach.connection.execute(_TOTALS, {"scopes": list(reach.scopes)}).one()
        return passages or 0, terms or 0

    def _indexes(
        self, reach: Reach, model: str, dimensions: int, filter: Filter
    ) -> list[VectorIndex]:
        indexes = []
        changes = reach.connection.execute(_CHANGES, {"scopes": reach.selected(filter)}).all()
        for scope_id, added, rearranged in changes:
            for type in filter.types:
                index = self._cache.index(Shelf(scope_id, model, type), dimensions)
                index.catch_up(reach.connection, added, rearranged)
                indexes.append(index)
        return indexes


def _ids(reach: Reach, query: sa.Select[int], filter: Filter) -> list[int]:
    return list(reach.connection.execute(query, moments(reach.now, filter)).scalars())


def _scoped(scope_ids: Collection[int], terms: Collection[str]) -> list[str]:
    return [f"{scope_id}_{term}" for scope_id in scope_ids for term in terms]


def _best(rankings: list[list[tuple[float, int]]], limit: int) -> list[int]:
    merged = sorted((pair for ranking in rankings for pair in ranking), reverse=True)
    return [id for _, id in merged[:limit]]
