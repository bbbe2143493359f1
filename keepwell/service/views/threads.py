"""Recorded conversations, a page at a time."""

from collections.abc import Sequence
from dataclasses import dataclass

from keepwell.domain import NotFound, Thread, Turn
from keepwell.service.paging import SIZE, Paged, number, paged, position
from keepwell.service.views.viewer import Viewer


@dataclass(frozen=True, slots=True)
class Conversation:
    thread: Thread
    size: int
    turns: Sequence[Turn]
    """In the order in which they were said."""
    earlier: int | None
    """The position before which the previous page ends."""


def thread_page(
    viewer: Viewer, project: str | None, cursor: str | None
) -> Paged[tuple[Thread, int]]:
    """Each with its number of turns."""
    access = viewer.within(viewer.project(project))
    with viewer.service.read(access) as store:
        found = store.overview.threads(SIZE + 1, position(cursor))
    page = paged(found, lambda entry: (entry[0].updated_at, entry[0].id))
    viewer.service.audit_read(access, [thread.id for thread, _ in page.entries])
    return page


def conversation(viewer: Viewer, id: str, before: str | None) -> Conversation:
    with viewer.service.read(viewer.everything) as store:
        thread = next((one for one in store.threads.named(id) if one.id == id), None)
        if thread is None:
            raise NotFound("that thread doesn't exist; it may have been forgotten")
        latest = store.threads.tail(thread, SIZE + 1, number(before) if before else None)
        size = store.threads.size(thread)
    turns = latest[:SIZE][::-1]
    viewer.service.audit_read(viewer.everything, [turn.id for turn in turns])
    return Conversation(thread, size, turns, turns[0].position if len(latest) > SIZE else None)
