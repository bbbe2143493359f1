"""Whether anything found is really about the query."""

import math

from keepwell.retrieval.fusion import Parts
from keepwell.retrieval.matching import Match

# In standard deviations. The best of many unrelated passages is closer than the best of a few,
# so the floor rises with the size of the store.
FLOOR_AT_50 = 1.7
FLOOR_RANGE = (1.1, 2.2)
UNRELATED = 0.0
KEYWORD_COVER = 0.5


def floor_for(passages: int) -> float:
    low, high = FLOOR_RANGE
    return min(max(FLOOR_AT_50 + 0.2 * math.log(max(passages, 1) / 50), low), high)


def is_on_topic(match: Match, parts: Parts, floor: float) -> bool:
    if match.meaning is None:
        return match.cover > 0 or "graph" in parts
    exact = "identifier" in parts or "graph" in parts
    # "What happened last Tuesday?" names no subject at all.
    dated = parts.get("date", 0) > 3 and match.meaning >= floor - 1
    return exact or dated or match.meaning >= floor or match.cover >= KEYWORD_COVER


def is_unrelated(match: Match, parts: Parts) -> bool:
    """Too far from the query to be shown even beside a good answer."""
    if match.terms or "graph" in parts or parts.get("date", 0) > 3:
        return False
    if match.passage.thread_id:  # a turn can answer in words of its own
        return "reply" not in parts and "window" not in parts and (match.meaning or 0) <= UNRELATED
    return (match.meaning or 0) <= UNRELATED


def lift_memories(scores: dict[str, Parts], memories: list[str], turns: list[str]) -> None:
    """Puts the k-th memory no lower than just after the k-th turn. Both lists are best first.

    Turns that are worded like the question would otherwise bury the memory that answers it.
    """
    for memory, turn in zip(memories, turns, strict=False):
        if (gap := sum(scores[turn].values()) - sum(scores[memory].values()) - 0.001) > 0:
            scores[memory]["lift"] = gap
