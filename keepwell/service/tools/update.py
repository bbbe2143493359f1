"""Changing a memory: its wording, its labels, its scope or its standing."""

from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import Literal

from pydantic import Field

from keepwell.domain import Access, InvalidInput, Kind, Memory, Refused, ScopeKind
from keepwell.language import dates
from keepwell.policies import timeline
from keepwell.policies.access import destination, may_remove, require_may_replace, require_shareable
from keepwell.service.arguments import (
    Content,
    Ids,
    Importance,
    Name,
    NewTags,
    Request,
    When,
    instant,
)
from keepwell.service.results import (
    ItemView,
    MemoryView,
    Result,
    glimpse,
    memory_fields,
    notices,
    optional,
)
from keepwell.service.runtime import Service
from keepwell.service.write import supersession
from keepwell.service.write.admission import screened_relations
from keepwell.service.write.indexing import Features, describe, index, marks, still_stated
from keepwell.service.write.pause import only_removes, require_capture, require_unpaused
from keepwell.service.write.screening import Screen
from keepwell.storage.database import Store
from keepwell.text import framing

_REACH: tuple[ScopeKind, ...] = ("agent", "project", "user", "team")


class Update(Request):
    id: Name
    content: Content | None = None
    """Fixes the wording. If the fact has changed, remember the new one instead."""
    kind: Kind | None = None
    tags: NewTags | None = None
    importance: Importance | None = None
    expires_at: When | None = None
    """ISO date, or "never"."""
    pinned: bool | None = None
    """A pinned memory never fades."""
    scope: ScopeKind | None = None
    action: Literal["confirm", "retire", "restore"] | None = None
    """confirm: still true. retire: no longer true. restore: undo retiring or superseding."""
    replaces: Ids = Field(default=[])
    """Ids that this memory supersedes."""
    compatible_with: Ids = Field(default=[])
    """Ids that are true alongside it."""


class Updated(MemoryView, Result):
    superseded: list[str] | None = optional()
    conflicts: list[ItemView] | None = optional()
    redacted: list[str] | None = optional()

    def lines(self) -> list[str]:
        return [self.line(), *(conflict.line() for conflict in self.conflicts or ())]


def update(
    service: Service, access: Access, request: Update, *, by_person: bool = False
) -> Updated:
    """While memory is paused, only the person may change it, and then without adding text."""
    destination(access, None)  # refuses a caller who may only read
    if not request.model_dump(exclude_defaults=True).keys() - {"id", "project"}:
        raise InvalidInput("nothing to change; give content, tags, action or another field")
    with service.read(access) as store:
        (memory,) = supersession.memories(store, "id", [request.id])
    screen = Screen(service.settings, memory.source)
    content = _screened(screen, request.content, memory.key)
    tags = None if request.tags is None else _tags(service, screen, memory, request.tags)
    if screen.held:
        raise Refused(f"the new text would be held ({screen.held}), so nothing changed; reword it")
    resolved = dates.resolve_dates(content or "", service.local_now(), known=memory.dates)
    reworded = replace(memory, content=content, dates=resolved) if content else None
    features = describe(service, reworded) if reworded else None

    with service.write(access) as store:
        if not by_person:
            require_unpaused(store)
        (before,) = supersession.memories(store, "id", [request.id])
        tidies = only_removes(before.content, content or "") and set(tags or ()) <= set(before.tags)
        if (content or tags) and not (by_person and tidies):
            require_capture(store)
        memory = _edited(service, before, request, tags)
        memory = replace(
            memory, sensitive=tuple(dict.fromkeys(memory.sensitive + screen.sensitive))
        )
        conflicts: list[Memory] = []
        if content and features and content != before.content:
            _require_may_reword(access, before)
            memory = replace(memory, content=content, dates=resolved)
            if screen.redacted:  # a tag that it has may repeat what was taken out
                memory = replace(memory, tags=screen.tags(memory.tags))
            memory = replace(
                memory,
                sensitive=tuple(dict.fromkeys(screen.sensitive + _of_tags(service, memory))),
                agent=access.agent,
                confidence=None,
                expires_at=memory.expires_at
                if request.expires_at
                else _expiry_after(service, before, memory),
            )
            conflicts = _reword(service, store, screen, before, memory, features)
        memory, closed = _act(store, memory, request.action)
        superseded = supersession.close(store, closed)
        if request.scope and request.scope != memory.scope.kind:
            memory, closed = _move(store, memory, request.scope, request.action)
            superseded += supersession.close(store, closed)
        if content or tags or request.scope:
            require_shareable(memory.scope, memory.sensitive, service.settings.team)
        memory = supersession.save(store, supersession.with_decay(service.settings, memory))
        if request.content or request.kind:
            about = features or describe(service, memory, embed=False)
            store.items.set_slots(memory, about.slots | marks(memory))
        superseded += _settle(store, memory, request)
        store.controls.audit("update", [memory.id])
        (memory,) = supersession.memories(store, "id", [memory.id])
    if features or request.scope:
        service.work_due.set()

    zone = service.settings.zone
    conflicts = [c for c in conflicts if c.id not in superseded + request.compatible_with]
    return Updated(
        **memory_fields(memory, zone, None if content else 2000),
        superseded=superseded,
        conflicts=[glimpse(conflict, zone) for conflict in conflicts],
        redacted=screen.redacted,
        notice=notices(
            "Updated.",
            f"Superseded {', '.join(superseded)}." if superseded else None,
            f"Redacted: {', '.join(screen.redacted)}." if screen.redacted else None,
            "The other memories shown may conflict with it." if conflicts else None,
        ),
    )


def _require_may_reword(access: Access, memory: Memory) -> None:
    """A shared memory keeps its author's name, which must not end up under another's words."""
    if memory.scope in access.writable and not may_remove(access, memory.scope, memory.author):
        raise Refused(
            "content: only its author or an admin can reword a shared memory; remember yours "
            'with scope "team" and this id in `replaces`'
        )


def _of_tags(service: Service, memory: Memory) -> tuple[str, ...]:
    """The sensitive labels that new wording doesn't lift."""
    screen = Screen(service.settings, memory.source)
    screen.labels(memory.tags)
    return screen.sensitive


def _tags(service: Service, screen: Screen, memory: Memory, given: list[str]) -> tuple[str, ...]:
    """Nor may one repeat a secret in the stored text, which an earlier policy let in."""
    stored = Screen(service.settings, memory.source)
    with suppress(Refused):
        stored.content(memory.content, memory.key)
    return stored.tags(screen.tags(given))


def _screened(screen: Screen, content: str | None, key: str | None) -> str | None:
    if content is None:
        return None
    screened = screen.content(framing.unframe(content).text, key)
    if not screened.strip():
        raise InvalidInput("content is all private text or Keepwell's own output; state the fact")
    return screened


def _edited(
    service: Service, memory: Memory, request: Update, tags: tuple[str, ...] | None
) -> Memory:
    given = request.model_dump(include={"kind", "importance", "pinned"}, exclude_none=True)
    memory = replace(memory, **given, tags=memory.tags if tags is None else tags)
    if request.expires_at == "never":
        return replace(memory, expires_at=None)
    if expires_at := instant("expires_at", request.expires_at, service.settings.zone, end=True):
        return replace(memory, expires_at=expires_at)
    return memory


def _expiry_after(service: Service, before: Memory, after: Memory) -> datetime | None:
    """An end that was read from the old wording follows the new one. One that was given stays."""
    said = min(before.valid_from, before.stated_at).astimezone(service.settings.zone)
    if before.expires_at != dates.stated_end(before.spelt_out, said):
        return before.expires_at
    end = dates.stated_end(after.spelt_out, service.local_now())
    return end if end and end > before.valid_from else None


def _reword(
    service: Service,
    store: Store,
    screen: Screen,
    before: Memory,
    memory: Memory,
    features: Features,
) -> list[Memory]:
    """An edit has no date of its own, so it raises conflicts but retires nothing."""
    store.links.unpair(before)
    near = supersession.neighbours(store, service.settings, memory, features)
    store.items.add_revision(before)
    store.passages.remove(before)
    kept = still_stated(store.graph.given(before), before.content, memory.content)
    kept = screened_relations(screen, kept) if screen.redacted else kept
    index(store, memory, replace(features, given=kept))
    return supersession.raise_doubts(store, memory, near)


def _act(store: Store, memory: Memory, action: str | None) -> tuple[Memory, tuple[Memory, ...]]:
    now = max(store.now, memory.updated_at)
    if action == "confirm":
        if memory.status in ("superseded", "expired"):
            raise InvalidInput(f'action: this memory is {memory.status}; use "restore" instead')
        return replace(supersession.confirmed(memory, now), confidence=None), ()
    if action == "retire" and memory.status != "superseded":
        supersession.call_off(store, memory)
        retired = timeline.close(memory, now, None)
        supersession.withdraw_insights(store, retired)
        return retired, ()
    if action != "restore":
        return memory, ()
    memory = supersession.refreshed(memory, now)
    if memory.expires_at and memory.expires_at <= now:
        memory = replace(memory, expires_at=None)
    if memory.valid_to is None:
        return memory, ()
    if memory.superseded_by:
        store.links.settle(memory, memory.superseded_by)
    same_key = store.items.with_key(memory.scope, memory.key) if memory.key else []
    arranged = timeline.reopen(memory, same_key, now)
    return arranged.memory, arranged.closed


def _move(
    store: Store, memory: Memory, kind: ScopeKind, action: str | None
) -> tuple[Memory, tuple[Memory, ...]]:
    if action == "retire" or (memory.status == "superseded" and action != "restore"):
        raise InvalidInput("scope: a superseded memory stays where it is; restore it to move it")
    scope = destination(store.access, kind)
    if not may_remove(store.access, memory.scope, memory.author):
        raise Refused("scope: only its author or an admin can take a memory out of the team")
    if kind == "team":
        store.items.drop_history(memory)  # only the wording that the caller saw is shared
    supersession.call_off(store, memory)
    store.links.unpair(memory)
    store.items.move(memory.scope, scope, memory.id)
    if _REACH.index(kind) > _REACH.index(memory.scope.kind):
        store.controls.audit("share", [memory.id])
    moved = replace(memory, scope=scope, valid_to=None, superseded_by=None)
    store.jobs.add("compare", moved)
    arranged = supersession.arrange(store, moved, [], exact_start=True)
    return arranged.memory, arranged.closed


def _settle(store: Store, memory: Memory, request: Update) -> list[str]:
    if memory.id in request.replaces + request.compatible_with:
        raise InvalidInput("replaces and compatible_with take other memories' ids, not its own")
    if set(request.replaces) & set(request.compatible_with):
        raise InvalidInput("an id is in both replaces and compatible_with; keep it in one")
    for other in supersession.memories(store, "compatible_with", request.compatible_with):
        store.links.settle(memory, other.id)
    replaced = supersession.memories(store, "replaces", request.replaces)
    require_may_replace(memory.scope, replaced)
    if replaced and memory.valid_to and memory.valid_to <= max(store.now, memory.valid_from):
        raise InvalidInput('replaces: this memory is superseded itself; add action "restore"')
    return supersession.close(store, timeline.place(memory, [], replaced).closed)
