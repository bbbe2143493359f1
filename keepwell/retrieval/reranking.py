"""A second opinion on the best candidates, from a model that reads each beside the query."""

from collections.abc import Callable, Mapping, Sequence

from keepwell.domain import Candidate, spelt_out
from keepwell.retrieval.fusion import Parts
from keepwell.retrieval.matching import Match
from keepwell.retrieval.selection import best_first

RERANKED = 30
TAKEN_OVER = 0.6
"""The share of a turn's own match that gives way to the model's opinion."""

Score = Callable[[Sequence[tuple[str, str]]], Sequence[float]]


def rerank(
    query: str, matches: Mapping[str, Match], scores: dict[str, Parts], score: Score, weight: float
) -> None:
    head = best_first(scores)[:RERANKED]
    places = {(m.passage.thread_id, m.passage.position): m.passage for m in matches.values()}

    def readings(passage: Candidate) -> tuple[str, str]:
        """Alone, and after the turn that it may answer."""
        own = _spoken(passage, spelt_out(passage.text, passage.dates))
        previous = places.get((passage.thread_id, passage.position - 1))
        if not previous or passage.start:
            return own, own
        return own, f"{_spoken(previous, previous.text[-200:])}\n{own}"

    read = {id: readings(matches[id].passage) for id in head}
    texts = list(dict.fromkeys(text for some in read.values() for text in some))
    logits = dict(zip(texts, score([(query, text) for text in texts]), strict=True))
    gains = {id: weight * max(logits[text] for text in read[id]) for id in head}
    for id in head:
        if weight and matches[id].passage.thread_id:
            gains[id] -= TAKEN_OVER * (scores[id].get("vector", 0) + scores[id].get("keyword", 0))
    least = min(gains.values(), default=0)
    for id, gain in gains.items():
        scores[id]["reranker"] = gain - least  # the head stays above the rest


def _spoken(passage: Candidate, text: str) -> str:
    return f"{passage.speaker}: {text}" if passage.speaker else text
