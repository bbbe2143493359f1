"""Applying retention limits, and a changed decay policy."""

import hashlib
from collections.abc import Iterator
from datetime import timedelta

from keepwell.domain import Access, Filter, Memory, Scope
from keepwell.service.background.backlog import Step, each_scope
from keepwell.service.forgetting.applying import delete
from keepwell.service.forgetting.holdings import EVERY_STATUS
from keepwell.service.runtime import Service


def apply_policies(service: Service) -> Iterator[Step]:
    """Applies retention limits, a changed decay policy, and a new version of derived data."""
    for access in each_scope(service.database):
        with service.read(access) as store:
            behind = store.jobs.are_behind()
        if behind:
            with service.write(access) as store:
                store.jobs.renew()
        for scope in access.writable:
            _apply_decay(service, access, scope)
        yield Step(erased=_apply_retention(service, access))
    service.database.trim_audit(
        service.clock() - timedelta(days=service.settings.retention.audit_days)
    )


def _apply_decay(service: Service, access: Access, scope: Scope) -> None:
    decay = service.settings.decay
    policy = hashlib.sha256(decay.model_dump_json().encode()).hexdigest()[:16]
    with service.read(access) as store:
        if store.jobs.decay_policy(scope) == policy:
            return
    with service.write(access) as store:
        store.jobs.apply_decay_policy(scope, policy, decay.fades_at)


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
