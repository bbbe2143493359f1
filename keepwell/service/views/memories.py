"""Looking through memories, and at all that is known of one."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from keepwell.domain import (
    Filter,
    Item,
    Kind,
    Memory,
    NotFound,
    Revision,
    ScopeKind,
    Status,
    Turn,
)
from keepwell.service.arguments import Name, Query, Request, When, span
from keepwell.service.paging import SIZE, paged, position
from keepwell.service.search.preparation import prepare
from keepwell.service.search.stages import search
from keepwell.service.views.viewer import Viewer
from keepwell.storage.database import Store

MAX_FOUND = 25
MAX_RELATED = 20
MOST_COUNTED = 1_000
SHOWN: tuple[Status, ...] = ("active", "scheduled", "superseded", "expired", "archived")


class Browse(Request):
    query: Query | None = None
    scope: ScopeKind | None = None
    kind: Kind | None = None
    status: Literal["active", "pinned", "scheduled", "superseded", "expired", "archived", "any"] = (
        "active"
    )
    since: When | None = None
    until: When | None = None
    cursor: Name | None = None


@dataclass(frozen=True, slots=True)
class Browsed:
    memories: Sequence[Memory]
    cursor: str | None = None
    total: int | None = None
    """Counted for the first page of a listing only."""
    at_least: bool = False
    """Whether counting stopped at `total`."""
    notice: str | None = None


@dataclass(frozen=True, slots=True)
class Story:
    """A memory or a turn, with what led to it and what came of it."""

    item: Item
    history: Sequence[Revision] = ()
    predecessors: Sequence[Item] = ()
    successor: Item | None = None
    evidence: Sequence[Item] = ()
    derived: Sequence[Item] = ()
    conflicts: Sequence[Item] = ()
    thread_id: str | None = None


def browse(viewer: Viewer, request: Browse) -> Browsed:
    """Newest first, or with a query the closest first."""
    service, access = viewer.service, viewer.within(viewer.project(request.project))
    since, until = span(request.since, request.until, service.settings.zone)
    status = "active" if request.status == "pinned" else request.status
    filter = Filter(
        statuses=SHOWN if status == "any" else (status,),
        scopes=(request.scope,) if request.scope else (),
        kinds=(request.kind,) if request.kind else (),
        pinned=request.status == "pinned",
        since=since,
        until=until,
    )
    question = prepare(service, access, [request.query], filter) if request.query else None
    with service.read(access) as store:
        if question:
            hits = search(service, store, question, MAX_FOUND)[:MAX_FOUND]
            # Search gives one of several copies, and whoever means to forget needs them all.
            ids = store.overview.with_copies([hit.item.id for hit in hits], filter, SIZE)
            found = Browsed(
                memories_among(store.items.get(ids).values()), notice=question.shortfall
            )
        else:
            found = _listed(store, filter, request.cursor)
    service.audit_read(access, [memory.id for memory in found.memories])
    return found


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
                evidence=related(store.links.evidence(item)),
                derived=derived,
                conflicts=[one for one in rivals if one.status == item.status == "active"],
            )
    service.audit_read(viewer.everything, [id])
    return found


def require_items(store: Store, ids: Sequence[str]) -> list[Item]:
    """An id that is held, or out of reach, is like one that never existed."""
    items = [item for item in store.items.get(ids).values() if not item.held]
    if len(items) < len(set(ids)):
        raise NotFound("that memory doesn't exist; it may have been forgotten")
    return items


def memories_among(items: Iterable[Item]) -> list[Memory]:
    return [item for item in items if isinstance(item, Memory)]


def _listed(store: Store, filter: Filter, cursor: str | None) -> Browsed:
    ids = store.items.newest(filter, SIZE + 1, position(cursor))
    page = paged(memories_among(store.items.get(ids).values()), lambda m: (m.recorded_at, m.id))
    if cursor:
        return Browsed(page.entries, page.cursor)
    if not page.cursor:
        return Browsed(page.entries, total=len(ids))
    if filter == Filter(scopes=filter.scopes):  # an index has this count
        return Browsed(page.entries, page.cursor, store.items.count(filter))
    total = store.overview.count(filter, MOST_COUNTED + 1)
    return Browsed(page.entries, page.cursor, min(total, MOST_COUNTED), total > MOST_COUNTED)
