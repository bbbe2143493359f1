"""The two forms in which vectors are held in memory. Neither is safe to share between threads."""

from collections.abc import Collection

import faiss
import numpy as np
from numpy.typing import NDArray

from keepwell.storage.vectors import STORED

Vectors = NDArray[np.float32]
Ids = NDArray[np.int64]


class Index:
    def __init__(self, codes: faiss.Index) -> None:
        self._index = faiss.IndexIDMap(codes)

    def __len__(self) -> int:
        return int(self._index.ntotal)

    def add(self, ids: Ids, vectors: Vectors) -> None:
        _on_one_thread()
        self._index.add_with_ids(vectors, ids)

    def nearest(self, query: Vectors, limit: int, among: Ids | None) -> list[tuple[float, int]]:
        _on_one_thread()
        selector = None if among is None else faiss.IDSelectorBatch(among)
        parameters = faiss.SearchParameters(sel=selector) if selector else None
        (cosines,), (ids,) = self._index.search(query[None], limit, params=parameters)
        found = ids >= 0
        return list(zip(cosines[found].tolist(), ids[found].tolist(), strict=True))

    def keep_only(self, ids: Ids) -> Ids:
        """Returns those of them that it holds."""
        _on_one_thread()
        held = self._ids()
        kept = np.isin(held, ids)
        if not kept.all():
            self._index.remove_ids(held[~kept])
        return held[kept]

    def _ids(self) -> Ids:
        return np.asarray(faiss.vector_to_array(self._index.id_map))


class Exact(Index):
    """16 bits a dimension, as they are stored."""

    def __init__(self, dimensions: int) -> None:
        halves = faiss.ScalarQuantizer.QT_fp16
        super().__init__(faiss.IndexScalarQuantizer(dimensions, halves, faiss.METRIC_INNER_PRODUCT))

    def take_all(self) -> tuple[Ids, Vectors]:
        _on_one_thread()
        taken = self._ids(), self._index.index.reconstruct_n(0, len(self))
        self._index.reset()
        return taken


class Compressed(Index):
    """RaBitQ, at one bit a dimension. Its order is good only for drawing up a shortlist."""

    def __init__(self, sample: Vectors) -> None:
        # The fast-scan form takes no filter before FAISS 1.16, which needs macOS 15.
        codes = faiss.IndexRaBitQ(sample.shape[1], faiss.METRIC_INNER_PRODUCT)
        codes.qb = 8  # a query that isn't rounded to so many bits takes up to 60 times as long
        _on_one_thread()
        codes.train(sample)
        super().__init__(codes)


def decode(blobs: Collection[bytes]) -> Vectors:
    """At least one stored vector. FAISS widens them eight times as fast as NumPy does."""
    _on_one_thread()
    codes = np.frombuffer(b"".join(blobs), np.uint8).reshape(len(blobs), -1)
    width = codes.shape[1] // np.dtype(STORED).itemsize
    return np.asarray(faiss.ScalarQuantizer(width, faiss.ScalarQuantizer.QT_fp16).decode(codes))


def _on_one_thread() -> None:
    """OpenMP's helpers spin for milliseconds after each call. Every thread has its own setting."""
    faiss.omp_set_num_threads(1)
