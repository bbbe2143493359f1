"""FAISS indexes in memory, one for each scope, model and item type.

They are only a cache: each catches up with SQL before it is searched, so there is no index file
to go stale, to damage or to erase.
"""

import sqlite3
import threading
from collections.abc import Iterator

import numpy as np

from keepwell.storage.sqlite import vector_packs
from keepwell.storage.sqlite.faiss_indexes import Compressed, Exact, Ids, Vectors, decode
from keepwell.storage.sqlite.vector_packs import Shelf

__all__ = ["Shelf", "VectorCache", "VectorIndex", "Vectors"]

SPARE = 250
"""From the packs, this many more than the limit are compared exactly."""
ALWAYS_KEPT = 16
"""As many as one call can search: four scopes, each with its memories and turns, both twice."""
MOST_INDEXES = 256
MOST_BYTES = 128 * 2**20

_ADDED = (
    "SELECT passage_id, data FROM vector "
    "WHERE scope_id = ? AND model = ? AND type = ? AND change > ?"
)


class VectorIndex:
    def __init__(self, shelf: Shelf, dimensions: int) -> None:
        self._shelf = shelf
        self._lock = threading.Lock()
        self._change = 0
        self._dimensions = dimensions
        self._loose = Exact(dimensions)
        self._packs: dict[int, Compressed] = {}

    @property
    def bytes(self) -> int:
        """At two a dimension, or at one bit once packed."""
        packed = sum(len(pack.ids) for pack in self._packs.values())
        return self._dimensions * (2 * len(self._loose) + packed // 8)

    def catch_up(self, db: sqlite3.Connection, added: int, rearranged: int) -> None:
        """The connection must hold only committed vectors, or a rollback would leave ghosts."""
        with self._lock:
            since, now = self._change, max(self._change, added, rearranged)
            if now == since:
                return
            self._change = -1  # if reading fails halfway, the next search sorts out what arrived
            if since <= 0 or rearranged > since:
                rows = self._reconcile(db)
            else:
                rows = db.execute(_ADDED, [*self._shelf, since])
            for ids, vectors in _decoded(rows):
                self._loose.add(ids, vectors)
            self._change = now

    def nearest(
        self, db: sqlite3.Connection, query: Vectors, limit: int, among: Ids | None = None
    ) -> list[tuple[float, int]]:
        """Exact cosines and passage ids, in no order: at least the best `limit`."""
        with self._lock:
            found = self._loose.nearest(query, limit, among)
            if not (packs := list(self._packs.values())):
                return found
            if among is None:
                chosen = _shortlist(packs, query, limit + SPARE)
            else:
                chosen = among[np.isin(among, np.concatenate([pack.ids for pack in packs]))]
        for ids, vectors in _decoded(vector_packs.rows(db, self._shelf, chosen)):
            found += zip((vectors @ query).tolist(), ids.tolist(), strict=True)
        return found

    def _reconcile(self, db: sqlite3.Connection) -> sqlite3.Cursor:
        """Returns the rows that are still to be added."""
        self._packs = {
            number: self._packs.get(number) or vector_packs.load(db, number)
            for number in vector_packs.numbers(db, self._shelf)
        }
        loose = vector_packs.loose(db, self._shelf)
        missing = loose[~np.isin(loose, self._loose.keep_only(loose))]
        return vector_packs.rows(db, self._shelf, missing)


class VectorCache:
    """Keeps the indexes that were searched last, so that memory follows use and not uptime."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._indexes: dict[Shelf, VectorIndex] = {}

    def index(self, shelf: Shelf, dimensions: int) -> VectorIndex:
        with self._lock:
            index = self._indexes.pop(shelf, None) or VectorIndex(shelf, dimensions)
            self._indexes[shelf] = index
            while len(self._indexes) > ALWAYS_KEPT and self._is_full():
                del self._indexes[next(iter(self._indexes))]
            return index

    def _is_full(self) -> bool:
        held = sum(index.bytes for index in self._indexes.values())
        return held > MOST_BYTES or len(self._indexes) > MOST_INDEXES


def _shortlist(packs: list[Compressed], query: Vectors, size: int) -> Ids:
    """A search costs more for each result, so only a pack that leads is asked for them all."""
    share = min(size, 4 * size // len(packs) + 1)
    found = [pack.nearest(query, share) for pack in packs]
    pooled = np.sort(np.concatenate([distances for distances, _ in found]))
    bar = pooled[:size][-1]
    found = [
        pack.nearest(query, size) if share < size and some[0][-1] <= bar else some
        for pack, some in zip(packs, found, strict=True)
    ]
    distances, ids = map(np.concatenate, zip(*found, strict=True))
    return np.asarray(ids[np.argsort(distances)[:size]])


def _decoded(rows: sqlite3.Cursor) -> Iterator[tuple[Ids, Vectors]]:
    while batch := rows.fetchmany(2048):
        ids, blobs = zip(*batch, strict=True)
        yield np.array(ids, np.int64), decode(blobs)
