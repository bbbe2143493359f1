"""The base encoders' vectors, each worked out once."""

from collections.abc import Sequence

import numpy as np
from sentence_transformers import SentenceTransformer

from keepwell.inference.revisions import REVISIONS
from keepwell.settings import ENGLISH_ENCODER, MULTILINGUAL_ENCODER


class Vectors:
    def __init__(self, name: str) -> None:
        self._name = name
        self._model = None
        self.known: dict[str, np.ndarray] = {}

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        if new := sorted(set(texts) - self.known.keys()):
            self._model = self._model or SentenceTransformer(
                self._name, revision=REVISIONS[self._name], device="cpu"
            )
            self.known |= zip(new, self._model.encode(new, normalize_embeddings=True), strict=True)
        return np.stack([self.known[text] for text in texts])


english = Vectors(ENGLISH_ENCODER)
multilingual = Vectors(MULTILINGUAL_ENCODER)
