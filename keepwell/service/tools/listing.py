"""Browsing memories, and reading them whole."""

import base64
from datetime import UTC, datetime
from typing import Literal

from pydantic import Field

from keepwell.domain import Access, Filter, InvalidInput, Item, Memory, ScopeKind, Status
from keepwell.service.arguments import Ids, Kinds, Limit, Name, Request, Tags, When, span
from keepwell.service.projects.listing import elsewhere
from keepwell.service.results import (
    MemoryView,
    Result,
    RevisionView,
    date_views,
    framed,
    memory_fields,
    optional,
    stamp,
)
from keepwell.service.runtime import Service
from keepwell.settings import Settings
from keepwell.storage.database import Store
from keepwell.text.budget import pack

PREVIEW_CHARACTERS = 400
DEFAULT_LIMIT = 20
TOKENS_EACH = 200
ENVELOPE_TOKENS = 150


class List(Request):
    ids: Ids = Field(default=[])
    """Gives the whole text and history of these."""
    kinds: Kinds = Field(default=[])
    tags: Tags = Field(default=[])
    scope: ScopeKind | None = None
    status: Literal["active", "scheduled", "superseded", "expired", "archived"] = "active"
    since: When | None = None
    until: When | None = None
    limit: Limit = DEFAULT_LIMIT
    cursor: Name | None = None


class Listed(Result):
    memories: list[MemoryView]
    total: int
    next_cursor: str | None
    unknown: list[str] | None = optional()

    def lines(self) -> list[str]:
        return framed(self.memories, "No memories.")


def list_memories(service: Service, access: Access, request: List) -> Listed:
    with service.read(access) as store:
        listed = (
            _whole(service.settings, store, request.ids)
            if request.ids
            else _page(service.settings, store, request)
        )
    service.audit_read(access, [memory.id for memory in listed.memories])
    return listed


def _page(settings: Settings, store: Store, request: List) -> Listed:
    zone = settings.zone
    since, until = span(request.since, request.until, zone)
    statuses: tuple[Status, ...] = (request.status,)
    filter = Filter(
        statuses=("archived", "expired") if request.status == "archived" else statuses,
        scopes=(request.scope,) if request.scope else (),
        kinds=tuple(request.kinds),
        tags=tuple(request.tags),
        since=since,
        until=until,
    )
    items = store.items.page(filter, request.limit + 1, _position(request.cursor))
    views = (
        MemoryView(**memory_fields(i, zone, PREVIEW_CHARACTERS)) for i in items[: request.limit]
    )
    budget = max(request.limit, DEFAULT_LIMIT) * TOKENS_EACH - ENVELOPE_TOKENS
    shown, _ = pack(views, budget, MemoryView.cost, MemoryView.halved)
    cursor = _cursor(items[len(shown) - 1]) if len(shown) < len(items) else None
    total = store.items.count(filter)
    notes = [f"{len(shown)} of {total}, newest first."] if shown else []
    if cursor:
        notes.append(f"For more, list again with cursor {cursor}")
    if any(view.excerpt for view in shown):
        notes.insert(0, "For the whole of an excerpt, list its id.")
    if not (cursor and request.cursor) and (other := elsewhere(settings, store)):
        notes.append(other)
    return Listed(memories=shown, total=total, next_cursor=cursor, notice=" ".join(notes) or None)


def _whole(settings: Settings, store: Store, ids: list[str]) -> Listed:
    found = {id: item for id, item in store.items.get(ids).items() if not item.held}
    unknown = [id for id in ids if id not in found]
    return Listed(
        memories=[in_full(settings, store, item) for item in found.values()],
        total=len(found),
        next_cursor=None,
        unknown=unknown,
        notice=f"Unknown ids: {', '.join(map(ascii, unknown))}." if unknown else None,
    )


def in_full(settings: Settings, store: Store, item: Item) -> MemoryView:
    zone = settings.zone
    fields = memory_fields(item, zone)
    if isinstance(item, Memory):
        fields["strength"] = round(settings.decay.strength(item, store.now), 2)
        fields["evidence"] = list(store.items.get(store.links.evidence(item)))
        fields["history"] = [
            RevisionView(
                content=old.content,
                replaced_at=stamp(old.replaced_at, zone),
                dates=date_views(old.content, old.dates),
            )
            for old in store.items.history(item)
        ]
    return MemoryView(**fields)


def _cursor(last: Item) -> str:
    position = f"{last.recorded_at.isoformat()} {last.id}"
    return base64.urlsafe_b64encode(position.encode()).decode().rstrip("=")


def _position(cursor: str | None) -> tuple[datetime, str] | None:
    if cursor is None:
        return None
    try:
        at, id = base64.urlsafe_b64decode(cursor + "==").decode().split(" ")
        return datetime.fromisoformat(at).astimezone(UTC), id
    except (ValueError, OverflowError):
        raise InvalidInput("cursor is not one that list gave; leave it out to start over") from None
