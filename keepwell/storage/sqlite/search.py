"""Search on SQLite: a ranking from FTS5 or FAISS, narrowed to what a filter lets through."""

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import lru_cache
from typing import cast

import numpy as np
import sqlalchemy as sa

from keepwell.domain import Filter
from keepwell.storage import tables as t
from keepwell.storage.conditions import allowed, by_index, moments, of_item, timeless
from keepwell.storage.sqlite.connections import driver
from keepwell.storage.sqlite.faiss_indexes import Ids
from keepwell.storage.sqlite.keywords import Keywords, holding, sections
from keepwell.storage.sqlite.vector_cache import Shelf, VectorCache, VectorIndex, Vectors
from keepwell.storage.transaction import SCOPES, Transaction

K1, B = 1.2, 0.75
MOST_POSTINGS = 20_000
KEYWORD_SPARE = 3
"""This many times the limit are ranked by their terms alone, before their length counts too."""
FEW = 2_000
DEEPEST = 8_000

Ranking = Callable[[int, Ids | None], list[int]]
"""Gives up to so many passages, best first, out of all of them or only out of those given."""

_p = t.passage.c
_CHANGES = sa.select(t.scope.c.id, t.scope.c.added, t.scope.c.rearranged).where(
    t.scope.c.id.in_(SCOPES)
)


class SQLiteIndex:
    def __init__(self) -> None:
        self._vectors = VectorCache()
        self._keywords = Keywords()

    def matching(
        self, tx: Transaction, terms: Collection[str], filter: Filter, limit: int
    ) -> list[int]:
        db = driver(tx.connection)
        among = [one for one in sections(db, tx.selected(filter)) if one.type in filter.types]
        first = self._keywords.scores(db, among, terms, max(MOST_POSTINGS, 100 * limit))
        rarity: dict[int, float] = {}

        def ranking(depth: int, only: Ids | None) -> list[int]:
            ids, scores = first
            if only is not None:
                ids, scores = self._keywords.scores(db, among, terms)
                kept = np.isin(ids, only)
                ids, scores = ids[kept], scores[kept]
            best = _highest(scores, depth)
            rarity.update(zip(ids[best].tolist(), scores[best].tolist(), strict=True))
            return cast("list[int]", ids[best].tolist())

        lengths = _first_allowed(tx, ranking, filter, KEYWORD_SPARE * limit)
        mean = sum(one.terms for one in among) / max(sum(one.passages for one in among), 1) or 1

        def bm25(id: int) -> tuple[float, int]:
            return rarity[id] / (1 + K1 * (1 - B + B * lengths[id] / mean)), id

        return sorted(lengths, key=bm25, reverse=True)[:limit]

    def holding(
        self, tx: Transaction, words: Sequence[Sequence[str]], filter: Filter, limit: int
    ) -> list[int]:
        db = driver(tx.connection)
        among = [one for one in sections(db, tx.selected(filter)) if one.type in filter.types]
        ids = np.sort(holding(db, among, words))[::-1]

        def ranking(depth: int, only: Ids | None) -> list[int]:
            kept = ids if only is None else ids[np.isin(ids, only)]
            return cast("list[int]", kept[:depth].tolist())

        return list(_first_allowed(tx, ranking, filter, limit))

    def nearest(
        self, tx: Transaction, model: str, query: Vectors, filter: Filter, limit: int
    ) -> list[int]:
        indexes = self._indexes(tx, model, len(query), filter)
        db = driver(tx.connection)

        def ranking(depth: int, only: Ids | None) -> list[int]:
            found = [one for index in indexes for one in index.nearest(db, query, depth, only)]
            return [id for _, id in sorted(found, reverse=True)[:depth]]

        return list(_first_allowed(tx, ranking, filter, limit))

    def frequencies(self, tx: Transaction, terms: Collection[str]) -> dict[str, int]:
        db = driver(tx.connection)
        among = sections(db, tx.scopes)
        counts = ((t, sum(self._keywords.frequency(db, one, t) for one in among)) for t in terms)
        return {term: count for term, count in counts if count}

    def totals(self, tx: Transaction) -> tuple[int, int]:
        among = sections(driver(tx.connection), tx.scopes)
        return sum(one.passages for one in among), sum(one.terms for one in among)

    def _indexes(
        self, tx: Transaction, model: str, dimensions: int, filter: Filter
    ) -> list[VectorIndex]:
        indexes = []
        changes = tx.rows(_CHANGES, {"scopes": tx.selected(filter)})
        for scope_id, added, rearranged in changes:
            for type in filter.types:
                index = self._vectors.index(Shelf(scope_id, model, type), dimensions)
                index.catch_up(driver(tx.connection), added, rearranged)
                indexes.append(index)
        return indexes


def _first_allowed(tx: Transaction, ranking: Ranking, filter: Filter, limit: int) -> dict[int, int]:
    """The best passages that pass the filter, in order, with their lengths.

    Most filters let most passages through, so the best few are checked. Those that a filter
    lets through are listed only if they turn out to be rare, and so quick to list.
    """
    given = {"scopes": tx.selected(filter), **moments(tx.now, filter)}
    checked: set[int] = set()
    lengths: dict[int, int] = {}

    def passing(ranked: list[int]) -> dict[int, int]:
        if ids := [id for id in ranked if id not in checked]:
            checked.update(ids)
            lengths.update(tx.rows(_check(timeless(filter)), given | {"ids": str(ids)}))
        return {id: lengths[id] for id in [id for id in ranked if id in lengths][:limit]}

    def eligible(most: int) -> Ids:
        ids: Iterable[int] = tx.connection.scalars(_list(timeless(filter)), given | {"most": most})
        return np.fromiter(ids, np.int64)

    depth, counted = limit + limit // 2, False
    while True:
        ranked = ranking(depth, None)
        passed = passing(ranked)
        if len(passed) == limit or len(ranked) < depth:
            return passed
        needed = depth * limit * 3 // (2 * len(passed) + 1)
        if needed > FEW and not counted:
            counted = True
            if len(few := eligible(FEW + 1)) <= FEW:
                return passing(ranking(limit, few)) if len(few) else {}
        if depth >= DEEPEST:
            return passing(ranking(limit, eligible(-1)))
        depth = min(needed, DEEPEST)


@lru_cache(maxsize=64)
def _check(filter: Filter) -> sa.Select[int, int]:
    listed = sa.func.json_each(sa.bindparam("ids")).table_valued("value")
    # Adding zero keeps the planner from starting with every passage or item of the scope.
    return (
        sa.select(_p.id, _p.length)
        .where(_p.id.in_(sa.select(listed.c.value)), (_p.scope_id + 0).in_(SCOPES))
        .where(sa.exists().where(of_item(t.passage), *allowed(filter)))
    )


@lru_cache(maxsize=64)
def _list(filter: Filter) -> sa.CompoundSelect[int]:
    # An outer join keeps the planner from starting with every passage, rather than the filter.
    passages = sa.select(sa.func.coalesce(_p.id, 0)).select_from(t.item)
    passages = passages.outerjoin(t.passage, of_item(t.passage)).where(
        t.item.c.scope_id.in_(SCOPES)
    )
    parts = (passages.where(*allowed(part)) for part in by_index(filter))
    return sa.union_all(*parts).limit(sa.bindparam("most"))


def _highest(scores: np.ndarray, count: int) -> Ids:
    """Their places, highest first, and the later of two that are equal."""
    floor = np.partition(scores, -count)[-count] if len(scores) > count else -np.inf
    places = np.flatnonzero(scores >= floor)
    return places[np.argsort(scores[places], kind="stable")][::-1][:count]
