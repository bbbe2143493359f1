"""Whether anything found is really about the query."""

import math
from collections.abc import Collection, Mapping, Sequence, Set

from keepwell.retrieval.fusion import Parts
from keepwell.retrieval.matching import Match
from keepwell.retrieval.selection import Hit

# In standard deviations. The best of many unrelated passages is closer than the best of a few,
# so the floor rises with the size of the store.
FLOOR_AT_50 = 1.7
FLOOR_RANGE = (1.1, 2.2)
UNRELATED = 0.0
KEYWORD_COVER, WHOLE = 0.5, 0.9
STRANGER = 0.8
LOOSELY = 1.3
WEAK, FAR_BEHIND = 2.0, 2.3
DOUBTED = 3
LISTED, COMPANY = 7.8, 1.5
"""A list goes further down when its best item is a clear answer."""
LEAST_SHARE = 0.15
_EXACT = ("identifier", "quoted", "graph", "date")


def floor_for(passages: int) -> float:
    low, high = FLOOR_RANGE
    return min(max(FLOOR_AT_50 + 0.2 * math.log(max(passages, 1) / 50), low), high)


def relevant(
    matches: Mapping[str, Match],
    scores: dict[str, Parts],
    floor: float,
    *,
    strict: bool,
    drop: bool,
) -> tuple[dict[str, Parts], set[str]]:
    """The scores that are worth showing, and the ids that are on topic by themselves."""
    on_topic = {id for id, match in matches.items() if is_on_topic(match, scores[id], floor)}
    kept = {
        id: parts
        for id, parts in scores.items()
        if (id in on_topic or not strict) and not (drop and is_unrelated(matches[id], parts))
    }
    return kept, on_topic


def is_of_a_stranger(names: Set[str], matches: Collection[Match], floor: float) -> bool:
    """Whether the query names someone who is in no memory, and those are only on its topic."""
    return bool(names) and all(
        not match.passage.thread_id
        and match.meaning is not None
        and names.isdisjoint(match.terms)
        and match.vector < floor + STRANGER
        and match.cover < KEYWORD_COVER
        for match in matches
    )


def unpadded(hits: Sequence[Hit], matches: Mapping[str, Match], *, request: bool) -> list[Hit]:
    """Stops where relevance stops. Only the first few memories get the benefit of the doubt.

    A question has one answer or none, while several things may bear on a `request` for help.
    """
    memories = [
        hit
        for hit in hits
        if not hit.passage.thread_id and matches[hit.item.id].meaning is not None
    ]
    best = max((hit.score for hit in hits), default=0)
    padding = {hit.item.id for hit in hits if hit.score < LEAST_SHARE * best}
    own = {
        hit.item.id: matches[hit.item.id].vector + sum(hit.parts.get(name, 0) for name in _EXACT)
        for hit in memories
    }
    clearest = max(own.values(), default=0)
    least = max(LISTED - COMPANY * clearest, FLOOR_AT_50)
    for rank, (id, score) in enumerate(own.items()):
        if request:
            weak = score < LOOSELY and rank >= DOUBTED
        elif rank >= DOUBTED:
            weak = score < least and matches[id].cover < WHOLE
        else:
            weak = score < min(WEAK, clearest - FAR_BEHIND) and matches[id].cover < KEYWORD_COVER
        if weak:
            padding.add(id)
    return [hit for hit in hits if hit.item.id not in padding]


def is_on_topic(match: Match, parts: Parts, floor: float) -> bool:
    if match.meaning is None:
        return match.cover > 0 or "graph" in parts
    exact = "identifier" in parts or "graph" in parts
    # "What did Ana do last Tuesday?" names no subject at all.
    placed = parts.get("date", 0) > 3 or parts.get("speaker", 0) > 0
    least = floor - 1 if placed else floor
    return exact or match.meaning >= least or match.cover >= KEYWORD_COVER


def is_unrelated(match: Match, parts: Parts) -> bool:
    """Too far from the query to be shown even beside a good answer."""
    if match.terms or "graph" in parts or parts.get("date", 0) > 3:
        return False
    if match.passage.thread_id:  # a turn can answer in words of its own
        return "reply" not in parts and "window" not in parts and (match.meaning or 0) <= UNRELATED
    return (match.meaning or 0) <= UNRELATED
