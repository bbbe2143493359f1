"""What an update does to a memory's standing: its end, its scope, and what it replaces."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from pydantic import Field

from keepwell.domain import (
    InvalidInput,
    Kind,
    Memory,
    Outdated,
    Refused,
    ScopeKind,
)
from keepwell.policies import timeline
from keepwell.policies.access import destination, may_remove, require_may_replace
from keepwell.policies.decay import DecayPolicy
from keepwell.policies.supersession import confirmed, refreshed
from keepwell.service.arguments import (
    Content,
    Ids,
    Importance,
    Name,
    NewTags,
    Paths,
    Request,
    When,
)
from keepwell.service.write import placing
from keepwell.service.write.related import memories, same_key
from keepwell.storage.database import Store

_REACH: tuple[ScopeKind, ...] = ("agent", "project", "user", "team")


class Update(Request):
    id: Name
    content: Content | None = None
    """Fixes the wording. If the fact has changed, remember the new one instead."""
    kind: Kind | None = None
    tags: NewTags | None = None
    paths: Paths | None = None
    importance: Importance | None = None
    expires_at: When | None = None
    """ISO date, or "never"."""
    pinned: bool | None = None
    """A pinned memory never fades."""
    constraint: bool | None = None
    happens_at: When | None = None
    scope: ScopeKind | None = None
    action: Literal["confirm", "retire", "restore"] | None = None
    """confirm: still true. retire: no longer true. restore: undo retiring or superseding."""
    replaces: Ids = Field(default=[])
    """Ids that this memory supersedes."""
    compatible_with: Ids = Field(default=[])
    """Ids that are true alongside it."""


def rearrange(
    store: Store, decay: DecayPolicy, memory: Memory, request: Update
) -> tuple[list[str], Sequence[Memory]]:
    """Saves it with its new standing and scope. Returns what it supersedes and conflicts with."""
    memory, closed = _act(store, memory, request.action)
    superseded = placing.close(store, closed)
    for undone in closed:  # an undoing is not itself offered to be undone
        store.links.accept(undone)
    if moves := bool(request.scope and request.scope != memory.scope.kind):
        memory = _move(store, memory, request.scope or "user", request.action)
    memory = placing.save(store, decay.applied(memory))
    replaced = _settle(store, memory, request)
    if not (moves or replaced):
        return superseded, ()
    placed = placing.place(store, memory, replaced)
    return superseded + [old.id for old in placed.closed], placed.conflicts


def _act(store: Store, memory: Memory, action: str | None) -> tuple[Memory, tuple[Memory, ...]]:
    now = max(store.now, memory.updated_at)
    if action == "confirm":
        if memory.status in ("superseded", "expired"):
            raise InvalidInput(f'action: this memory is {memory.status}; use "restore" instead')
        return replace(confirmed(memory, now), confidence=None), ()
    if action == "retire" and memory.status != "superseded":
        placing.call_off(store, memory)
        retired = timeline.close(memory, now, None)
        placing.withdraw_insights(store, retired)
        return retired, ()
    if action != "restore":
        return memory, ()
    memory = refreshed(memory, now)
    if memory.expires_at and memory.expires_at <= now:
        memory = replace(memory, expires_at=None)
    if memory.valid_to is None:
        if memory.status in ("expired", "archived"):
            store.item_writes.note_revival(memory)
        return memory, ()
    if memory.superseded_by:
        store.links.settle(memory, memory.superseded_by)
    arranged = timeline.reopen(memory, same_key(store, memory), now)
    return arranged.memory, arranged.closed


def _move(store: Store, memory: Memory, kind: ScopeKind, action: str | None) -> Memory:
    if action == "retire" or (memory.status == "superseded" and action != "restore"):
        raise InvalidInput("scope: a superseded memory stays where it is; restore it to move it")
    scope = destination(store.access, kind)
    if not may_remove(store.access, memory.scope, memory.author):
        raise Refused("scope: only its author or an admin can take a memory out of the team")
    if kind == "team":
        store.item_writes.drop_history(memory)  # only the wording that the caller saw is shared
    placing.call_off(store, memory)
    store.links.unpair(memory)
    store.item_writes.move(memory.scope, scope, memory.id)
    if _REACH.index(kind) > _REACH.index(memory.scope.kind):
        store.controls.audit("share", [memory.id])
    moved = replace(memory, scope=scope, valid_to=None, superseded_by=None)
    store.jobs.add("compare", moved)
    return moved


def _settle(store: Store, memory: Memory, request: Update) -> list[Memory]:
    """Notes what is true alongside it, and returns what it is to replace."""
    if memory.id in request.replaces + request.compatible_with:
        raise InvalidInput("replaces and compatible_with take other memories' ids, not its own")
    if set(request.replaces) & set(request.compatible_with):
        raise InvalidInput("an id is in both replaces and compatible_with; keep it in one")
    for other in memories(store, "compatible_with", request.compatible_with):
        if other.status == "superseded" or _is_over(store, memory):
            over = other if other.status == "superseded" else memory
            raise Outdated(
                f"compatible_with: {over.id} is superseded, so nothing changed; if it still "
                'holds, update it with action "restore"'
            )
        store.links.settle(memory, other.id)
    replaced = memories(store, "replaces", request.replaces)
    require_may_replace(memory.scope, replaced)
    if replaced and _is_over(store, memory):
        raise Outdated('replaces: this memory is superseded itself; add action "restore"')
    return replaced


def _is_over(store: Store, memory: Memory) -> bool:
    return bool(memory.valid_to and memory.valid_to <= max(store.now, memory.valid_from))
