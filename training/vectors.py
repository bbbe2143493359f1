"""The encoders' vectors as a server gets them, each worked out once."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from keepwell.inference.models import Models
from keepwell.settings import (
    ENGLISH_ENCODER,
    MEMORY_ENCODER,
    MULTILINGUAL_ENCODER,
    ModelSettings,
    load_settings,
)

SCALE = 10
"""A unit vector's numbers are small. A network folds this into its layers when it is saved."""


@cache
def models() -> Models:
    return Models(load_settings().cache, ModelSettings())


class Vectors:
    def __init__(self, name: str) -> None:
        self._name = name
        self.known: dict[str, np.ndarray] = {}

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        if new := sorted(set(texts) - self.known.keys()):
            encoder = models().encoder(self._name).prepare()
            self.known |= zip(new, encoder.encode_passages(new), strict=True)
        return np.stack([self.known[text] for text in texts])


english = Vectors(ENGLISH_ENCODER)
memories = Vectors(MEMORY_ENCODER)
multilingual = Vectors(MULTILINGUAL_ENCODER)
