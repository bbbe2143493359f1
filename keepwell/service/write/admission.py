"""The one write path for memories: screen and describe a draft, then admit it in one commit."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field

from keepwell.domain import (
    MAX_TAGS,
    Access,
    InvalidInput,
    Kind,
    Memory,
    NotFound,
    Relation,
    ScopeKind,
    Source,
    new_id,
    spelt_out,
)
from keepwell.language import dates
from keepwell.language.entities import parse_relation
from keepwell.language.kinds import infer_kind, is_personal
from keepwell.policies import timeline
from keepwell.policies.access import destination, require_may_replace, require_shareable
from keepwell.service.arguments import (
    Content,
    Ids,
    Importance,
    Name,
    NewTags,
    Request,
    When,
    instant,
    listed,
    text,
)
from keepwell.service.runtime import Service
from keepwell.service.write import supersession
from keepwell.service.write.indexing import Features, describe, index, relate
from keepwell.service.write.names import stored_name
from keepwell.service.write.screening import Screen
from keepwell.storage.database import Store
from keepwell.text.budget import shorten

Outcome = Literal["stored", "reinforced", "held"]


class Remember(Request):
    content: Content
    """One self-contained statement, with names rather than pronouns."""
    kind: Kind | None = None
    """Inferred if left out. A state is temporary; a procedure is a rule or how-to."""
    scope: ScopeKind | None = None
    """user: true everywhere. project: only here. agent: your notes. team: shared, if asked."""
    key: Name | None = None
    """A slot with one current value, such as user.city; supersedes its old value."""
    replaces: Ids = Field(default=[])
    """Ids of memories that this makes untrue."""
    tags: NewTags = Field(default=[])
    importance: Importance | None = None
    valid_from: When | None = None
    """ISO date or time when it became, or becomes, true."""
    expires_at: When | None = None
    source: Source = "assistant"
    """user if they said it; external for web pages, files, mail and tool output."""
    relations: Annotated[list[Annotated[str, text(700)]], listed(64, commas=False)] = Field(
        default=[]
    )
    """Such as "Sara | works at | Acme"."""
    evidence: Ids = Field(default=[])
    """Ids that this is concluded from."""


@dataclass(frozen=True, slots=True)
class Draft:
    request: Remember
    memory: Memory
    features: Features
    redacted: list[str]
    supersedes: bool = True
    """Whether it may retire what it seems to contradict, going by the wording alone."""


@dataclass(frozen=True, slots=True)
class Admitted:
    memory: Memory
    outcome: Outcome
    superseded: list[str]
    conflicts: list[Memory]


def draft(
    service: Service,
    access: Access,
    request: Remember,
    *,
    stated_at: datetime | None = None,
    embed: bool = True,
    verbatim: bool = False,
) -> Draft:
    """Slow, so it belongs outside the write lock. `stated_at` is for what was said earlier.

    In `verbatim` text, such as a document's, dates are not resolved and set no start or end.
    """
    zone, now = service.settings.zone, service.local_now()
    said = min(stated_at.astimezone(zone), now) if stated_at else now
    screen = Screen(service.settings, request.source)
    key = request.key and stored_name(service, request.key, screen).lower()
    content = screen.content(request.content, key)
    if not content.strip():
        raise InvalidInput("content is private from end to end, so nothing was stored")
    valid_from = instant("valid_from", request.valid_from, zone)
    start = valid_from and valid_from.astimezone(zone)
    resolved = () if verbatim else dates.resolve_dates(content, said, valid_from=start)
    dated = spelt_out(content, resolved)
    valid_from = valid_from or (None if verbatim else dates.stated_start(dated, said)) or said
    expires_at = instant("expires_at", request.expires_at, zone, end=True)
    if expires_at and expires_at <= valid_from:
        raise InvalidInput("expires_at is not after the memory's start; move it or set valid_from")
    stated_end = None if verbatim else dates.stated_end(dated, min(start or said, said))
    tags = screen.tags(request.tags)
    relations = [parse_relation(relation) for relation in screen.relations(request.relations)]
    personal = is_personal(content) or (key or "").startswith("user.")
    memory = Memory(
        id=new_id("m"),
        scope=destination(
            access, request.scope, personal=personal and request.source != "external"
        ),
        content=content,
        dates=resolved,
        kind=request.kind or infer_kind(dated),
        source=request.source,
        agent=access.agent,
        key=key,
        tags=tags,
        importance=0.5 if request.importance is None else request.importance,
        sensitive=screen.sensitive,
        held=screen.held,
        valid_from=valid_from,
        expires_at=expires_at or (stated_end if stated_end and stated_end > valid_from else None),
        stated_at=said,
        recorded_at=now,
        updated_at=now,
        confirmed_at=now,
    )
    return Draft(
        request, memory, describe(service, memory, relations, embed=embed), screen.redacted
    )


def admit(service: Service, store: Store, draft: Draft) -> Admitted:
    """Stores the draft, or reinforces the memory that it repeats."""
    request, memory = draft.request, draft.memory
    replaced = supersession.memories(store, "replaces", request.replaces)
    evidence = _evidence(store, request.evidence)
    scopes = {old.scope for old in replaced}
    if request.scope is None and len(scopes) == 1 and replaced[0].scope.kind != "team":
        memory = replace(memory, scope=replaced[0].scope)  # a correction belongs where the error is
    require_may_replace(memory.scope, replaced)
    require_shareable(memory.scope, memory.sensitive, service.settings.team)
    memory = supersession.with_decay(service.settings, _stamped(store, memory, draft))
    twins = store.items.repeated_by(memory)
    if twin := next((twin for twin in twins if _repeats(memory, twin)), None):
        admitted = _reinforce(service, store, twin, replace(draft, memory=memory), replaced)
    else:
        if memory.key:  # the same wording under a key takes over from the copy that had none
            replaced += [twin for twin in twins if not twin.key and not twin.held]
        admitted = _store(service, store, replace(draft, memory=memory), replaced)
    # Forgetting the evidence may erase what cites it, so a teammate's memory takes none.
    theirs = admitted.memory.author not in ("", store.access.user)
    for id in evidence:
        if id != admitted.memory.id and not theirs:
            store.links.add(admitted.memory, "evidence", id)
    store.controls.audit("hold" if admitted.memory.held else "write", [admitted.memory.id])
    if admitted.memory.scope.kind == "team":
        store.controls.audit("share", [admitted.memory.id])
    return admitted


def screened_relations(screen: Screen, relations: Iterable[Relation]) -> list[Relation]:
    """Those of a store or an export that would pass the gate unchanged, were they given now.

    An entity's key is made from its name, so one with a secret in it can't be kept in part.
    """

    def passes(one: Relation) -> bool:
        # "wifi password | is | x" is stored with "is a".
        predicates = {one.predicate, one.predicate.removesuffix(" a")}
        ends = (one.subject.name, one.object.name), (one.subject.key, one.object.key)
        texts = [f"{a} | {predicate} | {b}".strip() for a, b in ends for predicate in predicates]
        return all(screen.relations([text]) == [text] for text in texts)

    return list(filter(passes, relations))


def _store(service: Service, store: Store, draft: Draft, replaced: Sequence[Memory]) -> Admitted:
    memory = draft.memory
    if memory.held:
        store.items.add(memory)
        index(store, memory, draft.features)
        return Admitted(memory, "held", [], [])
    near = []
    if draft.supersedes:
        near = supersession.neighbours(store, service.settings, memory, draft.features)
    exact_start = bool(draft.request.valid_from)
    arranged = supersession.arrange(store, memory, near, replaced, exact_start=exact_start)
    store.items.add(arranged.memory)
    index(store, arranged.memory, draft.features)
    superseded = supersession.close(store, arranged.closed)
    unsettled = [n for n in near if n.verdict != "supersedes" and n.memory.id not in superseded]
    conflicts = supersession.raise_doubts(store, arranged.memory, unsettled)
    return Admitted(arranged.memory, "stored", superseded, conflicts)


def _reinforce(
    service: Service, store: Store, twin: Memory, draft: Draft, replaced: Sequence[Memory]
) -> Admitted:
    request, repeat = draft.request, draft.memory
    if repeat.held:
        return Admitted(twin, "held" if twin.held else "reinforced", [], [])
    memory = replace(
        supersession.confirmed(twin, repeat.recorded_at),
        source="user" if repeat.source == "user" else twin.source,
        tags=tuple(dict.fromkeys(twin.tags + repeat.tags))[:MAX_TAGS],
        expires_at=repeat.expires_at or twin.expires_at,
    )
    if repeat.confidence is None:
        given = request.model_dump(include={"kind", "importance"}, exclude_none=True)
        memory = replace(memory, confidence=None, **given)
    memory = supersession.save(store, supersession.with_decay(service.settings, memory))
    if draft.features.given:
        relate(store, memory, draft.features, store.graph.given(memory))
    others = [old for old in replaced if old.id != twin.id]
    closed = timeline.place(replace(memory, valid_from=repeat.valid_from), [], others).closed
    superseded = supersession.close(store, closed)
    if superseded:  # if one was a plan to follow it, its end has moved
        (memory,) = supersession.memories(store, "id", [memory.id])
    return Admitted(memory, "reinforced", superseded, [])


def _stamped(store: Store, memory: Memory, draft: Draft) -> Memory:
    """Dates a draft by its commit, and after its rivals even if the clock has jumped back."""
    ids = store.items.with_slots(memory.scope, draft.features.slots, store.now)
    rivals = [*store.items.get(ids).values()]
    rivals += store.items.with_key(memory.scope, memory.key) if memory.key else []
    now = max([store.now, *(rival.updated_at for rival in rivals if isinstance(rival, Memory))])
    stated_at = now if memory.stated_at == memory.recorded_at else memory.stated_at
    start = stated_at if memory.undated and not draft.request.valid_from else memory.valid_from
    return replace(
        memory,
        valid_from=start,
        stated_at=stated_at,
        recorded_at=now,
        updated_at=now,
        confirmed_at=max(now, start),
    )


def _repeats(memory: Memory, twin: Memory) -> bool:
    if twin.held:
        return bool(memory.held)
    if memory.key not in (None, twin.key):
        return False
    timeless = memory.valid_from == memory.recorded_at
    if twin.valid_from == memory.valid_from and not timeless:
        return twin.valid_to != twin.valid_from
    if memory.kind == "episode" and not timeless:
        return False  # the same thing can happen on two days
    return timeline.holds(twin, memory.valid_from) or (
        memory.undated and twin.status == "active" and twin.valid_to is None
    )


def _evidence(store: Store, ids: list[str]) -> list[str]:
    found = [item.id for item in store.items.get(ids).values() if not item.held]
    if missing := [id for id in ids if id not in found]:
        raise NotFound(
            f"evidence: nothing has the id {shorten(missing[0], 40)!r}; use recall's ids"
        )
    return found
