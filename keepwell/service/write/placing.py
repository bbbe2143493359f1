"""Applying a placement, and what follows when a memory ends."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from keepwell.domain import LinkKind, Memory
from keepwell.policies import timeline
from keepwell.policies.supersession import Intent, Placement, Related, plan_place
from keepwell.service.write.related import heirs, same_key
from keepwell.storage.database import Store


def apply(store: Store, placement: Placement, stored: Memory) -> None:
    """`stored` is the memory as the store has it now."""
    memory = placement.memory
    if memory.valid_to and memory.valid_to != stored.valid_to:
        close(store, [memory])
    elif memory != stored:
        save(store, memory)
    close(store, placement.closed)
    doubts = [*placement.conflicts, *placement.duplicates]
    raised = store.links.partners([memory.id], "conflict", "duplicate")[memory.id] if doubts else []
    for other in doubts:
        if other.id not in raised:
            kind: LinkKind = "conflict" if other in placement.conflicts else "duplicate"
            store.links.add(memory, kind, other.id)


def place(store: Store, memory: Memory, replaced: Sequence[Memory] = ()) -> Placement:
    """Fits a stored memory among its key's other values, and ends those that it replaces."""
    related = Related(
        same_key=same_key(store, memory), replaced=replaced, heirs=heirs(store, memory, replaced)
    )
    placement = plan_place(memory, related, {}, Intent(), store.now)
    apply(store, placement, memory)
    return placement


def retire(store: Store, memory: Memory, at: datetime, successor: str | None = None) -> None:
    close(store, [timeline.close(memory, at, successor)])


def close(store: Store, closed: Sequence[Memory]) -> list[str]:
    dropped = {m.id: m for m in closed if m.status == "scheduled" and m.valid_to == m.valid_from}
    plans = [plan for plan in store.items.get(dropped).values() if isinstance(plan, Memory)]
    for memory in closed:
        save(store, memory)
        withdraw_insights(store, memory)
    for plan in sorted(plans, key=lambda plan: plan.valid_from):
        _give_way(store, plan, dropped[plan.id].superseded_by)
    if closed:
        store.controls.audit("supersede", [memory.id for memory in closed])
    return [memory.id for memory in closed]


def _give_way(store: Store, plan: Memory, successor: str | None) -> None:
    """What a replaced plan would have ended holds on: until the new plan, if there is one."""
    new = store.items.get([successor]).get(successor) if successor else None
    if new and new.scope == plan.scope and new.valid_from >= plan.valid_from:
        plan = timeline.close(plan, new.valid_from, new.id)
    call_off(store, plan)


def withdraw_insights(store: Store, evidence: Memory) -> None:
    """An insight holds no longer than its evidence, in whichever of the user's scopes it lies."""
    wide = store.widened([evidence.id])
    for insight in wide.items.get(wide.links.citing([evidence.id])).values():
        # An insight may well cite the memories that it replaces.
        if (
            isinstance(insight, Memory)
            and insight.kind == "insight"
            and insight.id != evidence.superseded_by
        ):
            withdrawn = timeline.close(
                insight, max(evidence.valid_to or store.now, store.now), None
            )
            if insight.valid_to is None:
                close(wide, [withdrawn])


def call_off(store: Store, plan: Memory) -> None:
    """A change that is dropped before it begins leaves what holds now in place."""
    if plan.status == "scheduled":
        for predecessor in store.items.superseded_by(plan.id):
            if predecessor.valid_to and predecessor.valid_to > predecessor.valid_from:
                longer = timeline.cancel(plan, predecessor)
                rivals = store.items.with_key(longer.scope, longer.key) if longer.key else []
                later = [m for m in rivals if m.valid_from >= plan.valid_from and m.id != plan.id]
                save(store, timeline.place(longer, later).memory)


def save(store: Store, memory: Memory) -> Memory:
    memory = replace(memory, updated_at=max(store.now, memory.updated_at))
    store.item_writes.save(memory)
    return memory
