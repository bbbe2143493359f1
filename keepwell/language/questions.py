"""Small networks on the default encoder's vectors, which make it better at questions.

They leave a stored English text's vector as it is.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from keepwell.language.heads import layer, weights
from keepwell.language.outputs import Matrix

WEIGHTS = "questions.npz"

ASCII_DOUBT = 1.5
INTENDED = 0.6

Intent = Literal[
    "plain", "overview", "decisions", "rules", "preferences", "upcoming", "time", "past"
]
INTENTS: tuple[Intent, ...] = get_args(Intent)


@dataclass(frozen=True, slots=True)
class Sought:
    """What the answer to a question is like."""

    vectors: Matrix
    """One for the query, and one for each rewrite."""
    intent: Intent


def sought(queries: Matrix) -> Sought:
    trained = weights(WEIGHTS)
    hidden = np.maximum(layer(trained, "hidden", queries), 0)
    moved = queries + layer(trained, "shift", hidden)
    powers = np.exp(layer(trained, "intent", hidden[0]))
    return Sought(
        moved / np.linalg.norm(moved, axis=1, keepdims=True),
        INTENTS[powers.argmax()] if powers.max() > INTENDED * powers.sum() else "plain",
    )


def are_foreign(texts: Sequence[str], vectors: Matrix) -> list[bool]:
    """Whether the default encoder can't read each. Plain ASCII may well be code, or a name."""
    logits = layer(weights(WEIGHTS), "foreign", vectors)[:, 0].tolist()
    return [
        logit > (ASCII_DOUBT if text.isascii() else 0)
        for text, logit in zip(texts, logits, strict=True)
    ]


def bridged(multilingual: Matrix) -> Matrix:
    """The multilingual encoder's vectors, as the default one would give them for a translation."""
    return layer(weights(WEIGHTS), "bridge", multilingual)
