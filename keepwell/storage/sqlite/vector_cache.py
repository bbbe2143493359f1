"""FAISS indexes in memory, one for each scope, model and item type.

They are only a cache: each catches up with SQL before it is searched, and none is ever written
to disk, so there is no index file to go stale, to damage or to erase.
"""

import sqlite3
import threading
from collections.abc import Collection
from dataclasses import astuple, dataclass

import numpy as np

from keepwell.domain import ItemType
from keepwell.storage.sqlite.faiss_indexes import Compressed, Exact, Ids, Index, Vectors, decode
from keepwell.storage.sqlite.keywords import listed

__all__ = ["Shelf", "VectorCache", "VectorIndex", "Vectors", "stored_cosines"]

COMPRESS_FROM = 16_384
"""Below this, comparing every vector costs less than checking a shortlist against SQL."""

ALWAYS_KEPT = 16
"""As many as one call can search: four scopes, each with its memories and turns, both twice."""
MOST_INDEXES = 256
MOST_BYTES = 128 * 2**20

_OF_SHELF = "FROM vector WHERE scope_id = ? AND model = ? AND type = ?"
_LISTED = "SELECT passage_id, data FROM vector WHERE passage_id IN (SELECT value FROM json_each(?))"


@dataclass(frozen=True, slots=True)
class Shelf:
    scope_id: int
    model: str
    type: ItemType


class VectorIndex:
    def __init__(self, shelf: Shelf, dimensions: int) -> None:
        self._shelf = shelf
        self._lock = threading.Lock()
        self._change = 0
        self._dimensions = dimensions
        self._latest = Exact(dimensions)
        self._older: Compressed | None = None

    @property
    def compressed(self) -> bool:
        """Whether its order is only approximate."""
        return bool(self._older)

    @property
    def bytes(self) -> int:
        """At two a dimension, or at one bit once compressed."""
        return self._dimensions * (2 * len(self._latest) + len(self._older or ()) // 8)

    def catch_up(self, db: sqlite3.Connection, added: int, rearranged: int) -> None:
        """The connection must hold only committed vectors, or a rollback would leave ghosts."""
        with self._lock:
            since, now = self._change, max(self._change, added, rearranged)
            if now == since:
                return
            self._change = -1  # if reading fails halfway, the next search sorts out what arrived
            if since and (since < 0 or rearranged > since):
                self._reconcile(db)
            else:
                query = f"SELECT passage_id, data {_OF_SHELF} AND change > ?"
                self._add(db.execute(query, [*astuple(self._shelf), since]))
            self._change = now

    def nearest(
        self, query: Vectors, limit: int, among: Ids | None = None
    ) -> list[tuple[float, int]]:
        """Cosines and passage ids, in no order: at least the best `limit`."""
        with self._lock:
            return [pair for part in self._parts() for pair in part.nearest(query, limit, among)]

    def _parts(self) -> list[Index]:
        return [self._latest, self._older] if self._older else [self._latest]

    def _reconcile(self, db: sqlite3.Connection) -> None:
        stored = listed(db, f"SELECT passage_id {_OF_SHELF}", [*astuple(self._shelf)])
        cached = [part.keep_only(stored) for part in self._parts()]
        missing = stored[~np.isin(stored, np.concatenate(cached))]
        query = f"{_LISTED} AND scope_id = ? AND model = ?"
        self._add(db.execute(query, [str(missing.tolist()), *astuple(self._shelf)[:2]]))

    def _add(self, rows: sqlite3.Cursor) -> None:
        while batch := rows.fetchmany(2048):
            ids, blobs = zip(*batch, strict=True)
            self._latest.add(np.array(ids, np.int64), decode(blobs))
            if len(self._latest) >= (COMPRESS_FROM // 8 if self._older else COMPRESS_FROM):
                held, vectors = self._latest.take_all()
                self._older = self._older or Compressed(vectors)
                self._older.add(held, vectors)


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


def stored_cosines(
    db: sqlite3.Connection, scope_ids: Collection[int], model: str, ids: list[int], query: Vectors
) -> dict[int, float]:
    those = f"{_LISTED} AND model = ? AND scope_id IN ({','.join('?' * len(scope_ids))})"
    blobs = dict(db.execute(those, [str(ids), model, *scope_ids]))
    return dict(zip(blobs, (decode(blobs.values()) @ query).tolist(), strict=True)) if blobs else {}
