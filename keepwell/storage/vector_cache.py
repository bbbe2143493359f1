"""FAISS indexes in memory, one for each scope, model and item type.

They are only a cache: each catches up with SQL before it is searched, and none is ever written
to disk, so there is no index file to go stale, to damage or to erase.
"""

import threading
from dataclasses import dataclass

import faiss
import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from keepwell.domain import ItemType
from keepwell.storage import tables as t
from keepwell.storage.halfvec import STORED
from keepwell.storage.reach import batches

Vectors = NDArray[np.float32]

_c = t.vector.c
_OF_SHELF = sa.and_(
    _c.scope_id == sa.bindparam("scope_id"),
    _c.model == sa.bindparam("model"),
    _c.type == sa.bindparam("type"),
)
_IDS = sa.select(_c.passage_id).where(_OF_SHELF)
_ROWS = sa.select(_c.passage_id, _c.data).where(_OF_SHELF)
_SINCE = _ROWS.where(_c.change > sa.bindparam("since"))
_LISTED = _ROWS.where(_c.passage_id.in_(sa.bindparam("ids", expanding=True)))


@dataclass(frozen=True, slots=True)
class Shelf:
    scope_id: int
    model: str
    type: ItemType


class VectorIndex:
    def __init__(self, shelf: Shelf, dimensions: int) -> None:
        self._shelf = {"scope_id": shelf.scope_id, "model": shelf.model, "type": shelf.type}
        self._lock = threading.Lock()
        self._change = 0
        self._index = faiss.IndexIDMap2(
            faiss.IndexScalarQuantizer(
                dimensions, faiss.ScalarQuantizer.QT_fp16, faiss.METRIC_INNER_PRODUCT
            )
        )

    def catch_up(self, connection: sa.Connection, added: int, rearranged: int) -> None:
        """The connection must hold only committed vectors, or a rollback would leave ghosts."""
        faiss.omp_set_num_threads(1)  # or its helpers spin for milliseconds after each call
        with self._lock:
            if self._change and rearranged > self._change:
                self._reconcile(connection)
            elif max(added, rearranged) > self._change:
                self._add(connection.execute(_SINCE, {**self._shelf, "since": self._change}))
            self._change = max(self._change, added, rearranged)

    def nearest(
        self, query: Vectors, limit: int, among: NDArray[np.int64] | None = None
    ) -> list[tuple[float, int]]:
        """Cosines and passage ids, best first."""
        selector = None if among is None else faiss.IDSelectorBatch(among)
        parameters = faiss.SearchParameters(sel=selector) if selector else None
        faiss.omp_set_num_threads(1)
        with self._lock:
            cosines, ids = self._index.search(query[None], limit, params=parameters)
        return [
            pair for pair in zip(cosines[0].tolist(), ids[0].tolist(), strict=True) if pair[1] >= 0
        ]

    def _reconcile(self, connection: sa.Connection) -> None:
        stored = np.fromiter(connection.execute(_IDS, self._shelf).scalars(), np.int64)
        cached = faiss.vector_to_array(self._index.id_map)
        self._index.remove_ids(np.setdiff1d(cached, stored))
        for ids in batches(np.setdiff1d(stored, cached).tolist()):
            self._add(connection.execute(_LISTED, {**self._shelf, "ids": ids}))

    def _add(self, rows: sa.Result[int, bytes]) -> None:
        for batch in rows.partitions(4096):
            ids = np.array([id for id, _ in batch], np.int64)
            self._index.add_with_ids(decode([data for _, data in batch]), ids)


class VectorCache:
    def __init__(self) -> None:
        self._indexes: dict[Shelf, VectorIndex] = {}

    def index(self, shelf: Shelf, dimensions: int) -> VectorIndex:
        if shelf not in self._indexes:
            self._indexes.setdefault(shelf, VectorIndex(shelf, dimensions))
        return self._indexes[shelf]


def decode(blobs: list[bytes]) -> Vectors:
    return np.frombuffer(b"".join(blobs), STORED).reshape(len(blobs), -1).astype(np.float32)
