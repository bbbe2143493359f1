"""Bringing other languages into the vectors of an encoder that reads only English."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from keepwell.language.heads import layer, weights
from keepwell.language.outputs import Matrix

WEIGHTS = "bridges.npz"
ASCII_DOUBT = 1.5


@dataclass(frozen=True, slots=True)
class Bridge:
    name: str

    def are_foreign(self, texts: Sequence[str], vectors: Matrix) -> list[bool]:
        """Whether the encoder can't read each. Plain ASCII may well be code, or a name."""
        logits = layer(weights(WEIGHTS), f"{self.name}.foreign", vectors)[:, 0].tolist()
        return [
            logit > (ASCII_DOUBT if text.isascii() else 0)
            for text, logit in zip(texts, logits, strict=True)
        ]

    def carried(self, multilingual: Matrix) -> Matrix:
        """The multilingual encoder's vectors, as this one would give them for a translation."""
        trained = weights(WEIGHTS)
        vectors = layer(trained, f"{self.name}.map", multilingual)
        if f"{self.name}.hidden.weight" in trained:
            hidden = np.maximum(layer(trained, f"{self.name}.hidden", multilingual), 0)
            vectors = vectors + layer(trained, f"{self.name}.shift", hidden)
        return vectors


TO_ENGLISH, TO_MEMORIES = Bridge("english"), Bridge("memories")
