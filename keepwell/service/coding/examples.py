"""Telling sorts of text apart by their likeness to a few examples of each."""

import re
import zlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Generic, TypeVar

import numpy as np

from keepwell.domain import ModelError
from keepwell.inference.models import Encoder
from keepwell.storage.sqlite.vector_cache import Vectors
from keepwell.text.terms import index_terms

SHARPNESS = 2.0
RIDGE = 0.1
WORDS = 0.3
"""A vector has the subject, and the words have the mood and tense. This is their part."""
TERM_SLOTS = 4096
READ = 400

Sort = TypeVar("Sort")


class Examples(Generic[Sort]):
    """Kernel ridge regression. It is fitted when first used, so that it suits any encoder."""

    def __init__(self, examples: Mapping[Sort, str], *, queries: bool = False) -> None:
        """Each sort's examples are parted by bars or lines."""
        listed = [re.split(r"\||\n\s*", text.strip()) for text in examples.values()]
        self._sorts, self._queries = list(examples), queries
        self._texts = [text for some in listed for text in some]
        self._targets = np.repeat(np.eye(len(listed)), [*map(len, listed)], axis=0)
        self._fitted: dict[str, tuple[Vectors, Vectors]] = {}

    def shares(
        self, text: str, encoder: Encoder | None = None, vector: Vectors | None = None
    ) -> dict[Sort, float]:
        """Near 1 for a text's own sort, and near 0 for all if it is like none of them.

        `vector` is the text's, if it is at hand. With no working encoder, words alone count.
        """
        if encoder:
            with suppress(ModelError):
                vectors = self._encoded(encoder, [text]) if vector is None else vector[None]
                return self._shares(encoder, _features([text], vectors))
        return self._shares(None, _features([text], None))

    def _shares(self, encoder: Encoder | None, features: Vectors) -> dict[Sort, float]:
        identity = encoder.identity if encoder else ""
        if identity not in self._fitted:
            known = _features(self._texts, self._encoded(encoder, self._texts) if encoder else None)
            kernel = _kernel(known, known) + RIDGE * np.eye(len(known))
            self._fitted[identity] = known, np.linalg.solve(kernel, self._targets).astype("float32")
        known, weights = self._fitted[identity]
        return dict(zip(self._sorts, (_kernel(features, known) @ weights)[0].tolist(), strict=True))

    def _encoded(self, encoder: Encoder, texts: Sequence[str]) -> Vectors:
        return (encoder.encode_queries if self._queries else encoder.encode_passages)(texts)


def _features(texts: Sequence[str], vectors: Vectors | None) -> Vectors:
    words = np.zeros((len(texts), TERM_SLOTS), np.float32)
    for row, text in zip(words, texts, strict=True):
        if slots := list({zlib.crc32(t.encode()) % TERM_SLOTS for t in index_terms(text[:READ])}):
            row[slots] = len(slots) ** -0.5
    return (
        words if vectors is None else np.hstack([words * WORDS**0.5, vectors * (1 - WORDS) ** 0.5])
    )


def _kernel(some: Vectors, others: Vectors) -> Vectors:
    likeness: Vectors = np.expm1(SHARPNESS * (some @ others.T)) / np.expm1(SHARPNESS)
    return likeness
