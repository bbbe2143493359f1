"""A second opinion on the best candidates, from a model that reads each beside the query."""

from collections.abc import Callable, Mapping, Sequence

from keepwell.domain import Candidate, spelt_out
from keepwell.retrieval.fusion import Parts
from keepwell.retrieval.matching import Match
from keepwell.retrieval.selection import best_first

RERANKED = 30

Score = Callable[[Sequence[tuple[str, str]]], Sequence[float]]


def rerank(
    query: str, matches: Mapping[str, Match], scores: dict[str, Parts], score: Score, weight: float
) -> None:
    head = best_first(scores)[:RERANKED]
    places = {(m.passage.thread_id, m.passage.position): m.passage for m in matches.values()}

    def with_previous(passage: Candidate) -> str:
        previous = places.get((passage.thread_id, passage.position - 1))
        before = [_spoken(previous, previous.text[-200:])] if previous and not passage.start else []
        return "\n".join([*before, _spoken(passage, spelt_out(passage.text, passage.dates))])

    logits = score([(query, with_previous(matches[id].passage)) for id in head])
    for id, logit in zip(head, logits, strict=True):
        scores[id]["reranker"] = weight * (logit - min(logits))  # the head stays above the rest


def _spoken(passage: Candidate, text: str) -> str:
    return f"{passage.speaker}: {text}" if passage.speaker else text
