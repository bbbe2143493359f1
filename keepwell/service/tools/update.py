"""Changing a memory: its wording, its labels, its scope or its standing."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Literal
from zoneinfo import ZoneInfo

from pydantic import Field

from keepwell.domain import (
    CONSTRAINT,
    Access,
    InvalidInput,
    Kind,
    Memory,
    Outdated,
    Refused,
    ResolvedDate,
    ScopeKind,
)
from keepwell.language import dates
from keepwell.language.classifier import KINDLESS
from keepwell.language.events import with_event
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
    superseded_lines,
)
from keepwell.service.runtime import Service
from keepwell.service.write import placing
from keepwell.service.write.drafting import happening_at, screened_relations
from keepwell.service.write.indexing import Features, describe, index, still_stated
from keepwell.service.write.judging import judge_stored
from keepwell.service.write.labelling import as_told, labelled
from keepwell.service.write.pause import only_removes, require_capture, require_unpaused
from keepwell.service.write.related import memories, same_key
from keepwell.service.write.retry import retried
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


class Updated(MemoryView, Result):
    superseded: list[str] | None = optional()
    replaced: list[ItemView] | None = optional()
    """The superseded memories themselves."""
    conflicts: list[ItemView] | None = optional()
    redacted: list[str] | None = optional()

    def lines(self) -> list[str]:
        return [
            self.line(),
            *superseded_lines(self.replaced),
            *(conflict.line() for conflict in self.conflicts or ()),
        ]


@retried
def update(
    service: Service,
    access: Access,
    request: Update,
    *,
    by_person: bool = False,
    check: Callable[[Store], None] | None = None,
) -> Updated:
    """While memory is paused, only the person may change it, and then without adding text.

    `check` runs under the write lock, and may refuse the change.
    """
    destination(access, None)  # refuses a caller who may only read
    if not request.model_dump(exclude_defaults=True).keys() - {"id", "project"}:
        raise InvalidInput("nothing to change; give content, tags, action or another field")
    with service.read(access) as store:
        (memory,) = memories(store, "id", [request.id])
    edit = _screened(service, memory, request)
    if request.scope == "team":
        service.flush_reads()  # or the team's log would get reads from while it was private

    with service.write(access) as store:
        if not by_person:
            require_unpaused(store)
        if check:
            check(store)
        (before,) = memories(store, "id", [request.id])
        tidies = only_removes(before.content, edit.content or "") and {*edit.tags} <= {*before.tags}
        if request.paths or ((edit.content or request.tags) and not (by_person and tidies)):
            require_capture(store)
        memory = _edited(service, store, before, request, edit)
        superseded, doubted = _rearrange(store, service.settings.decay, memory, request)
        store.controls.audit("update", [memory.id])
        memory, *ended = memories(store, "id", [memory.id, *superseded])

    # An edit has no date of its own, so it raises conflicts but retires nothing.
    reworded = memory.content != before.content
    compared = judge_stored(service, access, memory.id, may_retire=False) if reworded else None
    if reworded or request.scope:
        service.work_due.set()
    rivals = {other.id: other for other in (*doubted, *(compared.conflicts if compared else ()))}
    zone, redacted = service.settings.zone, edit.screen.redacted
    conflicts = [glimpse(other, zone) for other in rivals.values()]
    service.audit_read(access, [*superseded, *rivals])
    return Updated(
        **memory_fields(memory, zone, None if edit.content else 2000),
        superseded=superseded,
        replaced=[glimpse(old, zone) for old in ended],
        conflicts=conflicts,
        redacted=redacted,
        notice=notices(
            "Updated.",
            f"Superseded {', '.join(superseded)}." if superseded else None,
            f"Redacted: {', '.join(redacted)}." if redacted else None,
            "The other memories shown may conflict with it." if conflicts else None,
        ),
    )


@dataclass(frozen=True, slots=True)
class _Edit:
    screen: Screen
    content: str | None
    tags: tuple[str, ...]
    paths: tuple[str, ...]
    dates: tuple[ResolvedDate, ...]
    features: Features | None
    labels: frozenset[str]


def _screened(service: Service, memory: Memory, request: Update) -> _Edit:
    """New text passes what it would in `remember`, beside the text that stays."""
    changes = request.content or request.tags or request.scope
    into = (request.scope or memory.scope.kind) if changes else None
    screen, content = (
        Screen(service.settings, memory.source, into, service.understanding.is_harmless),
        None,
    )
    if request.content is None:
        screen.carry(memory.sensitive)
    elif not (content := screen.content(framing.unframe(request.content).text, memory.key)).strip():
        raise InvalidInput("content is all private text or Keepwell's own output; state the fact")
    tags = screen.tags(request.tags or ())
    paths = screen.labels(memory.paths if request.paths is None else request.paths)
    if screen.held:
        raise Refused(f"the new text would be held ({screen.held}), so nothing changed; reword it")
    if request.tags is None:
        tags = screen.tags(memory.tags) if content else ()
    else:  # nor may one repeat a secret in the stored text, which an earlier policy let in
        stored = Screen(service.settings, memory.source)
        with suppress(Refused):
            stored.content(memory.content, memory.key)
        tags = stored.tags(tags)
    resolved = dates.resolve_dates(content or "", service.local_now(), known=memory.dates)
    if not content:
        return _Edit(screen, content, tags, paths, resolved, None, memory.labels)
    after = replace(memory, content=content, dates=resolved, labels=memory.labels - {KINDLESS})
    labels = labelled(service.understanding, after, screen).labels
    return _Edit(screen, content, tags, paths, resolved, describe(service, after), labels)


def _edited(service: Service, store: Store, before: Memory, request: Update, edit: _Edit) -> Memory:
    """With its new fields, and indexed by them."""
    given = request.model_dump(
        include={"kind", "importance", "pinned", "constraint"}, exclude_none=True
    )
    screen, features, zone = edit.screen, edit.features, service.settings.zone
    labels = edit.labels - {KINDLESS} if request.kind else edit.labels
    labels |= before.labels & {CONSTRAINT}  # only the caller takes one out of the briefing
    memory = as_told(replace(before, **given, sensitive=screen.sensitive, labels=labels))
    if request.paths is not None:
        memory = replace(memory, paths=edit.paths)
    if request.tags is not None or screen.redacted:  # a tag may repeat what was taken out
        memory = replace(memory, tags=edit.tags)
    if edit.content and features and edit.content != before.content:
        _require_may_reword(store.access, before)
        memory = replace(
            memory,
            content=edit.content,
            dates=edit.dates,
            agent=store.access.agent,
            confidence=None,
        )
        memory = replace(memory, expires_at=_expiry_after(service, before, memory))
        if with_event(replace(before, happens_at=None, happens_until=None), zone) == before:
            memory = replace(memory, happens_at=None, happens_until=None)  # it came from the text
        memory = with_event(memory, zone)
        kept = still_stated(store.graph.given(before), before.content, memory.content)
        kept = screened_relations(screen, kept) if screen.redacted else kept
        store.items.add_revision(before)
        store.links.unpair(before)
        store.passages.remove(before)
        index(store, memory, replace(features, given=kept))
        store.jobs.add("compare", memory)
    elif memory.labels != before.labels:
        store.items.save_labels(memory)
    memory = happening_at(memory, request.happens_at, zone)
    if request.expires_at == "never":
        return replace(memory, expires_at=None)
    expires_at = instant("expires_at", request.expires_at, service.settings.zone, end=True)
    return replace(memory, expires_at=expires_at or memory.expires_at)


def _rearrange(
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


def _require_may_reword(access: Access, memory: Memory) -> None:
    """A shared memory keeps its author's name, which must not end up under another's words."""
    if memory.scope in access.writable and not may_remove(access, memory.scope, memory.author):
        raise Refused(
            "content: only its author or an admin can reword a shared memory; remember yours "
            'with scope "team" and this id in `replaces`'
        )


def expires_by_its_text(memory: Memory, zone: ZoneInfo) -> bool:
    """Whether its end, or its having none, is what its wording says. A caller may repeat that."""
    said = min(memory.valid_from, memory.stated_at).astimezone(zone)
    given, stated = memory.expires_at, dates.stated_end(memory.spelt_out, said)
    return abs(given - stated) <= timedelta(days=1) if given and stated else given == stated


def _expiry_after(service: Service, before: Memory, after: Memory) -> datetime | None:
    """An end that was read from the old wording follows the new one. One that was given stays."""
    if not expires_by_its_text(before, service.settings.zone):
        return before.expires_at
    end = dates.stated_end(after.spelt_out, service.local_now())
    return end if end and end > before.valid_from else None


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
            store.items.note_revival(memory)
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
        store.items.drop_history(memory)  # only the wording that the caller saw is shared
    placing.call_off(store, memory)
    store.links.unpair(memory)
    store.items.move(memory.scope, scope, memory.id)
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
