"""What was added, changed and restored, by when that was done; and what is coming up."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from keepwell.domain import Filter, Memory, Period
from keepwell.language.events import occasion
from keepwell.service.paging import SIZE, Paged, paged, position
from keepwell.service.search.browsing import during
from keepwell.service.views.memories import SHOWN, memories_among
from keepwell.service.views.viewer import Viewer
from keepwell.storage.stores.overview import Transition

AHEAD = timedelta(days=365)


@dataclass(frozen=True, slots=True)
class Change:
    what: Literal["added", "reworded", "superseded", "retired", "restored"]
    at: datetime
    memory: Memory
    before: str = ""
    after: str = ""
    successor: str | None = None
    ends: datetime | None = None
    """When the memory stopped, or stops, being true. That may be far from `at`."""


def changes(
    viewer: Viewer, project: str | None, cursor: str | None, *, additions: bool
) -> Paged[Change]:
    """Latest first."""
    access, after = viewer.within(viewer.project(project)), position(cursor)
    with viewer.service.read(access) as store:
        added = store.items.newest(Filter(statuses=SHOWN), SIZE + 1, after) if additions else []
        turns = store.overview.transitions(SIZE + 1, after)
        edits = store.overview.rewordings(SIZE + 1, after)
        ids = [id for one in turns for id in (one.memory_id, one.successor) if id]
        items = store.items.get([*added, *ids, *(edit.memory_id for edit in edits)]).values()
        known = {memory.id: memory for memory in memories_among(items)}
        wordings = store.erasure.earlier_wordings(added)
    found = [
        *_transitions(turns, known),
        *(Change("reworded", e.at, known[e.memory_id], e.before, e.after) for e in edits),
        *(
            Change("added", new.recorded_at, new, after=wordings[new.id].get(0, new.content))
            for new in map(known.__getitem__, added)
        ),
    ]
    found.sort(key=_place, reverse=True)
    page = paged(found, _place)
    # The next page starts past the last place, so all that shares it belongs on this one.
    entries = [one for one in found if _place(one) >= _place(page.entries[-1])]
    told = {(one.at, one.successor) for one in entries}
    entries = [one for one in entries if one.what != "added" or _place(one) not in told]
    shown = (id for one in entries for id in (one.memory.id, one.successor) if id)
    viewer.service.audit_read(access, dict.fromkeys(shown))
    return Paged(entries, page.cursor)


def coming_up(viewer: Viewer, project: str | None) -> list[tuple[datetime, Memory]]:
    """The next year's events and scheduled changes, soonest first."""
    service, access = viewer.service, viewer.within(viewer.project(project))
    today = service.local_now().replace(hour=0, minute=0, second=0, microsecond=0)
    with service.read(access) as store:
        found = memories_among(during(store, Period(today, today + AHEAD), Filter(), ahead=True))
    service.audit_read(access, [memory.id for memory in found])
    return [(when.start if (when := occasion(m, today)) else m.valid_from, m) for m in found]


def _transitions(turns: Sequence[Transition], known: Mapping[str, Memory]) -> Iterator[Change]:
    for at, id, ends, successor in turns:
        memory, new = known[id], known.get(successor or "")
        if ends is None:
            yield Change("restored", at, memory, after=memory.content)
        elif new:
            yield Change("superseded", at, memory, memory.content, new.content, new.id, ends)
        else:
            yield Change("retired", at, memory, memory.content, ends=ends)


def _place(change: Change) -> tuple[datetime, str]:
    return change.at, change.memory.id
