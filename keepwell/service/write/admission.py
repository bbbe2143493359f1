"""Storing a drafted memory: read what is related, judge it, plan, and apply the plan."""

from dataclasses import dataclass, field, replace

from keepwell.domain import Access, Memory, NotFound
from keepwell.language.classifier import READ
from keepwell.policies.access import require_may_replace
from keepwell.policies.decay import DecayPolicy
from keepwell.policies.supersession import Placement, Related, Verdicts, plan_new
from keepwell.service.runtime import Service
from keepwell.service.write import placing
from keepwell.service.write.drafting import Draft
from keepwell.service.write.indexing import index, relate
from keepwell.service.write.judging import verdicts_on
from keepwell.service.write.related import memories, read_related
from keepwell.storage.database import Store
from keepwell.text.budget import shorten


@dataclass(frozen=True, slots=True)
class Consulted:
    """What was read and judged before the lock was taken."""

    memory: Memory
    related: Related
    version: object
    verdicts: Verdicts = field(default_factory=dict)


def consult(service: Service, access: Access, draft: Draft) -> Consulted:
    with service.read(access) as store:
        read = _read(store, draft, neighbours=True)
    return replace(read, verdicts=verdicts_on(service, read.memory, read.related.near))


def plan(store: Store, decay: DecayPolicy, draft: Draft, consulted: Consulted | None) -> Placement:
    """With nothing `consulted`, as in an import, the neighbours are left to the memory's job."""
    read = consulted
    if read is None or read.version != store.version:
        read = _read(store, draft, neighbours=consulted is not None)
    verdicts = consulted.verdicts if consulted else {}
    placement = plan_new(read.memory, read.related, verdicts, draft.intent, store.now)
    judged = (
        placement.judged
        and bool(consulted and draft.features.embedding)
        and READ in read.memory.labels
    )
    return replace(placement, memory=decay.applied(placement.memory), judged=judged)


def admit(store: Store, draft: Draft, placement: Placement) -> Memory:
    """Applies the plan, and returns the memory as it is then stored."""
    memory = placement.memory
    if memory.id == draft.memory.id:
        store.item_writes.add(memory)
        index(store, memory, draft.features, new=True)
        if not placement.judged:
            store.jobs.add("judge" if draft.supersedes else "compare", memory)
    elif not draft.memory.held:
        memory = placing.save(store, memory)
        store.item_writes.save_labels(memory)
        if draft.features.given:
            relate(store, memory, draft.features, store.graph.given(memory))
    placing.apply(store, replace(placement, memory=memory), memory)
    if memory.held:
        store.links.defer_replacing(memory, draft.request.replaces)

    # Forgetting the evidence may erase what cites it, so a teammate's memory takes none.
    if memory.author in ("", store.access.user):
        for id in set(draft.request.evidence) - {memory.id}:
            store.links.add(memory, "evidence", id)
    store.controls.audit("hold" if memory.held else "write", [memory.id])
    if memory.scope.shared:
        store.controls.audit("share", [memory.id])
    # If it replaced a plan that was to follow it, its end has moved.
    return memories(store, "id", [memory.id])[0] if placement.closed else memory


def _read(store: Store, draft: Draft, *, neighbours: bool) -> Consulted:
    request, memory = draft.request, draft.memory
    replaced = memories(store, "replaces", request.replaces)
    cited = {item.id for item in store.items.get(request.evidence).values() if not item.held}
    if missing := [id for id in request.evidence if id not in cited]:
        raise NotFound(
            f"evidence: nothing has the id {shorten(missing[0], 40)!r}; use recall's ids"
        )
    scopes = {old.scope for old in replaced}
    if request.scope is None and len(scopes) == 1 and not replaced[0].scope.shared:
        memory = replace(memory, scope=replaced[0].scope)  # a correction belongs where the error is
    require_may_replace(memory.scope, replaced)
    related = read_related(store, memory, draft.features if neighbours else None, replaced)
    return Consulted(memory, related, store.version)
