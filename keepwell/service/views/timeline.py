"""How facts changed."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from keepwell.domain import Memory
from keepwell.service.paging import SIZE, Paged, paged, position
from keepwell.service.views.memories import memories_among
from keepwell.service.views.viewer import Viewer


@dataclass(frozen=True, slots=True)
class Change:
    what: Literal["superseded", "retired", "reworded"]
    at: datetime
    memory: Memory
    before: str
    after: str | None = None
    successor: str | None = None


def changes(viewer: Viewer, project: str | None, cursor: str | None) -> Paged[Change]:
    """Latest first, starting with those that are still to come."""
    access, after = viewer.within(viewer.project(project)), position(cursor)
    with viewer.service.read(access) as store:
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
    viewer.service.audit_read(access, dict.fromkeys(shown))
    return page


def _place(change: Change) -> tuple[datetime, str]:
    return change.at, change.memory.id
