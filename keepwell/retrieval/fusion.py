"""Weighs each stage's signal into one score, keeping its part so that it can be explained."""

import math
import re
from collections.abc import Collection, Mapping
from datetime import datetime, timedelta
from typing import Annotated, Literal

from pydantic import Field, field_validator

from keepwell.domain import Candidate, Period, Section
from keepwell.retrieval.matching import Match
from keepwell.retrieval.query import Reading
from keepwell.text.passages import PASSAGE_CHARACTERS

Signal = Literal[
    "match", "reply", "nearby", "thread", "window", "speaker", "date", "tells_when", "tells_time",
    "opens", "short", "long", "assistant", "identifier", "quoted", "graph", "reranker",
]  # fmt: skip
Parts = dict[str, float]

WEIGHTS: dict[Signal, float] = {
    # Fitted by a listwise softmax on the tuning halves of LoCoMo and LongMemEval.
    "match": 0.63,  # the item's own text
    "reply": 0.28,  # the question that the turn answers
    "nearby": 0.36,  # the best turn within reach
    "thread": 0.33,  # the best turn of the thread
    "window": 1.67,  # the query's terms across the turns within reach
    "speaker": 2.23,  # by, or about, whom the query names
    "date": 3.54,  # from the time that the query names
    "tells_when": 1.04,  # gives a time, and the query asks for one
    "tells_time": 0.45,
    "opens": 1.16,  # people bring their news at the start
    "short": -0.42,
    "long": -1.38,  # a long turn has more chances to match by accident
    "assistant": -0.95,
    # Set rather than fitted.
    "identifier": 10.0,
    "quoted": 10.0,
    "graph": 4.0,
    "reranker": 0.25,
}
REACH = 2
"""Turns on each side."""
TOLD_BEFORE, TOLD_AFTER = timedelta(days=2), timedelta(days=7)
RRF_K = 60

_TELLS_TIME = re.compile(
    r"\b(?:yesterday|today|tonight|tomorrow|ago|recently|days|weeks|months|years|(?:19|20)\d\d"
    r"|(?:last|next|this|past) (?:\w+ )?"
    r"(?:night|week|weekend|month|year|summer|winter|spring|fall|autumn)"
    r"|(?:mon|tues|wednes|thurs|fri|satur|sun)day|january|february|march|april|june|july|august"
    r"|september|october|november|december)\b"
)


class RecallPolicy(Section):
    """The `[recall]` table of config.toml."""

    fusion: Literal["weighted", "rrf"] = "weighted"
    retrievers: frozenset[Literal["keyword", "vector", "graph"]] = frozenset(
        {"keyword", "vector", "graph"}
    )
    abstain: bool = True
    """Whether a query about nothing stored gets no results."""
    weights: dict[Signal, Annotated[float, Field(allow_inf_nan=False)]] = Field(default=WEIGHTS)

    @field_validator("weights")
    @classmethod
    def _over_defaults(cls, weights: dict[Signal, float]) -> dict[Signal, float]:
        return WEIGHTS | weights


def weigh(
    reading: Reading,
    matches: Mapping[str, Match],
    spoke_in: Collection[str],
    graph: Mapping[str, float],
    weights: Mapping[Signal, float],
) -> dict[str, Parts]:
    """`spoke_in` has the threads in which the named speaker took part."""
    places = {(m.passage.thread_id, m.passage.position): m for m in matches.values()}
    best: dict[str | None, float] = {}
    for match in matches.values():
        thread = match.passage.thread_id
        best[thread] = max(best.get(thread, -math.inf), match.score)
    weighed = {}
    for id, match in matches.items():
        signals = _of_text(reading, match.passage, spoke_in)
        signals["graph"] = graph.get(id, 0.0)
        own = weights["match"]
        if match.passage.thread_id:
            signals |= _of_turn(match, places, best[match.passage.thread_id])
            parts = {"vector": own * match.vector, "keyword": own * match.keyword}
        else:  # a memory is a thread of one, and so its own context
            own += weights["nearby"] + weights["thread"]
            keyword = own * match.keyword
            if match.meaning is None:
                keyword += weights["window"] * sum(match.terms.values())
            parts = {"vector": own * match.vector, "keyword": keyword}
        weighed[id] = parts | {name: weights[name] * x for name, x in signals.items() if x}
    return weighed


def reciprocal_ranks(matches: Mapping[str, Match], graph: Mapping[str, float]) -> dict[str, Parts]:
    rankings = {
        "vector": {id: m.vector for id, m in matches.items() if m.meaning is not None},
        "keyword": {id: m.keyword for id, m in matches.items() if m.keyword},
        "graph": {id: signal for id, signal in graph.items() if id in matches},
    }
    parts: dict[str, Parts] = {id: {} for id in matches}
    for name, scores in rankings.items():
        for rank, id in enumerate(sorted(scores, key=lambda id: -scores[id]), 1):
            parts[id][name] = 10 * RRF_K / (RRF_K + rank)  # on the scale of weighted scores
    return parts


def _of_text(
    reading: Reading, passage: Candidate, spoke_in: Collection[str]
) -> dict[Signal, float]:
    signals: dict[Signal, float] = {}
    if reading.speaker is None:
        signals["speaker"] = reading.role_sign if passage.role == "assistant" else 0
    elif passage.thread_id in spoke_in:
        signals["speaker"] = passage.speaker == reading.speaker
    else:
        signals["speaker"] = reading.speaker_terms.issubset(passage.terms)
    if reading.periods:
        signals["date"] = max(_closeness(passage.at, period) for period in reading.periods)
    if reading.identifiers:
        found = reading.identifiers.intersection(passage.terms)
        signals["identifier"] = len(found) / len(reading.identifiers)
    text = passage.text.lower()
    signals["quoted"] = bool(reading.quotable and reading.quotable in text)
    if (passage.thread_id or reading.asks_when) and _TELLS_TIME.search(text):
        signals["tells_when"] = reading.asks_when
        signals["tells_time"] = bool(passage.thread_id)
    return signals


def _of_turn(
    match: Match, places: Mapping[tuple[str | None, int], Match], best_of_thread: float
) -> dict[Signal, float]:
    turn = match.passage
    around = (places.get((turn.thread_id, turn.position + n)) for n in range(-REACH, REACH + 1))
    near = [other for other in around if other]
    window: dict[str, float] = {}
    for other in near:
        for term, part in other.terms.items():
            window[term] = max(part, window.get(term, 0))
    previous = places.get((turn.thread_id, turn.position - 1))
    passages = turn.length / PASSAGE_CHARACTERS
    return {
        "reply": max(previous.score, 0) if previous and previous.passage.asks else 0,
        "nearby": max(other.score for other in near),
        "thread": best_of_thread,
        "window": sum(window.values()),
        "opens": turn.position == 1,
        "short": -math.log(min(passages + 0.02, 1)),
        "long": math.log(min(max(math.ceil(passages), 1), 4)),
        "assistant": turn.role == "assistant",
    }


def _closeness(at: datetime, period: Period) -> float:
    """1 inside the period. It fades slowly afterwards, since things are told after they happen."""
    return math.exp(-max((period.start - at) / TOLD_BEFORE, (at - period.end) / TOLD_AFTER, 0))
