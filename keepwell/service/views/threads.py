"""Recorded conversations, a page at a time, and their summaries."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from keepwell.domain import InvalidInput, Item, NotFound, Outdated, Refused, Thread
from keepwell.service.coding.records import ConversationRecord, record_of
from keepwell.service.forgetting.eraser import Eraser
from keepwell.service.forgetting.marks import Scrubber
from keepwell.service.forgetting.reply import Forgotten
from keepwell.service.paging import SIZE, Paged, number, paged, position
from keepwell.service.tools.record import Record
from keepwell.service.views.viewer import Viewer
from keepwell.service.write.pause import only_removes, require_capture
from keepwell.service.write.screening import Screen
from keepwell.storage.database import Store


@dataclass(frozen=True, slots=True)
class Conversation:
    record: ConversationRecord
    size: int
    turns: Sequence[Item]
    """In the order in which they were said."""
    earlier: int | None
    """Like `later` and `last`, the position at which that page starts."""
    later: int | None
    last: int | None


def thread_page(
    viewer: Viewer, project: str | None, cursor: str | None
) -> Paged[tuple[ConversationRecord, int]]:
    """Each with its number of turns."""
    access = viewer.within(viewer.project(project))
    with viewer.service.read(access) as store:
        found = store.overview.threads(SIZE + 1, position(cursor))
        page = paged(found, lambda entry: (entry[0].updated_at, entry[0].id))
        entries = [(record_of(store, thread), turns) for thread, turns in page.entries]
    viewer.service.audit_read(access, [thread.id for thread, _ in page.entries])
    return Paged(entries, page.cursor)


def conversation(viewer: Viewer, id: str, start: str | None) -> Conversation:
    """From the turn at `start` on, or the last page if no turn is left there."""
    with viewer.service.read(viewer.everything) as store:
        thread, turns = _thread(store, id), store.overview.turns
        ending = turns(thread, SIZE, backwards=True)
        ahead = turns(thread, SIZE + 1, number(start or "0")) or dict(reversed(ending.items()))
        shown, later = list(ahead)[:SIZE], next(iter(list(ahead)[SIZE:]), None)
        behind = turns(thread, SIZE, shown[0] - 1, backwards=True) if shown else {}
        found = Conversation(
            record_of(store, thread),
            store.threads.size(thread),
            list(store.items.get(ahead[place] for place in shown).values()),
            earlier=min(behind, default=None),
            later=later,
            last=later and min(ending),
        )
    viewer.service.audit_read(viewer.everything, [id, *(turn.id for turn in found.turns)])
    return found


def write_summary(viewer: Viewer, thread: Thread, text: str) -> list[str]:
    """No text removes it. The old one has no history, and is cleared from the store's files.

    Returns what was redacted. Raises `Outdated` if the summary has changed since it was read.
    """
    viewer.require_writer()
    service, access = viewer.service, viewer.home_of(thread.scope)
    screen = Screen(service.settings, "assistant", thread.scope.kind)
    if text := text.strip():
        text = screen.content(Record.parse({"thread": thread.id, "summary": text}).summary or text)
        if not text.strip():
            raise InvalidInput("the summary is private from end to end, so it is unchanged")
    if screen.held:
        raise Refused(f"the summary is unchanged, since it would be held ({screen.held})")
    with service.write(access) as store:
        now = _thread(store, thread.id)
        if now.summary != thread.summary:
            raise Outdated("the summary changed while you were saving; save again")
        if not only_removes(now.summary or "", text):
            require_capture(store)
        summary = Scrubber(store, now.scope)(text, store.now) or None
        covered = (now.summarised or now.last_position) if summary else 0
        store.threads.save(replace(now, summary=summary, summarised=covered))
        store.controls.audit("update", [now.id])
        store.erasure.note()
    Eraser(service, access).finished(Forgotten())
    return screen.redacted


def _thread(store: Store, id: str) -> Thread:
    for thread in store.threads.named(id):
        if thread.id == id:
            return thread
    raise NotFound("that thread doesn't exist; it may have been forgotten")
