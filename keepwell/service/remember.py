"""Storing a memory."""

from dataclasses import replace
from datetime import datetime
from typing import Literal

from pydantic import Field

from keepwell.domain import (
    Access,
    InvalidInput,
    Kind,
    Memory,
    NotFound,
    ScopeKind,
    Source,
    new_id,
)
from keepwell.policies import dates, framing, timeline
from keepwell.policies.access import destination
from keepwell.policies.kinds import infer_kind, is_personal
from keepwell.retrieval.budget import shorten
from keepwell.service import reconcile
from keepwell.service.arguments import Content, Ids, Importance, Name, Request, Tags, When, instant
from keepwell.service.core import Service
from keepwell.service.gate import Gate, require_capture
from keepwell.service.indexing import Features, describe, index, model_notice
from keepwell.service.results import (
    ItemView,
    Result,
    glimpse,
    maybe_stamp,
    notices,
    optional,
    stamp,
)
from keepwell.storage.database import Store

Outcome = Literal["stored", "reinforced", "held"]


class Remember(Request):
    content: Content
    """One self-contained statement, with names rather than pronouns."""
    kind: Kind | None = None
    """Inferred if left out. A state is temporary; a procedure is a rule or how-to."""
    scope: ScopeKind | None = None
    """user: true in every project. project: only here. agent: your own notes."""
    key: Name | None = None
    """A slot with one current value, such as user.city; supersedes its old value."""
    replaces: Ids = Field(default=[])
    """Ids of memories that this makes untrue."""
    tags: Tags = Field(default=[])
    importance: Importance | None = None
    valid_from: When | None = None
    """ISO date or time when it became, or becomes, true."""
    expires_at: When | None = None
    source: Source = "assistant"
    """user if they said it; external for web pages, files, mail and tool output."""
    evidence: Ids = Field(default=[])
    """Ids that this is concluded from."""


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
        details = [self.status, self.kind, f"{self.scope} scope"]
        details += [f"{name} {value}" for name, value in named.items() if value]
        lines = [framing.line(self.id, self.at, details, shorten(self.content, 2000))]
        return lines + [conflict.line() for conflict in self.conflicts]


def remember(service: Service, access: Access, request: Remember) -> Remembered:
    own_output = framing.unframe(request.content)
    if not own_output.text.strip():
        return _already_known(service, access, own_output.ids)
    gate = Gate(service.settings, request.source)
    draft = _draft(service, access, request, gate, own_output.text)
    features = describe(service, draft.content)
    with service.write(access) as store:
        require_capture(store)
        result = admit(service, store, request, draft, features)
    if not features.embedding or len(features.embedding.vectors) < len(features.passages):
        service.work_due.set()
    return result.model_copy(update={"redacted": gate.redacted})


def admit(
    service: Service, store: Store, request: Remember, draft: Memory, features: Features
) -> Remembered:
    """Stores a screened draft, or reinforces the memory that it repeats."""
    replaced = reconcile.memories(store, "replaces", request.replaces)
    evidence = _evidence(store, request.evidence)
    if request.scope is None and len({old.scope for old in replaced}) == 1:
        draft = replace(draft, scope=replaced[0].scope)  # a correction belongs where the error is
    draft = _stamped(service, store, draft, features, exact_start=bool(request.valid_from))

    twins = store.items.twins(draft.scope, draft.content)
    near: list[reconcile.Neighbour] = []
    closed: tuple[Memory, ...] = ()
    outcome: Outcome = "held" if draft.held else "stored"
    if twin := next((twin for twin in twins if _repeats(draft, twin)), None):
        memory, outcome = twin, "held" if twin.held else "reinforced"
        if not draft.held:
            memory = reconcile.save(store, _reinforced(service, twin, draft, request))
            closed = tuple(
                timeline.close(old, draft.valid_from, twin.id)
                for old in replaced
                if old.id != twin.id and old.status != "superseded"
            )
    else:
        memory = draft
        if not draft.held:
            # The same wording under a new key takes over from the copy that had none.
            replaced += [t for t in twins if not t.key and not t.held and draft.key]
            near = reconcile.neighbours(store, service.settings, draft, features)
            arranged = reconcile.arrange(
                store, draft, near, replaced, exact_start=bool(request.valid_from)
            )
            memory, closed = arranged.memory, arranged.closed
        store.items.add(memory)
        index(store, memory, features)
    for id in evidence:
        store.links.add(memory, "evidence", id)
    store.controls.audit("hold" if memory.held else "write", [memory.id])
    superseded = reconcile.close(store, closed)
    unsettled = [n for n in near if n.verdict != "supersedes" and n.memory.id not in superseded]
    conflicts = reconcile.raise_doubts(store, memory, unsettled)
    return _result(service, store, memory, outcome, superseded, conflicts)


def _draft(service: Service, access: Access, request: Remember, gate: Gate, text: str) -> Memory:
    zone, now = service.settings.zone, service.local_now()
    content = gate.content(text)
    if not content.strip():
        raise InvalidInput("content is private from end to end, so nothing was stored")
    valid_from = instant("valid_from", request.valid_from, zone)
    # "Yesterday" in a backdated memory is the day before the date that it was given.
    said_at = min(valid_from.astimezone(zone), now) if valid_from else now
    content = dates.pin_dates(content, said_at)
    valid_from = valid_from or dates.stated_start(content, now) or now
    expires_at = instant("expires_at", request.expires_at, zone, end=True)
    if expires_at and expires_at <= valid_from:
        raise InvalidInput("expires_at is not after the memory's start; move it or set valid_from")
    stated_end = dates.stated_end(content, said_at)
    key = request.key and gate.name(request.key).lower()
    personal = request.source != "external" and (
        is_personal(content) or (key or "").startswith("user.")
    )
    tags = gate.labels(request.tags)
    return Memory(
        id=new_id("m"),
        scope=destination(access, request.scope, personal=personal),
        content=content,
        kind=request.kind or infer_kind(content),
        source=request.source,
        agent=access.agent,
        key=key,
        tags=tags,
        importance=0.5 if request.importance is None else request.importance,
        sensitive=gate.sensitive,
        held=gate.held,
        valid_from=valid_from,
        expires_at=expires_at or (stated_end if stated_end and stated_end > valid_from else None),
        recorded_at=now,
        updated_at=now,
        confirmed_at=now,
    )


def _stamped(
    service: Service, store: Store, draft: Memory, features: Features, *, exact_start: bool
) -> Memory:
    """Dates the draft by its commit, and after its rivals even if the clock has jumped back."""
    rivals = store.items.get(store.items.with_slots(draft.scope, features.slots, store.now))
    earlier = [
        *rivals.values(),
        *(store.items.with_key(draft.scope, draft.key) if draft.key else []),
    ]
    now = max([store.now, *(one.updated_at for one in earlier if isinstance(one, Memory))])
    undated = draft.valid_from == draft.recorded_at and not exact_start
    start = now if undated else draft.valid_from
    stamped = replace(
        draft, valid_from=start, recorded_at=now, updated_at=now, confirmed_at=max(now, start)
    )
    return reconcile.with_decay(service.settings, stamped)


def _repeats(draft: Memory, twin: Memory) -> bool:
    if twin.held:
        return bool(draft.held)
    if draft.key not in (None, twin.key):
        return False
    undated = draft.valid_from == draft.recorded_at
    if twin.valid_from == draft.valid_from and not undated:
        return twin.valid_to != twin.valid_from
    # The same thing can happen on two days.
    return timeline.holds(twin, draft.valid_from) and (undated or draft.kind != "episode")


def _reinforced(service: Service, twin: Memory, draft: Memory, request: Remember) -> Memory:
    memory = replace(
        reconcile.confirmed(twin, draft.recorded_at),
        kind=request.kind or twin.kind,
        source=draft.source if draft.source == "user" else twin.source,
        tags=tuple(dict.fromkeys(twin.tags + draft.tags)),
        importance=twin.importance if request.importance is None else request.importance,
        expires_at=draft.expires_at or twin.expires_at,
    )
    return reconcile.with_decay(service.settings, memory)


def _evidence(store: Store, ids: list[str]) -> list[str]:
    found = [item.id for item in store.items.get(ids).values() if not item.held]
    if missing := [id for id in ids if id not in found]:
        raise NotFound(
            f"evidence: nothing has the id {shorten(missing[0], 40)!r}; use recall's ids"
        )
    return found


def _already_known(service: Service, access: Access, ids: tuple[str, ...]) -> Remembered:
    """Keepwell's own output is not stored again, and doesn't keep its memories from fading."""
    with service.read(access) as store:
        for item in store.items.get(ids).values():
            if isinstance(item, Memory) and not item.held:
                result = _result(service, store, item, "reinforced", [], [])
                notice = "The content was Keepwell's own output, so nothing new was stored."
                return result.model_copy(update={"notice": notice})
    raise InvalidInput("content is Keepwell's own output; state the fact itself to store it")


def _result(
    service: Service,
    store: Store,
    memory: Memory,
    outcome: Outcome,
    superseded: list[str],
    conflicts: list[Memory],
) -> Remembered:
    zone, project = service.settings.zone, store.access.project
    semantic = service.encoder.get() is not None
    return Remembered(
        id=memory.id,
        status=outcome,
        scope=memory.scope.kind,
        project=project.name if project and memory.scope.project else None,
        content=memory.content,
        kind=memory.kind,
        at=stamp(memory.valid_from, zone),
        valid_to=maybe_stamp(memory.valid_to, zone),
        expires_at=maybe_stamp(memory.expires_at, zone),
        superseded=superseded,
        conflicts=[glimpse(conflict, zone) for conflict in conflicts],
        redacted=[],
        sensitive=list(memory.sensitive),
        semantic=semantic,
        notice=notices(
            _standing(memory, store.now),
            'If a superseded memory is still true, update it with action "restore".'
            if superseded
            else None,
            "The other memories shown may conflict with this one. Update it with their ids in "
            "`replaces` if they are outdated, or in `compatible_with` if they still hold."
            if conflicts
            else None,
            None if semantic else model_notice(service),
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
