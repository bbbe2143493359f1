"""BM25 over the caller's own scopes, so that it scores alike on every database."""

import math
from collections.abc import Mapping, Sequence

K1 = 1.2
B = 0.5
MAX_TERMS = 48


class BM25:
    """One query's scorer. A passage of ordinary length with each term once scores 1."""

    def __init__(
        self, terms: Sequence[str], frequencies: Mapping[str, int], totals: tuple[int, int]
    ) -> None:
        """`frequencies` counts the passages with each term; `totals`, all passages and terms."""
        passages, length = totals
        self._mean_length = max(length / max(passages, 1), 1.0)
        rarity = {
            term: math.log(1 + (passages - found + 0.5) / (found + 0.5))
            for term in terms
            for found in [frequencies.get(term, 0)]
        }
        stored = sorted(frequencies.keys() & terms, key=lambda term: (frequencies[term], term))
        # Terms that nothing holds count too: matching one word of five is a weak match.
        total = sum(rarity[term] for term in rarity if term not in stored[MAX_TERMS:]) or 1.0
        self.shares = {term: rarity[term] / total for term in stored[:MAX_TERMS]}
        """Rarest first."""

    def parts(self, terms: Sequence[str]) -> dict[str, float]:
        """Each query term's part in a passage's score."""
        damping = K1 * (1 - B + B * len(terms) / self._mean_length)
        return {
            term: self.shares[term] * count * (K1 + 1) / (count + damping)
            for term in self.shares.keys() & terms
            for count in [terms.count(term)]
        }
