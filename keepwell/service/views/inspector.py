"""Showing the machinery: why a recall ranks as it does, and what a write would do."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from keepwell.domain import Access, Memory, Relation
from keepwell.policies.supersession import Outcome
from keepwell.service.runtime import Service
from keepwell.service.timing import collect
from keepwell.service.tools.core import BlockView, core
from keepwell.service.tools.recall import Recall, Recalled, recall
from keepwell.service.write.admission import consult, plan
from keepwell.service.write.blocks import Core
from keepwell.service.write.drafting import Remember, draft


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
    """`remember`'s plan, not applied. A caller who may only read can see it too."""
    drafted = draft(service, replace(access, writable=access.readable), request)
    consulted = consult(service, access, drafted)
    with service.read(access) as store:
        placement = plan(store, service.settings.decay, drafted, consulted)
    repeats = [placement.memory] if placement.outcome == "reinforced" else []
    service.audit_read(access, [m.id for m in (*repeats, *placement.closed, *placement.conflicts)])
    return Rehearsal(
        placement.memory,
        placement.outcome,
        drafted.redacted,
        drafted.features.found.relations,
        repeats,
        placement.closed,
        placement.conflicts,
    )


def every_block(service: Service, access: Access) -> list[BlockView]:
    """`core` leaves out what exceeds an assistant's budget, and a person has none."""
    first = core(service, access, Core())
    if not first.notice:
        return first.blocks
    with service.read(access) as store:
        labels = [block.label for block in store.blocks.all()]
    wanted = dict.fromkeys([*(block.label for block in first.blocks), *labels])
    return [block for label in wanted for block in core(service, access, Core(label=label)).blocks]
