"""The two forms in which vectors are held in memory. Neither is safe to share between threads."""

from collections.abc import Collection

import faiss
import numpy as np
from numpy.typing import NDArray

from keepwell.storage.vectors import STORED

Vectors = NDArray[np.float32]
Ids = NDArray[np.int64]

GONE = 0
"""No passage has this id."""


class Exact:
    """16 bits a dimension, as they are stored."""

    def __init__(self, dimensions: int) -> None:
        self._index = faiss.IndexIDMap(
            faiss.IndexScalarQuantizer(
                dimensions, faiss.ScalarQuantizer.QT_fp16, faiss.METRIC_INNER_PRODUCT
            )
        )

    def __len__(self) -> int:
        return int(self._index.ntotal)

    def add(self, ids: Ids, vectors: Vectors) -> None:
        _on_one_thread()
        self._index.add_with_ids(vectors, ids)

    def nearest(self, query: Vectors, limit: int, among: Ids | None) -> list[tuple[float, int]]:
        cosines, ids = _search(self._index, query, limit, among)
        return list(zip(cosines.tolist(), ids.tolist(), strict=True))

    def keep_only(self, ids: Ids) -> Ids:
        """Returns those of them that it holds."""
        _on_one_thread()
        held = self._ids()
        self._index.remove_ids(held[~np.isin(held, ids)])
        return self._ids()

    def take_all(self) -> tuple[Ids, Vectors]:
        _on_one_thread()
        taken = self._ids(), self._index.index.reconstruct_n(0, len(self))
        self._index.reset()
        return taken

    def _ids(self) -> Ids:
        return np.asarray(faiss.vector_to_array(self._index.id_map))


class Compressed:
    """RaBitQ, at one bit a dimension. Its order is good only for drawing up a shortlist."""

    def __init__(self, sample: Vectors) -> None:
        self._index = faiss.IndexRaBitQFastScan(sample.shape[1], faiss.METRIC_INNER_PRODUCT)
        _on_one_thread()
        self._index.train(sample)
        self._ids: Ids = np.empty(0, np.int64)

    def __len__(self) -> int:
        """With those that are gone, since their codes stay."""
        return len(self._ids)

    def add(self, ids: Ids, vectors: Vectors) -> None:
        _on_one_thread()
        self._index.add(vectors)
        self._ids = np.concatenate([self._ids, ids])

    def nearest(self, query: Vectors, limit: int, among: Ids | None) -> list[tuple[float, int]]:
        places = None if among is None else np.flatnonzero(np.isin(self._ids, among))
        cosines, found = _search(self._index, query, limit, places)
        return list(zip(cosines.tolist(), self._ids[found].tolist(), strict=True))

    def keep_only(self, ids: Ids) -> Ids:
        """Returns those of them that it holds. A search may give `GONE` in place of the others."""
        kept = np.isin(self._ids, ids)
        self._ids[~kept] = GONE
        return self._ids[kept]


def decode(blobs: Collection[bytes]) -> Vectors:
    """At least one stored vector. FAISS widens them eight times as fast as NumPy does."""
    _on_one_thread()
    codes = np.frombuffer(b"".join(blobs), np.uint8).reshape(len(blobs), -1)
    width = codes.shape[1] // np.dtype(STORED).itemsize
    return np.asarray(faiss.ScalarQuantizer(width, faiss.ScalarQuantizer.QT_fp16).decode(codes))


def _search(
    index: faiss.Index, query: Vectors, limit: int, among: Ids | None
) -> tuple[Vectors, Ids]:
    _on_one_thread()
    selector = None if among is None else faiss.IDSelectorBatch(among)
    parameters = faiss.SearchParameters(sel=selector) if selector else None
    cosines, labels = index.search(query[None], limit, params=parameters)
    found = labels[0] >= 0
    return cosines[0][found], labels[0][found]


def _on_one_thread() -> None:
    """OpenMP's helpers spin for milliseconds after each call. Every thread has its own setting."""
    faiss.omp_set_num_threads(1)
