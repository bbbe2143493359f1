"""Changing a memory: its wording, its labels, its scope or its standing."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from keepwell.domain import (
    CONSTRAINT,
    Access,
    InvalidInput,
    Memory,
    Refused,
    ResolvedDate,
)
from keepwell.language import dates
from keepwell.language.classifier import KINDLESS
from keepwell.language.events import with_event
from keepwell.policies.access import destination, may_remove
from keepwell.service.arguments import (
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
from keepwell.service.write.drafting import happening_at, screened_relations
from keepwell.service.write.indexing import Features, describe, index, still_stated
from keepwell.service.write.judging import judge_stored
from keepwell.service.write.labelling import as_told, labelled
from keepwell.service.write.pause import only_removes, require_capture, require_unpaused
from keepwell.service.write.related import memories
from keepwell.service.write.retry import retried
from keepwell.service.write.screening import Screen
from keepwell.service.write.standing import Update, rearrange
from keepwell.storage.database import Store
from keepwell.text import framing

__all__ = ["Update", "Updated", "expires_by_its_text", "update"]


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
        superseded, doubted = rearrange(store, service.settings.decay, memory, request)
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
        store.item_writes.add_revision(before)
        store.links.unpair(before)
        store.passages.remove(before)
        index(store, memory, replace(features, given=kept))
        store.jobs.add("compare", memory)
    elif memory.labels != before.labels:
        store.item_writes.save_labels(memory)
    memory = happening_at(memory, request.happens_at, zone)
    if request.expires_at == "never":
        return replace(memory, expires_at=None)
    expires_at = instant("expires_at", request.expires_at, service.settings.zone, end=True)
    return replace(memory, expires_at=expires_at or memory.expires_at)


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
