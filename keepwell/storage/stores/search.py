"""Finding passages by keyword and by vector. Filters apply before each limit."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from keepwell.domain import Filter, Passage
from keepwell.storage import tables as t
from keepwell.storage.backend import SearchIndex
from keepwell.storage.sqlite.faiss_indexes import Vectors, decode
from keepwell.storage.transaction import IDS, SCOPES, Transaction, batches

_p, _v = t.passage.c, t.vector.c
_PASSAGES = sa.select(_p.id, _p.item_id, _p.start, _p.stop, _p.terms).where(
    _p.scope_id.in_(SCOPES), _p.id.in_(IDS)
)
_OPENINGS = sa.select(_p.item_id, _p.id).where(
    _p.scope_id.in_(SCOPES), _p.item_id.in_(IDS), _p.start == 0
)
_VECTORS = sa.select(_v.passage_id, _v.data).where(
    _v.scope_id.in_(SCOPES), _v.passage_id.in_(IDS), _v.model == sa.bindparam("model")
)


@dataclass(frozen=True, slots=True)
class PassageRef:
    id: int
    item_id: str
    passage: Passage


class Search:
    def __init__(self, tx: Transaction, index: SearchIndex) -> None:
        self._tx = tx
        self._index = index

    def frequencies(self, terms: Collection[str]) -> dict[str, int]:
        """How many passages in reach hold each term. Other scopes have no say in a score."""
        return self._index.frequencies(self._tx, terms)

    def totals(self) -> tuple[int, int]:
        """The number of passages in reach, and of terms in them."""
        return self._index.totals(self._tx)

    def matching(self, terms: Collection[str], filter: Filter, limit: int) -> list[int]:
        """Passages with any of the terms, best first."""
        if not terms or not self._tx.selected(filter):
            return []
        return self._index.matching(self._tx, terms, filter, limit)

    def holding(self, words: Sequence[Sequence[str]], filter: Filter, limit: int) -> list[str]:
        """Items, newest first, as `SearchIndex.holding` finds their passages."""
        ids = self._index.holding(self._tx, words, filter, limit) if words else []
        found = sorted(self.passages(ids), key=lambda one: -one.id)
        return list(dict.fromkeys(one.item_id for one in found))

    def nearest(self, model: str, query: Vectors, filter: Filter, limit: int) -> list[int]:
        """The passages closest to the query, best first."""
        return self._index.nearest(self._tx, model, query, filter, limit)

    def passages(self, ids: Collection[int]) -> list[PassageRef]:
        return [
            PassageRef(id, item_id, Passage(start, stop, tuple(terms.split())))
            for batch in batches(list(ids))
            for id, item_id, start, stop, terms in self._tx.rows(
                _PASSAGES, {"scopes": list(self._tx.scopes), "ids": batch}
            )
        ]

    def openings(self, item_ids: Sequence[str]) -> dict[str, int]:
        """The id of each item's first passage."""
        return {
            item_id: id
            for batch in batches(item_ids)
            for item_id, id in self._tx.rows(
                _OPENINGS, {"scopes": list(self._tx.scopes), "ids": batch}
            )
        }

    def vectors(self, model: str, ids: Sequence[int]) -> dict[int, Vectors]:
        """Passages that the model has not embedded yet are left out."""
        common = {"scopes": list(self._tx.scopes), "model": model}
        rows = [
            row
            for batch in batches(ids)
            for row in self._tx.rows(_VECTORS, {**common, "ids": batch})
        ]
        if not rows:
            return {}
        return dict(zip((id for id, _ in rows), decode([data for _, data in rows]), strict=True))
