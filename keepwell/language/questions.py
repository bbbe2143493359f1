"""What sort of question a query is, read from the default encoder's vector."""

from typing import Literal, get_args

import numpy as np

from keepwell.language.heads import layer, weights
from keepwell.language.outputs import Matrix

WEIGHTS = "questions.npz"
INTENDED = 0.6

Intent = Literal[
    "plain", "overview", "decisions", "rules", "preferences", "upcoming", "time", "past", "request"
]
INTENTS: tuple[Intent, ...] = get_args(Intent)
_OF_A_PERIOD: tuple[Intent, ...] = ("upcoming", "time")
"""A question about next week is both."""


def intent_of(query: Matrix) -> Intent:
    trained = weights(WEIGHTS)
    powers = np.exp(layer(trained, "intent", np.maximum(layer(trained, "hidden", query), 0)))
    shares = dict(zip(INTENTS, powers / powers.sum(), strict=True))
    best = max(shares, key=shares.__getitem__)
    share = sum(map(shares.__getitem__, _OF_A_PERIOD)) if best in _OF_A_PERIOD else shares[best]
    return best if share > INTENDED else "plain"
