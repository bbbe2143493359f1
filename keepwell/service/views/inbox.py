"""What waits for the person's judgement, in all their projects."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from keepwell.domain import Filter, Item, LinkKind, Memory
from keepwell.service.admin.held import to_replace
from keepwell.service.caller import owner_access
from keepwell.service.coding.files import outdated_memories
from keepwell.service.projects.working_tree import Departure
from keepwell.service.views.memories import in_checkout, memories_among
from keepwell.service.views.viewer import Viewer
from keepwell.storage.database import Store

SHOWN = 20
RECENT = timedelta(days=30)
MOST_COUNTED = 100
CACHED = 256
_HELD = Filter(types=("memory", "turn"), statuses=("held",))


@dataclass(frozen=True, slots=True)
class InboxPair:
    older: Item
    newer: Item


@dataclass(frozen=True, slots=True)
class Inbox:
    held: Sequence[Item]
    """Always empty for a token that is limited to some projects."""
    replacing: Mapping[str, Sequence[Memory]]
    """By the id of what is held, what its release would supersede."""
    files_gone: Sequence[tuple[Memory, Sequence[Departure]]]
    conflicts: Sequence[InboxPair]
    duplicates: Sequence[InboxPair]
    stale: Sequence[Memory]
    superseded: Sequence[InboxPair]


@dataclass(frozen=True, slots=True)
class Standing:
    waiting: int
    """Held items and open conflicts, counted up to a limit."""
    paused_since: datetime | None


def inbox(viewer: Viewer) -> Inbox:
    """The first few of each sort."""
    service = viewer.service
    held = _held(viewer, SHOWN)
    files_gone, superseded = _files_gone(viewer), _superseded(viewer)
    with service.read(viewer.everything) as store:
        stale = store.overview.stale(service.settings.decay.stale_share, SHOWN)
        found = Inbox(
            held=held,
            replacing={item.id: to_replace(store, item) for item in held},
            files_gone=files_gone,
            conflicts=_pairs(store, "conflict"),
            duplicates=_pairs(store, "duplicate"),
            stale=memories_among(store.items.get(stale).values()),
            superseded=superseded,
        )
    pairs = (*found.conflicts, *found.duplicates, *found.superseded)
    shown = [*held, *found.stale, *(item for pair in pairs for item in (pair.older, pair.newer))]
    shown += [*(m for m, _ in files_gone), *(m for ms in found.replacing.values() for m in ms)]
    service.audit_read(viewer.everything, dict.fromkeys(item.id for item in shown))
    return found


class InboxCounts:
    """Every page shows the inbox's size, so it is counted again only after a write."""

    def __init__(self) -> None:
        self._counts: dict[object, tuple[object, int]] = {}

    def standing(self, viewer: Viewer) -> Standing:
        key = (viewer.everything, viewer.projects)
        with viewer.service.read(viewer.everything) as store:
            # The date, because a conflict also ends when one side of it expires or fades.
            version = (store.version, store.now.date())
            paused_since = store.controls.paused_since()
            known = self._counts.get(key)
            if known and known[0] == version:
                return Standing(known[1], paused_since)
            conflicts = len(store.links.open_pairs("conflict", MOST_COUNTED))
        waiting = conflicts + len(_held(viewer, MOST_COUNTED))
        if len(self._counts) >= CACHED:
            self._counts.clear()
        self._counts[key] = (version, waiting)
        return Standing(waiting, paused_since)


def _held(viewer: Viewer, limit: int) -> list[Item]:
    if viewer.limited:
        return []
    service = viewer.service
    with service.read(owner_access(service.database, viewer.caller, teams=True)) as store:
        return store.items.page(_HELD, limit)


def _superseded(viewer: Viewer) -> list[InboxPair]:
    """Not those of a team in which the person only reads, which they could never dismiss."""
    scopes = (s for s in viewer.everything.readable if viewer.read_only or viewer.may_change(s))
    with viewer.service.read(replace(viewer.everything, readable=frozenset(scopes))) as store:
        ids = store.overview.superseded_since(store.now - RECENT, SHOWN)
        closed = memories_among(store.items.get(ids).values())
        successors = store.items.get(memory.superseded_by or "" for memory in closed)
    return [
        InboxPair(memory, successors[memory.superseded_by])
        for memory in closed
        if memory.superseded_by in successors
    ]


def _files_gone(viewer: Viewer) -> list[tuple[Memory, list[Departure]]]:
    found = []
    for project in viewer.projects:
        access = in_checkout(viewer.service, viewer.within(project))
        with viewer.service.read(access) as store:
            found += outdated_memories(store)
    return found[:SHOWN]


def _pairs(store: Store, kind: LinkKind) -> list[InboxPair]:
    links = store.links.open_pairs(kind, SHOWN)
    items = store.items.get(id for ids in links for id in ids)
    return [
        InboxPair(*sorted((items[id] for id in ids), key=lambda i: (i.valid_from, i.recorded_at)))
        for ids in links
    ]
