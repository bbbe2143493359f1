"""The two forms in which vectors are held in memory. Neither is safe to share between threads."""

from collections.abc import Collection
from types import ModuleType
from typing import cast

import numpy as np
from numpy.typing import NDArray

from keepwell.storage.vectors import STORED

Vectors = NDArray[np.float32]
Ids = NDArray[np.int64]

_GROUP, _BITS = 4, 4
_SAMPLED, _ROUNDS = 128, 10


class Exact:
    """16 bits a dimension, as they are stored."""

    def __init__(self, dimensions: int) -> None:
        faiss = library()
        halves = faiss.ScalarQuantizer.QT_fp16
        codes = faiss.IndexScalarQuantizer(dimensions, halves, faiss.METRIC_INNER_PRODUCT)
        self._index = faiss.IndexIDMap(codes)

    def __len__(self) -> int:
        return int(self._index.ntotal)

    def add(self, ids: Ids, vectors: Vectors) -> None:
        library()
        self._index.add_with_ids(vectors, ids)

    def nearest(self, query: Vectors, limit: int, among: Ids | None) -> list[tuple[float, int]]:
        faiss = library()
        selector = None if among is None else faiss.IDSelectorBatch(among)
        parameters = faiss.SearchParameters(sel=selector) if selector else None
        (cosines,), (ids,) = self._index.search(query[None], limit, params=parameters)
        found = ids >= 0
        return list(zip(cosines[found].tolist(), ids[found].tolist(), strict=True))

    def keep_only(self, ids: Ids) -> Ids:
        """Returns those of them that it holds."""
        faiss = library()
        held = np.asarray(faiss.vector_to_array(self._index.id_map))
        kept = np.isin(held, ids)
        if not kept.all():
            self._index.remove_ids(held[~kept])
        return held[kept]


class Compressed:
    """One bit a dimension. Its order is good only for drawing up a shortlist."""

    def __init__(self, ids: Ids, codes: bytes) -> None:
        faiss = library()
        self.ids = ids
        plain = faiss.deserialize_index(np.frombuffer(codes, np.uint8))
        self._index = faiss.IndexPQFastScan(plain)

    def nearest(self, query: Vectors, limit: int) -> tuple[Vectors, Ids]:
        """Estimated distances and their ids, nearest first."""
        library()
        (distances,), (places,) = self._index.search(_padded(query[None]), limit)
        found = places >= 0
        return distances[found], self.ids[places[found]]


def compress(vectors: Vectors) -> bytes:
    """Product quantization, with a code book that is learnt from these vectors alone."""
    faiss = library()
    vectors = _padded(vectors)
    index = faiss.IndexPQ(vectors.shape[1], vectors.shape[1] // _GROUP, _BITS)
    clustering = index.pq.cp
    clustering.niter, clustering.max_points_per_centroid = _ROUNDS, _SAMPLED
    clustering.min_points_per_centroid = 1  # or it warns on stderr
    index.train(vectors)
    index.add(vectors)
    return bytes(faiss.serialize_index(index))


def decode(blobs: Collection[bytes]) -> Vectors:
    """At least one stored vector. FAISS widens them eight times as fast as NumPy does."""
    faiss = library()
    codes = np.frombuffer(b"".join(blobs), np.uint8).reshape(len(blobs), -1)
    width = codes.shape[1] // np.dtype(STORED).itemsize
    return np.asarray(faiss.ScalarQuantizer(width, faiss.ScalarQuantizer.QT_fp16).decode(codes))


def _padded(vectors: Vectors) -> Vectors:
    lacking = -vectors.shape[1] % _GROUP
    return np.pad(vectors, [(0, 0), (0, lacking)]) if lacking else vectors


def library() -> ModuleType:
    """FAISS, which most hooks do without, set to use no thread but this one."""
    import faiss

    # OpenMP's helpers spin for milliseconds after each call. Every thread has its own setting.
    faiss.omp_set_num_threads(1)
    return cast(ModuleType, faiss)
