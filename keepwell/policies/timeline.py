"""When each of several rival memories holds. Rivals can't be true at the same time."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from keepwell.domain import Memory

# People mention a change some time after it happened, and an undated memory may be older news
# than it seems. "I moved last month" therefore corrects an undated "I live in ..." of last week.
REPORTING_DELAY = timedelta(days=92)


@dataclass(frozen=True, slots=True)
class Arrangement:
    memory: Memory
    closed: tuple[Memory, ...]
    """Rivals that it cuts short."""


def place(memory: Memory, rivals: Iterable[Memory], replaced: Iterable[Memory] = ()) -> Arrangement:
    """Fits a memory among its rivals: whichever starts later takes over from then on.

    `replaced` memories give way even if they start later.
    """
    giving_way = {other.id: other for other in replaced}
    for rival in rivals:
        if rival.id in giving_way or not _overlap(memory, rival):
            continue
        if rival.valid_from <= memory.valid_from:
            giving_way[rival.id] = rival
        else:
            memory = close(memory, rival.valid_from, rival.id)
    closed = tuple(
        close(other, memory.valid_from, memory.id)
        for other in giving_way.values()
        if other.valid_to is None or other.valid_to > max(memory.valid_from, other.valid_from)
    )
    return Arrangement(memory, closed)


def corrects(memory: Memory, rival: Memory) -> bool:
    """Whether news of a recent change outranks a rival that is dated only by being said."""
    delay = rival.valid_from - memory.valid_from
    return (
        rival.undated
        and rival.stated_at <= memory.stated_at
        and timedelta() < delay <= REPORTING_DELAY
    )


def reopen(memory: Memory, same_key: Iterable[Memory], now: datetime) -> Arrangement:
    """Undoes a supersession: the memory never stopped holding, and its key had no other value.

    A value that is still to come keeps its place, unless it is what closed this memory.
    """
    reopened = replace(memory, valid_to=None, superseded_by=None)
    others = [other for other in same_key if other.id != memory.id]
    undone = [o for o in others if o.valid_from <= now or o.id == memory.superseded_by]
    return place(reopened, others, [other for other in undone if _overlap(reopened, other)])


def close(memory: Memory, at: datetime, successor: str | None) -> Memory:
    """A memory closed before it began never held at all."""
    return replace(memory, valid_to=max(at, memory.valid_from), superseded_by=successor)


def cancel(plan: Memory, predecessor: Memory) -> Memory:
    """The predecessor of a change that was called off before it began."""
    return replace(predecessor, valid_to=plan.valid_to, superseded_by=plan.superseded_by)


def holds(memory: Memory, at: datetime) -> bool:
    ends = [end for end in (memory.valid_to, memory.expires_at) if end]
    return memory.valid_from <= at and all(at < end for end in ends)


def _overlap(one: Memory, other: Memory) -> bool:
    start = max(one.valid_from, other.valid_from)
    return all(memory.valid_to is None or start < memory.valid_to for memory in (one, other))
