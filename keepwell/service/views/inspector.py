"""Showing the machinery: why a recall ranks as it does, and what a write would do."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from keepwell.domain import Access, Memory, Relation
from keepwell.policies.access import require_shareable
from keepwell.service.runtime import Service
from keepwell.service.timing import collect
from keepwell.service.tools.core import BlockView, core
from keepwell.service.tools.recall import Recall, Recalled, recall
from keepwell.service.write import supersession
from keepwell.service.write.admission import Outcome, Remember, draft
from keepwell.service.write.blocks import Core


@dataclass(frozen=True, slots=True)
class Trace:
    recalled: Recalled
    stages: Mapping[str, float]
    """Seconds."""
    seconds: float


@dataclass(frozen=True, slots=True)
class Rehearsal:
    memory: Memory
    outcome: Outcome
    redacted: Sequence[str]
    relations: Sequence[Relation]
    repeats: Sequence[Memory] = ()
    supersedes: Sequence[Memory] = ()
    conflicts: Sequence[Memory] = ()


def trace(service: Service, access: Access, request: Recall) -> Trace:
    started = time.perf_counter()
    with collect() as stages:
        recalled = recall(service, access, request.model_copy(update={"explain": True}))
    return Trace(recalled, stages, time.perf_counter() - started)


def rehearse(service: Service, access: Access, request: Remember) -> Rehearsal:
    """Takes `remember`'s steps up to its first write. A caller who may only read can too."""
    drafted = draft(service, replace(access, writable=access.readable), request)
    memory, features = drafted.memory, drafted.features
    require_shareable(memory.scope, memory.sensitive, service.settings.team)
    result = Rehearsal(memory, "stored", drafted.redacted, features.found.relations)
    if memory.held:
        return replace(result, outcome="held")
    with service.read(access) as store:
        twins = [m for m in store.items.repeated_by(memory) if _current(m)]
        if twins:
            result = replace(result, outcome="reinforced", repeats=twins[:1])
        else:
            near = supersession.neighbours(store, service.settings, memory, features)
            closed = supersession.arrange(store, memory, near, exact_start=False).closed
            doubts = [n.memory for n in near if n.verdict not in ("compatible", "supersedes")]
            conflicts = [other for other in doubts if other.status in ("active", "scheduled")]
            result = replace(
                result, supersedes=closed, conflicts=conflicts[: supersession.MAX_CONFLICTS]
            )
    service.audit_read(
        access, [m.id for m in (*result.repeats, *result.supersedes, *result.conflicts)]
    )
    return result


def every_block(service: Service, access: Access) -> list[BlockView]:
    """`core` leaves out what exceeds an assistant's budget, and a person has none."""
    first = core(service, access, Core())
    if not first.notice:
        return first.blocks
    with service.read(access) as store:
        labels = [block.label for block in store.blocks.all()]
    wanted = dict.fromkeys([*(block.label for block in first.blocks), *labels])
    return [block for label in wanted for block in core(service, access, Core(label=label)).blocks]


def _current(memory: Memory) -> bool:
    return memory.status in ("active", "archived")
