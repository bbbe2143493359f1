"""From scores to the results that are shown, in their order."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from keepwell.domain import Candidate, Item, Memory, Turn
from keepwell.language.classifier import OF_OTHERS
from keepwell.language.duplicates import gist
from keepwell.language.events import occasion
from keepwell.retrieval.fusion import Parts
from keepwell.retrieval.matching import Match
from keepwell.retrieval.query import Reading
from keepwell.text.signs import signs

# Shares of an item's relevance, so that neither can lift an irrelevant one.
RECENCY, IMPORTANCE = 0.04, 0.1
NEWS_HALF_LIFE_DAYS = 180
FORMER, NAMED, COMING, PASSED = 0.35, 0.5, 0.1, -0.15
ANOTHERS = -0.3
RIVAL_TURNS, RIVAL_SHARE = 8, 0.7
WHOLE_UP_TO = 700
"""Characters. Of a longer text, only the passage that matched is shown."""


@dataclass(frozen=True, slots=True)
class Hit:
    item: Item
    passage: Candidate
    score: float
    parts: Parts


def shown_part(hit: Hit) -> str:
    content = hit.item.content
    return (
        content
        if len(content) <= WHOLE_UP_TO
        else content[hit.passage.start : hit.passage.end].strip()
    )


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


def for_whom(hit: Hit, reading: Reading) -> Hit:
    """Asked "where do I live?", other people's homes go after one's own."""
    if not (reading.of_self and isinstance(hit.item, Memory) and OF_OTHERS in hit.item.labels):
        return hit
    loss = ANOTHERS * max(hit.score, 0)
    return replace(hit, score=hit.score + loss, parts=hit.parts | {"whose": loss})


def in_time(hit: Hit, reading: Reading, now: datetime, *, past: bool) -> Hit:
    """What is to come goes before what is over, unless the query looks back."""
    item, share = hit.item, 0.0
    when = occasion(item, now) if isinstance(item, Memory) else None
    if past:
        share = FORMER if item.status in ("superseded", "expired") else 0
    elif when and reading.periods:
        share = NAMED * any(p.start < when.end and when.start < p.end for p in reading.periods)
    elif when and not reading.looks_back:
        share = COMING if when.end > now else PASSED
    gain = share * max(hit.score, 0)
    return replace(hit, score=hit.score + gain, parts=hit.parts | {"time": gain})


def newer_first(hits: list[Hit], matches: Mapping[str, Match]) -> list[Hit]:
    """Of the best turns that match the query alike, the newest leads, in case they disagree."""
    if not hits or not isinstance(best := hits[0].item, Turn):
        return hits
    terms = matches[best.id].terms.keys()
    rivals = [
        hit
        for hit in hits[:RIVAL_TURNS]
        if isinstance(turn := hit.item, Turn)
        and (turn.role, turn.speaker) == (best.role, best.speaker)
        and hit.score >= RIVAL_SHARE * hits[0].score
        and 2 * len(terms & matches[turn.id].terms.keys()) >= max(len(terms), 1)
    ]
    newest = max(rivals, key=lambda hit: hit.item.valid_from.date(), default=hits[0])
    return [replace(newest, score=hits[0].score), *(hit for hit in hits if hit is not newest)]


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
    """A hit that is overridden follows what overrides it. A rival that wasn't found comes last."""
    ordered: dict[str, Hit] = {}
    for hit in leading:
        if overrider := overriders.get(hit.item.id):
            ordered.setdefault(overrider.item.id, replace(overrider, score=hit.score))
        ordered.setdefault(hit.item.id, hit)
    for rival in (rival for hit in leading[:3] for rival in rivals[hit.item.id][:1]):
        ordered.setdefault(rival.item.id, rival)
    return list(ordered.values())
