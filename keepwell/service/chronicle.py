"""Looking back: how facts changed, what was said in threads, and who did what."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, get_args

from keepwell.domain import Action, AuditEntry, Item, Memory, NotFound, Thread, Turn
from keepwell.service.arguments import Arguments, Name
from keepwell.service.browse import memories_among
from keepwell.service.caller import owner_access
from keepwell.service.paging import SIZE, Paged, number, paged, position
from keepwell.service.vantage import Vantage

QUOTED_IN_AN_ENTRY = 3
ACTIONS: tuple[Action, ...] = get_args(Action)


@dataclass(frozen=True, slots=True)
class Change:
    what: Literal["superseded", "retired", "reworded"]
    at: datetime
    memory: Memory
    before: str
    after: str | None = None
    successor: str | None = None


@dataclass(frozen=True, slots=True)
class Conversation:
    thread: Thread
    size: int
    turns: Sequence[Turn]
    """In the order in which they were said."""
    earlier: int | None
    """The position before which the previous page ends."""


class Trail(Arguments):
    action: Action | Literal["changes", "all"] = "changes"
    id: Name | None = None
    cursor: Name | None = None


@dataclass(frozen=True, slots=True)
class AuditPage:
    entries: Sequence[AuditEntry]
    cursor: str | None
    items: Mapping[str, Item]
    """The first few that each entry names, where they still exist."""
    threads: Mapping[str, str]
    """Likewise, by name."""
    held: Collection[str]


def changes(vantage: Vantage, project: str | None, cursor: str | None) -> Paged[Change]:
    """Latest first, starting with those that are still to come."""
    access, after = vantage.within(vantage.project(project)), position(cursor)
    with vantage.service.read(access) as store:
        ended = memories_among(store.items.get(store.overview.ended(SIZE + 1, after)).values())
        edits = store.overview.rewordings(SIZE + 1, after)
        others = [*(m.superseded_by or "" for m in ended), *(edit.memory_id for edit in edits)]
        known = {memory.id: memory for memory in memories_among(store.items.get(others).values())}
    found = [Change("reworded", e.at, known[e.memory_id], e.before, e.after) for e in edits]
    for memory in ended:
        at, successor = memory.valid_to or memory.updated_at, known.get(memory.superseded_by or "")
        found.append(
            Change("superseded", at, memory, memory.content, successor.content, successor.id)
            if successor
            else Change("retired", at, memory, memory.content)
        )
    page = paged(sorted(found, key=_place, reverse=True), _place)
    shown = (id for one in page.entries for id in (one.memory.id, one.successor) if id)
    vantage.service.audit_read(access, dict.fromkeys(shown))
    return page


def threads(vantage: Vantage, project: str | None, cursor: str | None) -> Paged[tuple[Thread, int]]:
    """Each with its number of turns."""
    access = vantage.within(vantage.project(project))
    with vantage.service.read(access) as store:
        found = store.overview.threads(SIZE + 1, position(cursor))
    page = paged(found, lambda entry: (entry[0].updated_at, entry[0].id))
    vantage.service.audit_read(access, [thread.id for thread, _ in page.entries])
    return page


def conversation(vantage: Vantage, id: str, before: str | None) -> Conversation:
    with vantage.service.read(vantage.everything) as store:
        thread = next((one for one in store.threads.named(id) if one.id == id), None)
        if thread is None:
            raise NotFound("that thread doesn't exist; it may have been forgotten")
        latest = store.threads.tail(thread, SIZE + 1, number(before) if before else None)
        size = store.threads.size(thread)
    turns = latest[:SIZE][::-1]
    vantage.service.audit_read(vantage.everything, [turn.id for turn in turns])
    return Conversation(thread, size, turns, turns[0].position if len(latest) > SIZE else None)


def trail(vantage: Vantage, request: Trail) -> AuditPage:
    service, action, after = vantage.service, request.action, position(request.cursor)
    owner_access(service, vantage.caller)  # the log spans every project, so a limited token can't
    actions = [one for one in ACTIONS if action in (one, "all")]
    if action == "changes":
        actions = [one for one in ACTIONS if one != "read"]
    service.flush_reads()
    with service.read(vantage.everything) as store:
        start = (after[0], number(after[1])) if after else None
        found = store.overview.audit(SIZE + 1, start, actions, request.id)
        page = paged(found, lambda row: (row[1].at, row[0]))
        entries = [entry for _, entry in page.entries]
        ids = {id for entry in entries for id in entry.ids[:QUOTED_IN_AN_ENTRY]}
        items, names = store.items.get(ids), store.overview.thread_names(ids)
    shown = {id: one for id, one in items.items() if not one.held}
    return AuditPage(entries, page.cursor, shown, names, items.keys() - shown.keys())


def _place(change: Change) -> tuple[datetime, str]:
    return change.at, change.memory.id
