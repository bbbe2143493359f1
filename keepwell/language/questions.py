"""What sort of question a query is, read from the default encoder's vector."""

import re
from typing import Literal, get_args

import numpy as np

from keepwell.language.entities.common_words import is_common
from keepwell.language.heads import layer, shipped_terms, weights
from keepwell.language.outputs import Matrix
from keepwell.text.terms import query_terms

WEIGHTS, LISTING = "questions.npz", "listing.txt"
INTENDED = 0.6

Intent = Literal[
    "plain", "overview", "decisions", "rules", "preferences", "upcoming", "time", "past", "request"
]
INTENTS: tuple[Intent, ...] = get_args(Intent)
LISTS: tuple[Intent, ...] = ("overview", "decisions", "rules", "preferences", "upcoming")
_OF_A_PERIOD: tuple[Intent, ...] = ("upcoming", "time")
"""A question about next week is both."""


def intent_of(query: Matrix) -> Intent:
    trained = weights(WEIGHTS)
    powers = np.exp(layer(trained, "intent", np.maximum(layer(trained, "hidden", query), 0)))
    shares = dict(zip(INTENTS, powers / powers.sum(), strict=True))
    best = max(shares, key=shares.__getitem__)
    share = sum(map(shares.__getitem__, _OF_A_PERIOD)) if best in _OF_A_PERIOD else shares[best]
    return best if share > INTENDED else "plain"


def subject_terms(query: str) -> list[str]:
    """Those that are neither ordinary words nor used in asking for a list, such as a code name.

    The encoder makes little of a word that it doesn't know, so the query can pass for general.
    """
    unusual = [word for word in re.findall(r"\w+", query.lower()) if not is_common(word)]
    return [term for term in query_terms(" ".join(unusual)) if term not in shipped_terms(LISTING)]
