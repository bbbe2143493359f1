"""Search in PostgreSQL: a table of postings for keywords, and pgvector for vectors.

PostgreSQL's own text search would split terms anew and ignore how rare they are, so the postings
are a plain table. Vectors are compared exactly, over the caller's scopes alone: an approximate
index shared by all users would spend its candidates on other people's memories.
"""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache

import sqlalchemy as sa

from keepwell.domain import Filter
from keepwell.storage import tables as t
from keepwell.storage.conditions import allowed, moments, of_item
from keepwell.storage.sqlite.vector_cache import Vectors
from keepwell.storage.transaction import SCOPES, Transaction
from keepwell.storage.vectors import STORED, VectorColumn

K1, B = 1.2, 0.75
SPARE = 3
PER_ITEM = 3
"""The most passages of one item that keywords find, lest a long text take every place."""

_keyword = sa.table(
    "keyword",
    sa.column("scope_id", sa.Integer),
    sa.column("term", sa.String),
    sa.column("passage_id", sa.BigInteger),
    sa.column("uses", sa.Integer),
    sa.column("length", sa.Integer),
)
_k, _p, _v = _keyword.c, t.passage.c, t.vector.c
_POSTED = sa.and_(
    _k.scope_id.in_(SCOPES), _k.term == sa.any_(sa.bindparam("terms", type_=sa.ARRAY(sa.String)))
)
_FREQUENCIES = sa.select(_k.term, sa.func.count()).where(_POSTED).group_by(_k.term)
_TOTALS = sa.select(sa.func.count(), sa.func.sum(_p.length)).where(_p.scope_id.in_(SCOPES))

Scores = sa.Select[int, int, float]
"""Rows of scope_id, passage_id and score."""


def _bm25() -> Scores:
    figures = {"passages": sa.func.count(), "mean": sa.func.avg(_p.length)}
    totals = sa.select(*(sa.cast(one, sa.Double).label(name) for name, one in figures.items()))
    totals = totals.where(_p.scope_id.in_(sa.bindparam("reach", expanding=True)))
    passages, mean = (sa.select(one).scalar_subquery() for one in totals.cte("totals").c)
    frequency = sa.cast(sa.func.count().over(partition_by=_k.term), sa.Double)
    rarity = sa.func.ln((passages + 1) / (frequency + 0.5))
    damping = K1 * (1 - B) + K1 * B / mean * _k.length
    weight = rarity * _k.uses / (damping + _k.uses)
    hits = sa.select(_k.scope_id, _k.passage_id, weight.label("weight")).where(_POSTED).subquery()
    passage = (hits.c.scope_id, hits.c.passage_id)
    return sa.select(*passage, sa.func.sum(hits.c.weight).label("score")).group_by(*passage)


_BY_KEYWORD = _bm25()
_BY_VECTOR: Scores = sa.select(
    _v.scope_id,
    _v.passage_id,
    sa.func.inner_product(
        _v.data, sa.cast(sa.bindparam("query", type_=VectorColumn()), VectorColumn())
    ).label("score"),
).where(
    _v.scope_id.in_(SCOPES),
    _v.model == sa.bindparam("model"),
    _v.type.in_(sa.bindparam("types", expanding=True)),
)


class PostgresIndex:
    def matching(
        self, tx: Transaction, terms: Collection[str], filter: Filter, limit: int
    ) -> list[int]:
        given = {"terms": list(terms), "reach": list(tx.scopes)}
        return _best(tx, _BY_KEYWORD, given, filter, limit, PER_ITEM)

    def holding(
        self, tx: Transaction, words: Sequence[Sequence[str]], filter: Filter, limit: int
    ) -> list[int]:
        scopes = tx.selected(filter)
        query = sa.select(_p.id).join(t.item, of_item(t.passage))
        query = query.where(_p.scope_id.in_(scopes), *allowed(filter))
        for first, *others in words:
            term = _k.term.between(first, first + "\U0010ffff") | _k.term.in_(others)
            posted = sa.select(_k.passage_id).where(_k.scope_id.in_(scopes), term)
            query = query.where(_p.id.in_(posted))
        query = query.order_by(_p.id.desc()).limit(limit)
        return list(tx.connection.scalars(query, moments(tx.now, filter)))

    def nearest(
        self, tx: Transaction, model: str, query: Vectors, filter: Filter, limit: int
    ) -> list[int]:
        given = {"model": model, "types": filter.types, "query": query.astype(STORED).tobytes()}
        return _best(tx, _BY_VECTOR, given, filter, limit, per_item=limit)

    def frequencies(self, tx: Transaction, terms: Collection[str]) -> dict[str, int]:
        given = {"scopes": list(tx.scopes), "terms": list(terms)}
        return dict(tx.connection.execute(_FREQUENCIES, given).all())

    def totals(self, tx: Transaction) -> tuple[int, int]:
        passages, terms = tx.connection.execute(_TOTALS, {"scopes": list(tx.scopes)}).one()
        return passages, terms or 0


def _best(
    tx: Transaction,
    scores: Scores,
    given: Mapping[str, object],
    filter: Filter,
    limit: int,
    per_item: int,
) -> list[int]:
    given = {**given, "scopes": tx.selected(filter), **moments(tx.now, filter)}
    # Most filters let most passages through. If the best few suffice, they are exactly what a
    # search of only the eligible ones would give, without looking up every passage's item.
    found = tx.connection.execute(_few(scores, filter, SPARE * limit), given).all()
    passed: list[int] = []
    taken: Counter[str] = Counter()
    for id, item_id in found:
        if item_id is not None and taken[item_id] < per_item:
            taken[item_id] += 1
            passed.append(id)
    if len(passed) >= limit or len(found) < SPARE * limit:
        return passed[:limit]
    return list(tx.connection.scalars(_of_all(scores, filter, limit, per_item), given))


@lru_cache(maxsize=64)
def _few(scores: Scores, filter: Filter, count: int) -> sa.Select[int, str]:
    """The best passages, each with its item's id if that passes the filter."""
    few = scores.order_by(*_order(scores.selected_columns)).limit(count).subquery()
    item_id = _eligible(few, filter).scalar_subquery()
    return sa.select(few.c.passage_id, item_id).order_by(*_order(few.c))


@lru_cache(maxsize=64)
def _of_all(scores: Scores, filter: Filter, limit: int, per_item: int) -> sa.Select[int]:
    every = scores.subquery()
    place = sa.func.row_number().over(partition_by=_p.item_id, order_by=_order(every.c))
    columns = (every.c.passage_id, every.c.score, place.label("place"))
    placed = _eligible(every, filter).add_columns(*columns).subquery()
    best = sa.select(placed.c.passage_id).where(placed.c.place <= per_item)
    return best.order_by(*_order(placed.c)).limit(limit)


def _eligible(scored: sa.Subquery, filter: Filter) -> sa.Select[str]:
    return (
        sa.select(_p.item_id)
        .join(t.item, of_item(t.passage))
        .where(_p.scope_id == scored.c.scope_id, _p.id == scored.c.passage_id, *allowed(filter))
    )


def _order(
    columns: sa.ColumnCollection[str, sa.ColumnElement[float]],
) -> tuple[sa.ColumnElement[float], ...]:
    return columns.score.desc(), columns.passage_id.desc()
