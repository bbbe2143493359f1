"""What sort of question a query is, read from the default encoder's vector."""

from typing import Literal, get_args

import numpy as np

from keepwell.language.heads import layer, weights
from keepwell.language.outputs import Matrix

WEIGHTS = "questions.npz"
INTENDED = 0.6

Intent = Literal[
    "plain", "overview", "decisions", "rules", "preferences", "upcoming", "time", "past"
]
INTENTS: tuple[Intent, ...] = get_args(Intent)


def intent_of(query: Matrix) -> Intent:
    trained = weights(WEIGHTS)
    powers = np.exp(layer(trained, "intent", np.maximum(layer(trained, "hidden", query), 0)))
    return INTENTS[powers.argmax()] if powers.max() > INTENDED * powers.sum() else "plain"
