"""Combines the retrievers' opinions of a passage into one score, keeping each one's part."""

from collections.abc import Sequence

from keepwell.retrieval.bm25 import BM25
from keepwell.retrieval.terms import is_identifier

WEIGHTS = {"vector": 1.0, "keyword": 0.5, "identifier": 1.0}


def fuse(cosine: float | None, terms: Sequence[str], bm25: BM25) -> dict[str, float]:
    identifiers = [term for term in bm25.weights if is_identifier(term)]
    signals = {
        "vector": cosine or 0.0,
        "keyword": bm25.score(terms) / max(sum(bm25.weights.values()), 12),
        "identifier": sum(term in terms for term in identifiers) / max(len(identifiers), 1),
    }
    return {name: WEIGHTS[name] * signal for name, signal in signals.items()}
