"""Background work. All of it can be cut short at any point and resumed by any process."""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import timedelta

from keepwell.domain import Access, Filter, ItemType, Memory, Scope
from keepwell.policies.access import own
from keepwell.service import reconcile
from keepwell.service.assisted import assist
from keepwell.service.backlog import busy_scopes
from keepwell.service.core import Service
from keepwell.service.extraction import extract_due
from keepwell.service.forgetting.applying import delete
from keepwell.service.forgetting.holdings import EVERY_STATUS
from keepwell.service.indexing import describe_stored, embed_backlog
from keepwell.service.results import Result, notices, optional

BATCH = 32
AGENT = "keepwell"


@dataclass(frozen=True, slots=True)
class Step:
    """One small piece of finished work."""

    embedded: int = 0
    compared: int = 0
    extracted: int = 0
    erased: int = 0


class Maintained(Result):
    embedded: int
    compared: int
    extracted: int
    erased: int
    erasure: str
    assisted: int | None = optional()
    """Changes that the LLM made, if there is one."""

    def lines(self) -> list[str]:
        return [
            f"Models are ready. Embedded {self.embedded} passages, extracted {self.extracted} "
            f"memories, compared {self.compared}, and erased {self.erased} items past retention. "
            f"Erasure: {self.erasure}."
            + ("" if self.assisted is None else f" The LLM made {self.assisted} changes.")
        ]


def maintain(service: Service, progress: Callable[[str], None]) -> Maintained:
    """Prepares the models and finishes all pending work."""
    steps = list(apply_policies(service))
    # Before the models, so that being offline can't hold up an erasure.
    service.database.finish_erasure()
    in_use = [
        model.prepare(progress).identity for model, _ in service.encoders_for(("memory", "turn"))
    ]
    if service.reranker:
        service.reranker.prepare(progress)
    embedded = 0
    for step in catch_up(service):
        steps.append(step)
        embedded += step.embedded
        progress(f"Embedded {embedded:,} passages")
    if service.settings.llm.enabled:
        progress("Asking the LLM")
    assisted = assist(service)
    for access in _each_scope(service):
        with service.write(access) as store:
            store.passages.drop_vectors(keep=in_use)
    done = service.database.finish_erasure()
    return Maintained(
        embedded=embedded,
        compared=sum(step.compared for step in steps),
        extracted=sum(step.extracted for step in steps),
        erased=sum(step.erased for step in steps),
        erasure="done" if done else "pending",
        assisted=assisted.changes if service.settings.llm.enabled else None,
        notice=notices(
            None if done else "Another program is reading the store; close it and run this again.",
            assisted.problem and f"The LLM's work is left for later: {assisted.problem}.",
        ),
    )


def catch_up(service: Service) -> Iterator[Step]:
    """Extraction, and what had to wait for a model."""
    for access in map(_own, busy_scopes(service)):
        with service.read(access) as store:
            types: tuple[ItemType, ...] = (
                ("memory", "turn") if store.candidates.has_turns() else ("memory",)
            )
        for model, of in service.encoders_for(types):
            encoder = model.get()
            while encoder and (embedded := embed_backlog(service, access, encoder, of, BATCH)):
                yield Step(embedded=embedded)
        if service.encoder.get():
            yield from _compare(service, access)
        for extracted in extract_due(service, access):
            yield Step(extracted=extracted)


def apply_policies(service: Service) -> Iterator[Step]:
    """Applies retention limits, and a changed decay policy."""
    for access in _each_scope(service):
        for scope in access.writable:
            _apply_decay(service, access, scope)
        yield Step(erased=_apply_retention(service, access))
    service.database.trim_audit(
        service.clock() - timedelta(days=service.settings.retention.audit_days)
    )


def _each_scope(service: Service) -> list[Access]:
    return [_own(scope) for scope in service.database.scopes()]


def _own(scope: Scope) -> Access:
    return own(scope.user, AGENT, [scope])


def _compare(service: Service, access: Access) -> Iterator[Step]:
    """Nobody is there to be told of a supersession, so this only raises doubts for `review`."""
    while True:
        with service.read(access) as store:
            due = store.chores.due("compare", BATCH)
        if not due:
            return
        done = 0
        with service.write(access) as store:
            for memory in store.items.get(due).values():
                if done and not service.foreground.idle_seconds():
                    break  # a call is waiting, perhaps for this lock
                done += 1
                claimed = store.chores.claim("compare", memory.id)
                if claimed and isinstance(memory, Memory) and memory.status == "active":
                    features = describe_stored(service, store, memory)
                    near = reconcile.neighbours(store, service.settings, memory, features)
                    reconcile.raise_doubts(
                        store, memory, [n for n in near if not n.memory.valid_to]
                    )
        yield Step(compared=done)


def _apply_decay(service: Service, access: Access, scope: Scope) -> None:
    decay = service.settings.decay
    policy = hashlib.sha256(decay.model_dump_json().encode()).hexdigest()[:16]
    with service.read(access) as store:
        if store.chores.decay_policy(scope) == policy:
            return
    with service.write(access) as store:
        store.chores.apply_decay_policy(scope, policy, decay.fades_at)


def _apply_retention(service: Service, access: Access) -> int:
    retention = service.settings.retention
    memories = Filter(statuses=EVERY_STATUS)
    turns = Filter(types=("turn",), statuses=EVERY_STATUS)
    held_turns = Filter(types=("turn",), statuses=("held",))
    limits = [
        (memories, retention.shortest_memory_days),
        (turns, retention.turn_days),
        (held_turns, retention.held_days),
    ]
    if not any(days for _, days in limits):
        return 0
    with service.write(access) as store:
        old = [
            id
            for filter, days in limits
            if days
            for id in store.items.ids(filter, recorded_before=store.now - timedelta(days=days))
        ]
        outlived = [
            item
            for item in store.items.get(old).values()
            if not isinstance(item, Memory) or retention.outlived(item, store.now)
        ]
        delete(store, outlived)
        if retention.turn_days:
            cutoff = store.now - timedelta(days=retention.turn_days)
            store.threads.erase([t for t in store.threads.latest() if t.updated_at < cutoff])
    return len(outlived)
