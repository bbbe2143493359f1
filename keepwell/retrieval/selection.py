"""From scores to the results that are shown, in their order."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from keepwell.domain import Candidate, Item, Memory, Turn
from keepwell.language.duplicates import gist
from keepwell.retrieval.fusion import Parts
from keepwell.retrieval.matching import Match
from keepwell.text.signs import signs

# Shares of an item's relevance, so that neither can lift an irrelevant one.
RECENCY, IMPORTANCE = 0.04, 0.1
NEWS_HALF_LIFE_DAYS = 180


@dataclass(frozen=True, slots=True)
class Hit:
    item: Item
    passage: Candidate
    score: float
    parts: Parts


def scored(item: Item, match: Match, parts: Parts, strength: float, now: datetime) -> Hit:
    """Adds recency and importance. `strength` is how far a memory is from fading."""
    relevance = max(sum(parts.values()), 0)
    age = max((now - item.valid_from).total_seconds() / 86_400, 0)
    fresh = 0.5 ** (age / NEWS_HALF_LIFE_DAYS)
    if isinstance(item, Memory):
        fresh = (fresh + strength) / 2
        parts["importance"] = relevance * IMPORTANCE * (item.importance - 0.5)
    parts["recency"] = relevance * RECENCY * fresh
    return Hit(item, match.passage, sum(parts.values()), parts)


def distinct(
    hits: list[Hit], matches: Mapping[str, Match], sources: Mapping[str, Sequence[str]]
) -> list[Hit]:
    """Drops what repeats another hit: a copy, or the turn that a memory was drawn from."""
    memories = [hit.item.id for hit in hits if isinstance(hit.item, Memory)]
    told = {
        turn
        for memory, turns in sources.items()
        for turn in turns
        # The turn may say more than the memory, and that may be what was asked for.
        if turn in matches and matches[turn].terms.keys() <= matches[memory].terms.keys()
    }
    gists = {hit.item.id: (gist(hit.passage.terms), signs(hit.passage.text)) for hit in hits}
    stated = {gists[id] for id in memories}
    kept: dict[object, Hit] = {}
    for hit in hits:
        item = hit.item
        if isinstance(item, Turn) and (item.id in told or gists[item.id] in stated):
            continue
        event = isinstance(item, Turn) or item.kind == "episode"
        who = item.speaker if isinstance(item, Turn) else (item.key, item.tags)
        when = item.valid_from.date() if event else None
        kept.setdefault((gists[item.id], who, when, hit.passage.length // 400), hit)
    return list(kept.values())


def best_first(scores: Mapping[str, Parts]) -> list[str]:
    return sorted(scores, key=lambda id: -sum(scores[id].values()))


def lift_memories(
    scores: dict[str, Parts], matches: Mapping[str, Match], on_topic: Collection[str]
) -> None:
    """Puts the k-th memory no lower than just after the k-th turn.

    Turns that are worded like the question would otherwise bury the memory that answers it.
    """
    ranked = best_first(scores)
    turns = [id for id in ranked if matches[id].passage.thread_id]
    memories = [id for id in ranked if id in on_topic and not matches[id].passage.thread_id]
    for memory, turn in zip(memories, turns, strict=False):
        if (gap := sum(scores[turn].values()) - sum(scores[memory].values()) - 0.001) > 0:
            scores[memory]["lift"] = gap


def with_other_sides(
    leading: Sequence[Hit], rivals: Mapping[str, Sequence[Hit]], overriders: Mapping[str, Hit]
) -> list[Hit]:
    """A hit that is overridden follows what overrides it. One in doubt has a rival after it."""
    ordered: dict[str, Hit] = {}
    for rank, hit in enumerate(leading):
        if overrider := overriders.get(hit.item.id):
            ordered.setdefault(overrider.item.id, replace(overrider, score=hit.score))
        ordered.setdefault(hit.item.id, hit)
        for rival in rivals[hit.item.id][:1] if rank < 3 else ():
            ordered.setdefault(rival.item.id, rival)
    return list(ordered.values())
