"""All that is known of one memory."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from keepwell.domain import (
    CONSTRAINT,
    Access,
    Item,
    Memory,
    NotFound,
    Revision,
    Status,
    Turn,
)
from keepwell.service.coding.files import departures, last_seen_folder
from keepwell.service.projects.working_tree import Departure
from keepwell.service.runtime import Service
from keepwell.service.views.viewer import Viewer
from keepwell.service.write.related import heir_of
from keepwell.storage.database import Store

MAX_RELATED = 20
MOST_CONSTRAINTS = 200
SHOWN: tuple[Status, ...] = ("active", "scheduled", "superseded", "expired", "archived")


@dataclass(frozen=True, slots=True)
class Story:
    """A memory or a turn, with what led to it and what came of it."""

    item: Item
    history: Sequence[Revision] = ()
    predecessors: Sequence[Item] = ()
    successor: Item | None = None
    heir: Memory | None = None
    """What holds in its place now."""
    files_gone: Sequence[Departure] = ()
    evidence: Sequence[Item] = ()
    derived: Sequence[Item] = ()
    conflicts: Sequence[Item] = ()
    thread_id: str | None = None


def story(viewer: Viewer, id: str) -> Story:
    service = viewer.service
    with service.read(viewer.everything) as store:
        (item,) = require_items(store, [id])

        def related(ids: Sequence[str]) -> list[Item]:
            return [one for one in store.items.get(ids[:MAX_RELATED]).values() if not one.held]

        derived = related(store.links.citing([id]))
        if isinstance(item, Turn):
            threads = [one for one in store.threads.named(item.thread) if one.scope == item.scope]
            found = Story(item, derived=derived, thread_id=threads[0].id)
        else:
            rivals = related(store.links.partners([id], "conflict")[id])
            found = Story(
                item,
                history=store.items.history(item),
                predecessors=related(store.overview.predecessors(id, MAX_RELATED)),
                successor=next(iter(related([item.superseded_by or ""])), None),
                heir=heir_of(store, item),
                evidence=related(store.links.evidence(item)),
                derived=derived,
                conflicts=[one for one in rivals if one.status == item.status == "active"],
            )
    service.audit_read(viewer.everything, [id])
    if project := viewer.project_of(item.scope):
        gone = departures(in_checkout(service, viewer.within(project)), [item])
        return replace(found, files_gone=gone.get(id, ()))
    return found


def in_checkout(service: Service, access: Access) -> Access:
    """As from the folder where its project was last seen, if that is on this machine."""
    if not access.project:
        return access
    with service.read(access) as store:
        return replace(access, folder=last_seen_folder(store))


def hard_constraints(service: Service, access: Access) -> list[Memory]:
    with service.read(access) as store:
        return store.items.labelled(CONSTRAINT, MOST_CONSTRAINTS)


def require_items(store: Store, ids: Sequence[str]) -> list[Item]:
    """An id that is held, or out of reach, is like one that never existed."""
    items = [item for item in store.items.get(ids).values() if not item.held]
    if len(items) < len(set(ids)):
        raise NotFound("that memory doesn't exist; it may have been forgotten")
    return items


def memories_among(items: Iterable[Item]) -> list[Memory]:
    return [item for item in items if isinstance(item, Memory)]
