"""Answering a question that names no subject, such as "what happened on Tuesday?"."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import zip_longest

from keepwell.domain import Filter, Item, Memory, Period
from keepwell.language.classifier import topic_of
from keepwell.language.events import LONGEST_EVENT, occasion
from keepwell.language.outputs import PROJECT_TOPICS
from keepwell.language.questions import Intent
from keepwell.storage.database import Store

SCANNED = 500
AHEAD = timedelta(days=60)
_INSTANT = timedelta(milliseconds=1)


def browse(
    store: Store, intent: Intent, periods: Sequence[Period], filter: Filter
) -> list[Item] | None:
    """None if the question is for a search after all."""
    if intent in ("time", "upcoming") and periods:
        return [item for period in periods for item in during(store, period, filter)]
    if "memory" not in filter.types or intent in ("plain", "request", "past", "time"):
        return None
    memories = replace(filter, types=("memory",))
    if intent == "upcoming":
        return during(store, Period(store.now, store.now + AHEAD), memories, ahead=True)
    if not filter.kinds and intent in ("rules", "preferences"):
        memories = replace(memories, kinds=("procedure" if intent == "rules" else "preference",))
    found = [one for one in store.items.page(memories, SCANNED) if isinstance(one, Memory)]
    if intent == "decisions":
        lasting = [memory for memory in found if memory.kind not in ("state", "identity")]
        found = [
            m for m in lasting if topic_of(m.labels) in PROJECT_TOPICS and m.kind != "episode"
        ] or lasting
    return _by_topic(found) or None


def during(store: Store, period: Period, filter: Filter, *, ahead: bool = False) -> list[Item]:
    """What happens then, and what began or was said then and names no date. Earliest first.

    With `ahead`, only events and what is scheduled.
    """
    found: dict[Item, datetime] = {}
    if "memory" in filter.types:
        events = replace(filter, types=("memory",), statuses=("active", "scheduled", "archived"))
        for memory in store.items.happening(events, period, SCANNED):
            when = occasion(memory, period.start)
            vague = when and when.end - when.start > (
                LONGEST_EVENT if ahead else 2 * (period.end - period.start)
            )
            if when and when.start < period.end and not vague:
                found[memory] = when.start
    begun = replace(
        filter,
        statuses=("scheduled",)
        if ahead
        else ("active", "scheduled", "archived", "superseded", "expired"),
        since=max(period.start, filter.since or period.start),
        until=min(period.end - _INSTANT, filter.until or period.end),
    )
    for item in store.items.page(begun, SCANNED):
        if not (isinstance(item, Memory) and item.happens_at):
            found[item] = item.valid_from
    return sorted(
        found,
        key=lambda item: (not isinstance(item, Memory), found[item], getattr(item, "position", 0)),
    )


def _by_topic(memories: Iterable[Memory]) -> list[Item]:
    """The best of each topic, then the second best of each, and so on."""
    topics = defaultdict(list)
    for memory in sorted(memories, key=_weight, reverse=True):
        topics[topic_of(memory.labels)].append(memory)
    return [memory for row in zip_longest(*topics.values()) for memory in row if memory]


def _weight(memory: Memory) -> tuple[bool, float, bool, bool]:
    vital = memory.pinned or memory.is_constraint
    return (
        vital,
        memory.importance,
        memory.kind == "identity",
        memory.kind not in ("episode", "state"),
    )
