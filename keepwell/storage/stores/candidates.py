"""Passages with just what ranking needs of their items, and the turns around them."""

from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import Any

import sqlalchemy as sa

from keepwell.domain import Candidate, Filter
from keepwell.storage import tables as t
from keepwell.storage.conditions import allowed, moments, of_item, timeless
from keepwell.storage.transaction import IDS, SCOPE, SCOPES, Transaction, batches

MAX_SPEAKERS = 500
OPENING_CHARACTERS = 1_600
"""Of an item that no retriever matched, only the passages that start within these are read."""

_i, _p = t.item.c, t.passage.c
_CANDIDATES = (
    sa.select(
        _p.id,
        _p.item_id,
        _p.start,
        _p.stop,
        _p.terms,
        sa.func.substr(_i.content, _p.start + 1, _p.stop - _p.start),
        sa.func.length(_i.content),
        _i.valid_from,
        _i.thread_id,
        sa.func.coalesce(_i.position, 0),
        _i.role,
        _i.speaker,
        _i.content.contains("?"),
        _i.dates,
    )
    .join(t.item, of_item(t.passage))
    .where(_i.scope_id.in_(SCOPES))
)
_BY_ID = _CANDIDATES.where(_p.id.in_(IDS))
_OPENINGS = _CANDIDATES.where(_p.start < OPENING_CHARACTERS)
_OF_ITEMS = _OPENINGS.where(_i.id.in_(IDS))
_AT_PLACES = sa.select(_i.id, _i.thread_id, _i.position).where(
    _i.scope_id.in_(SCOPES),
    _i.thread_id.in_(IDS),
    _i.position.in_(sa.bindparam("positions", expanding=True)),
)
_ANY_TURN = sa.select(_i.id).where(_i.scope_id.in_(SCOPES), _i.type == "turn").limit(1)
_SPOKE_IN = (
    sa.select(_i.thread_id)
    .distinct()
    .where(_i.scope_id.in_(SCOPES), _i.speaker == sa.bindparam("name"), _i.thread_id.in_(IDS))
)


def _speakers() -> sa.Select[Any]:
    """Hops along the index from each name to the next, rather than reading every turn."""
    first = sa.select(sa.func.min(_i.speaker).label("name")).where(_i.scope_id == SCOPE)
    names = first.where(_i.speaker.is_not(None)).cte("names", recursive=True)
    following = first.where(_i.speaker > names.c.name).correlate(names).scalar_subquery()
    names = names.union_all(sa.select(following).where(names.c.name.is_not(None)))
    return sa.select(names.c.name).where(names.c.name.is_not(None)).limit(MAX_SPEAKERS)


_SPEAKERS = _speakers()


@lru_cache(maxsize=64)
def _at_places(filter: Filter) -> sa.Select[Any, Any, Any]:
    return _AT_PLACES.where(*allowed(filter))


class Candidates:
    def __init__(self, tx: Transaction) -> None:
        self._tx = tx
        self._rows = tx.rows

    def has_turns(self) -> bool:
        return bool(self._rows(_ANY_TURN, {"scopes": list(self._tx.scopes)}))

    def speakers(self) -> set[str]:
        return {
            name
            for scope_id in self._tx.scopes
            for (name,) in self._rows(_SPEAKERS, {"scope": scope_id})
        }

    def threads_with(self, speaker: str, among: Collection[str]) -> set[str]:
        asked = {"scopes": list(self._tx.scopes), "name": speaker, "ids": list(among)}
        return {thread for (thread,) in self._rows(_SPOKE_IN, asked)}

    def by_id(self, passage_ids: Collection[int]) -> list[Candidate]:
        return self._load(_BY_ID, list(passage_ids))

    def among(self, passage_ids: Sequence[int], filter: Filter) -> list[int]:
        """Those that pass the filter."""
        if not passage_ids:
            return []
        query = sa.select(_p.id).join(t.item, of_item(t.passage)).where(*allowed(filter))
        query = query.where(_p.scope_id.in_(self._tx.selected(filter)), _p.id.in_(passage_ids))
        return list(self._tx.connection.scalars(query, moments(self._tx.now, filter)))

    def of_items(self, item_ids: Collection[str]) -> list[Candidate]:
        return self._load(_OF_ITEMS, list(item_ids))

    def turns_at(self, places: Collection[tuple[str, int]], filter: Filter) -> list[str]:
        """The ids of the turns at these positions in these threads."""
        if not places:
            return []
        asked = {
            "scopes": self._tx.selected(filter),
            "ids": list({thread for thread, _ in places}),
            "positions": list({position for _, position in places}),
        }
        rows = self._rows(_at_places(timeless(filter)), asked | moments(self._tx.now, filter))
        return [id for id, thread, position in rows if (thread, position) in places]

    def _load(self, query: sa.Select[*tuple[Any, ...]], ids: Sequence[object]) -> list[Candidate]:
        scopes = list(self._tx.scopes)
        return [
            Candidate(id, item_id, start, stop, terms.split(), *rest)
            for batch in batches(ids)
            for id, item_id, start, stop, terms, *rest in self._rows(
                query, {"scopes": scopes, "ids": batch}
            )
        ]
