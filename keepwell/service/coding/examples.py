"""Telling sorts of text apart by their likeness to a few examples of each."""

import zlib
from collections.abc import Mapping, Sequence
from typing import Generic, TypeVar

import numpy as np

from keepwell.inference.models import Encoder
from keepwell.storage.sqlite.vector_cache import Vectors
from keepwell.text.terms import index_terms

SHARPNESS = 2.0
RIDGE = 0.1
TERM_SLOTS = 2048

Sort = TypeVar("Sort")


class Examples(Generic[Sort]):
    """Kernel ridge regression. It is fitted when first used, so that it suits any encoder."""

    def __init__(self, examples: Mapping[Sort, Sequence[str]], *, queries: bool = False) -> None:
        self._sorts, self._queries = list(examples), queries
        self._texts = [text for some in examples.values() for text in some]
        self._targets = np.repeat(np.eye(len(examples)), [*map(len, examples.values())], axis=0)
        self._fitted: dict[str, tuple[Vectors, Vectors]] = {}

    def shares(self, encoder: Encoder | None, vectors: Vectors) -> list[dict[Sort, float]]:
        """Near 1 for a text's own sort, and near 0 for all if it is like none of them.

        With no encoder, the vectors are from `by_terms`.
        """
        identity = encoder.identity if encoder else ""
        if identity not in self._fitted:
            known = self._embedded(encoder)
            kernel = _kernel(known, known) + RIDGE * np.eye(len(known))
            self._fitted[identity] = known, np.linalg.solve(kernel, self._targets).astype("float32")
        known, weights = self._fitted[identity]
        rows = (_kernel(vectors, known) @ weights).tolist()
        return [dict(zip(self._sorts, row, strict=True)) for row in rows]

    def _embedded(self, encoder: Encoder | None) -> Vectors:
        if encoder is None:
            return by_terms(self._texts)
        return (encoder.encode_queries if self._queries else encoder.encode_passages)(self._texts)


def by_terms(texts: Sequence[str]) -> Vectors:
    vectors = np.zeros((len(texts), TERM_SLOTS), np.float32)
    for vector, text in zip(vectors, texts, strict=True):
        if slots := list({zlib.crc32(term.encode()) % TERM_SLOTS for term in index_terms(text)}):
            vector[slots] = len(slots) ** -0.5
    return vectors


def _kernel(some: Vectors, others: Vectors) -> Vectors:
    likeness: Vectors = np.expm1(SHARPNESS * (some @ others.T)) / np.expm1(SHARPNESS)
    return likeness
