"""BM25 over the caller's own scopes, so that it scores alike on every database."""

import math
from collections.abc import Mapping, Sequence

K1 = 1.2
B = 0.75
MAX_TERMS = 48


class BM25:
    def __init__(self, frequencies: Mapping[str, int], passages: int, terms: int) -> None:
        """`frequencies` counts the passages that hold each query term; the rarest are used."""
        rarest = sorted(frequencies, key=lambda term: (frequencies[term], term))[:MAX_TERMS]
        self._passages = passages
        self._mean_length = max(terms / max(passages, 1), 1.0)
        self.weights = {term: self.rarity(frequencies[term]) for term in rarest}

    def rarity(self, frequency: int) -> float:
        return math.log(1 + (self._passages - frequency + 0.5) / (frequency + 0.5))

    def score(self, terms: Sequence[str]) -> float:
        damping = K1 * (1 - B + B * len(terms) / self._mean_length)
        total = 0.0
        for term in self.weights.keys() & terms:
            count = terms.count(term)
            total += self.weights[term] * count * (K1 + 1) / (count + damping)
        return total
