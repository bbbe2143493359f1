"""Where a memory goes among those that it may repeat, supersede or contradict.

Every writer of memories plans here, and a preview is a plan that isn't applied.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Literal

from keepwell.domain import MAX_TAGS, Kind, Memory
from keepwell.language.dates import find_dates
from keepwell.language.duplicates import restates
from keepwell.language.judge import Statement, Verdict
from keepwell.policies import timeline

MAX_CONFLICTS = 3
SAME_OCCASION = timedelta(hours=18)
SURE = 0.75
"""An extracted memory of less confidence is a guess."""

Outcome = Literal["stored", "reinforced", "held"]
Pair = tuple[Statement, Statement]
"""The later statement, then the earlier."""
Verdicts = Mapping[Pair, Verdict]


@dataclass(frozen=True, slots=True)
class Neighbour:
    memory: Memory
    cosine: float | None


@dataclass(frozen=True, slots=True)
class Related:
    """All that a plan reads of the store."""

    twins: Sequence[Memory] = ()
    same_key: Sequence[Memory] = ()
    near: Sequence[Neighbour] = ()
    """Closest first."""
    replaced: Sequence[Memory] = ()
    """Those that the caller says are outdated."""
    heirs: Sequence[Memory] = ()
    """What has taken the place of some of those already, which the caller can't have known."""


@dataclass(frozen=True, slots=True)
class Intent:
    """What the caller said outright, as against what was worked out."""

    exact_start: bool = True
    may_retire: bool = True
    """Whether wording alone may end another memory."""
    kind: Kind | None = None
    importance: float | None = None


@dataclass(frozen=True, slots=True)
class Placement:
    memory: Memory
    outcome: Outcome = "stored"
    closed: Sequence[Memory] = ()
    conflicts: Sequence[Memory] = ()
    duplicates: Sequence[Memory] = ()
    judged: bool = True
    """False if some neighbour still lacks a verdict."""


def plan_new(
    memory: Memory, related: Related, verdicts: Verdicts, intent: Intent, now: datetime
) -> Placement:
    """Stores the memory, or reinforces the one that it repeats."""
    memory = _stamped(memory, related, intent, now)
    if twin := next((twin for twin in related.twins if _repeats(memory, twin)), None):
        return _reinforced(twin, memory, related.replaced, intent)
    if memory.held:
        return Placement(memory, "held")
    # The same wording under a key takes over from the copy that had none.
    keyless = [twin for twin in related.twins if memory.key and not (twin.key or twin.held)]
    related = replace(related, replaced=[*related.replaced, *keyless])
    return plan_place(memory, related, verdicts, intent, now)


def plan_place(
    memory: Memory, related: Related, verdicts: Verdicts, intent: Intent, now: datetime
) -> Placement:
    """Fits a memory among its rivals, and notes those that only might be rivals."""
    judged = {one: _verdict(memory, one.memory, verdicts, intent) for one in related.near}
    rivals = [one.memory for one, verdict in judged.items() if verdict == "supersedes"]
    rivals += [other for other in related.same_key if other.id != memory.id]
    corrected = [r for r in rivals if not intent.exact_start and timeline.corrects(memory, r)]
    arranged = timeline.place(memory, rivals, [*related.replaced, *corrected])

    closed = {other.id for other in arranged.closed}
    over = arranged.memory.valid_to and arranged.memory.valid_to <= now
    current = [
        (one, verdict)
        for one, verdict in judged.items()
        if not over and one.memory.id not in closed and one.memory.status in ("active", "scheduled")
    ]
    doubted = [heir for heir in related.heirs if not over and heir.id not in closed]
    doubted += [one.memory for one, verdict in current if verdict == "conflicts"]
    conflicts = list({other.id: other for other in doubted}.values())
    duplicates = [
        one.memory
        for one, verdict in current
        if (verdict == "repeats" and memory.kind != "episode")
        or (verdict != "conflicts" and restates(memory.spelt_out, one.memory.spelt_out, one.cosine))
    ]
    return Placement(
        arranged.memory,
        closed=arranged.closed,
        conflicts=conflicts[:MAX_CONFLICTS],
        duplicates=duplicates[:1],
        judged=None not in judged.values(),
    )


def pairs_to_judge(memory: Memory, near: Iterable[Neighbour]) -> dict[Pair, float | None]:
    """Each with its cosine."""
    return {pair(*_in_order(memory, one.memory)): one.cosine for one in near}


def pair(later: Memory, earlier: Memory) -> Pair:
    return _statement(later), _statement(earlier)


def refreshed(memory: Memory, now: datetime) -> Memory:
    """At full strength again."""
    return replace(memory, confirmed_at=max(now, memory.confirmed_at))


def confirmed(memory: Memory, now: datetime) -> Memory:
    return replace(refreshed(memory, now), confirmations=memory.confirmations + 1)


def _verdict(memory: Memory, other: Memory, verdicts: Verdicts, intent: Intent) -> Verdict | None:
    later, earlier = _in_order(memory, other)
    verdict = verdicts.get(pair(later, earlier))
    if verdict and later.paths and earlier.paths and {*later.paths}.isdisjoint(earlier.paths):
        return "compatible"
    if verdict == "conflicts" and _were_two_occasions(later, earlier):
        return "compatible"
    protected = earlier.pinned or (_is_guess(later) and not _is_guess(earlier))
    protected |= {*later.paths} != {*earlier.paths}  # one may be an exception to the other
    if verdict == "supersedes" and (protected or not intent.may_retire):
        return "compatible" if other.valid_to and not intent.may_retire else "conflicts"
    return verdict


def _were_two_occasions(*memories: Memory) -> bool:
    """Only a plan can be moved. What was over when it was told stays true."""
    return len({memory.happens_at for memory in memories}) > 1 and all(
        m.kind == "episode" and m.happens_until and m.happens_until <= m.stated_at for m in memories
    )


def _in_order(memory: Memory, other: Memory) -> tuple[Memory, Memory]:
    is_news = other.valid_from <= memory.valid_from or timeline.corrects(memory, other)
    return (memory, other) if is_news else (other, memory)


def _statement(memory: Memory) -> Statement:
    return Statement(memory.content, memory.kind, memory.source, memory.labels)


def _is_guess(memory: Memory) -> bool:
    """Extracted from anything but the user's own plain words."""
    return memory.confidence is not None and (memory.source != "user" or memory.confidence < SURE)


def _stamped(memory: Memory, related: Related, intent: Intent, now: datetime) -> Memory:
    """Dates a draft by its commit, and after its rivals even if the clock has jumped back."""
    rivals = [*related.same_key, *(one.memory for one in related.near)]
    now = max([now, *(rival.updated_at for rival in rivals)])
    stated_at = now if memory.stated_at == memory.recorded_at else memory.stated_at
    start = stated_at if memory.undated and not intent.exact_start else memory.valid_from
    return replace(
        memory,
        valid_from=start,
        stated_at=stated_at,
        recorded_at=now,
        updated_at=now,
        confirmed_at=max(now, start),
    )


def _repeats(memory: Memory, twin: Memory) -> bool:
    if twin.held:
        return bool(memory.held)
    if memory.key not in (None, twin.key):
        return False
    timeless = memory.valid_from == memory.recorded_at
    if twin.valid_from == memory.valid_from and not timeless:
        return twin.valid_to != twin.valid_from
    another_day = abs(memory.valid_from - twin.valid_from) > SAME_OCCASION
    if memory.kind == "episode" and (not timeless or (another_day and not _names_a_date(memory))):
        return False  # the same thing can happen on two days
    return timeline.holds(twin, memory.valid_from) or (
        memory.undated and twin.status == "active" and twin.valid_to is None
    )


def _names_a_date(memory: Memory) -> bool:
    return bool(find_dates(memory.content, memory.stated_at))


def _reinforced(
    twin: Memory, repeat: Memory, replaced: Sequence[Memory], intent: Intent
) -> Placement:
    if repeat.held:
        return Placement(twin, "held" if twin.held else "reinforced")
    memory = replace(
        confirmed(twin, repeat.recorded_at),
        source="user" if repeat.source == "user" else twin.source,
        tags=tuple(dict.fromkeys(twin.tags + repeat.tags))[:MAX_TAGS],
        paths=twin.paths and tuple(dict.fromkeys(twin.paths + repeat.paths))[:MAX_TAGS],
        expires_at=repeat.expires_at or twin.expires_at,
        pinned=repeat.pinned or twin.pinned,
    )
    if repeat.constraint is not None:
        memory = replace(memory, constraint=repeat.constraint, labels=repeat.labels)
    if repeat.confidence is None:
        importance = twin.importance if intent.importance is None else intent.importance
        kind = intent.kind or twin.kind
        memory = replace(memory, confidence=None, kind=kind, importance=importance)
    others = [old for old in replaced if old.id != twin.id]
    closed = timeline.place(replace(memory, valid_from=repeat.valid_from), [], others).closed
    return Placement(memory, "reinforced", closed)
