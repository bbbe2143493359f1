"""Storing a memory."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime

from keepwell.domain import Access, InvalidInput, Kind, Memory, ScopeKind
from keepwell.language.classifier import READ
from keepwell.policies.supersession import Outcome, Placement
from keepwell.service.forgetting.marks import unforget
from keepwell.service.results import (
    DateView,
    ItemView,
    Result,
    date_views,
    glimpse,
    maybe_stamp,
    meanings,
    notices,
    optional,
    stamp,
    superseded_lines,
)
from keepwell.service.runtime import Service
from keepwell.service.write.admission import admit, consult, plan
from keepwell.service.write.drafting import Remember, draft
from keepwell.service.write.indexing import model_notice
from keepwell.service.write.judging import judge_stored
from keepwell.service.write.pause import require_capture
from keepwell.service.write.retry import retried
from keepwell.storage.database import Store
from keepwell.text import framing
from keepwell.text.budget import shorten

__all__ = ["Remember", "Remembered", "remember"]


class Remembered(Result):
    id: str
    status: Outcome
    scope: ScopeKind
    content: str
    kind: Kind
    at: str
    superseded: list[str]
    conflicts: list[ItemView]
    redacted: list[str]
    semantic: bool
    replaced: list[ItemView] | None = optional()
    """The superseded memories themselves."""
    constraint: bool | None = optional()
    dates: list[DateView] | None = optional()
    project: str | None = optional()
    valid_to: str | None = optional()
    expires_at: str | None = optional()
    sensitive: list[str] | None = optional()

    def lines(self) -> list[str]:
        named = {
            "project": self.project,
            "until": self.valid_to,
            "expires": self.expires_at,
            "sensitive:": " ".join(self.sensitive or ()),
            "redacted:": " ".join(self.redacted),
            "superseded": " ".join(self.superseded),
        }
        details = [self.status, self.kind, f"{self.scope} scope", *meanings(self.dates)]
        details += ["hard constraint"] if self.constraint else []
        details += [f"{name} {value}" for name, value in named.items() if value]
        lines = [framing.line(self.id, self.at, details, shorten(self.content, 2000))]
        return (
            lines
            + superseded_lines(self.replaced)
            + [conflict.line() for conflict in self.conflicts]
        )


@retried
def remember(
    service: Service,
    access: Access,
    request: Remember,
    *,
    pinned: bool = False,
    check: Callable[[Store], None] | None = None,
) -> Remembered:
    """`check` runs under the write lock, and may refuse the write."""
    own_output = framing.unframe(request.content)
    if not own_output.text.strip():
        return _already_known(service, access, own_output.ids)
    drafted = draft(service, access, request.model_copy(update={"content": own_output.text}))
    drafted = replace(drafted, memory=replace(drafted.memory, pinned=pinned))
    consulted = consult(service, access, drafted)
    with service.write(access) as store:
        require_capture(store)
        if check:
            check(store)
        placement = plan(store, service.settings.decay, drafted, consulted)
        placement = replace(placement, memory=admit(store, drafted, placement))
        if not placement.memory.held:
            unforget(store, placement.memory.content)
    if (
        not placement.judged and placement.outcome == "stored" and service.understanding.ready
    ):  # a neighbour arrived meanwhile
        late = judge_stored(service, access, placement.memory.id, may_retire=True)
        placement = replace(late, closed=[*placement.closed, *late.closed]) if late else placement
    if not (placement.judged and drafted.features.embedded):
        service.work_due.set()
    service.audit_read(access, [other.id for other in (*placement.closed, *placement.conflicts)])
    return _result(service, access, placement, drafted.redacted)


def _already_known(service: Service, access: Access, ids: tuple[str, ...]) -> Remembered:
    """Keepwell's own output is not stored again, and doesn't keep its memories from fading."""
    with service.read(access) as store:
        for item in store.items.get(ids).values():
            if isinstance(item, Memory) and not item.held:
                result = _result(service, access, Placement(item, "reinforced"), [])
                notice = "The content was Keepwell's own output, so nothing new was stored."
                return result.model_copy(update={"notice": notice})
    raise InvalidInput("content is Keepwell's own output; state the fact itself to store it")


def _result(
    service: Service, access: Access, placement: Placement, redacted: list[str]
) -> Remembered:
    memory, conflicts = placement.memory, placement.conflicts
    superseded = [old.id for old in placement.closed]
    zone, project = service.settings.zone, access.project
    semantic = service.encoder.get() is not None
    return Remembered(
        id=memory.id,
        status=placement.outcome,
        scope=memory.scope.kind,
        project=project.name if project and memory.scope.project else None,
        content=memory.content,
        dates=date_views(memory.content, memory.dates),
        kind=memory.kind,
        at=stamp(memory.valid_from, zone),
        valid_to=maybe_stamp(memory.valid_to, zone),
        expires_at=maybe_stamp(memory.expires_at, zone),
        superseded=superseded,
        replaced=[glimpse(old, zone) for old in placement.closed],
        constraint=memory.is_constraint or None,
        conflicts=[glimpse(conflict, zone) for conflict in conflicts],
        redacted=redacted,
        sensitive=list(memory.sensitive),
        semantic=semantic,
        notice=notices(
            project.notice if project else None,
            _standing(memory, service.clock()),
            'If a superseded memory is still true, update it with action "restore".'
            if superseded
            else None,
            "The other memories shown may conflict with this one. Update it with their ids in "
            "`replaces` if they are outdated, or in `compatible_with` if they still hold."
            if conflicts
            else None,
            None if semantic else model_notice(service, service.encoder),
            None
            if READ in memory.labels or not semantic
            else "It is checked against other memories once the models are ready.",
        ),
    )


def _standing(memory: Memory, now: datetime) -> str | None:
    if memory.held:
        return f"Held until the user releases it with `keepwell held`: {memory.held}."
    if memory.valid_to and memory.valid_to <= now:
        return "A later memory has already superseded this one, so it is kept as history."
    if memory.valid_from > memory.recorded_at:
        return "It is scheduled: what holds now stays current until it starts."
    return None
