"""Why a recall gives what it gives, and why it leaves out the rest."""

import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, get_args

from keepwell.domain import Access, Filter, Item, Memory, NotFound, Status
from keepwell.policies.timeline import holds
from keepwell.retrieval.fusion import Parts
from keepwell.service.search.preparation import prepare
from keepwell.service.search.stages import search
from keepwell.service.search.trail import Cut, Trail
from keepwell.service.timing import collect
from keepwell.service.tools.recall import Recall, Recalled, recall
from keepwell.service.views.viewer import Viewer
from keepwell.storage.database import Store

MOST_LEFT_OUT = 25
MOST_CANDIDATES = 60
_ANY_STATUS = Filter(statuses=get_args(Status))

Reason = Cut | Status | Literal["agent", "project", "isolated", "type", "then", "budget"]
"""A cut that it didn't pass, a status that wasn't searched, or what else kept it out."""


@dataclass(frozen=True, slots=True)
class Omission:
    item: Item
    reason: Reason | None
    """None if it is among the results after all."""


@dataclass(frozen=True, slots=True)
class Candidates:
    count: int
    first: Sequence[Item]


@dataclass(frozen=True, slots=True)
class Trace:
    recalled: Recalled
    """Just what an assistant gets."""
    parts: Mapping[str, Parts]
    candidates: Mapping[str, Candidates]
    """By retriever, and then by cut."""
    left_out: Sequence[Omission]
    asked_about: Omission | None
    stages: Mapping[str, float]
    """Seconds."""
    seconds: float


def trace(viewer: Viewer, access: Access, request: Recall, about: str | None) -> Trace:
    """What is left out is looked for in all that the person has, whatever its status."""
    service, trail, started = viewer.service, Trail(), time.perf_counter()
    with collect() as stages:
        recalled = recall(service, access, request, trail)
    seconds = time.perf_counter() - started
    returned = {result.id for result in recalled.results}
    wider = prepare(service, viewer.everything, [request.query], _ANY_STATUS)
    with service.read(viewer.everything) as store:
        hits = search(service, store, replace(wider, filter=_ANY_STATUS), MOST_LEFT_OUT)
        # Search gives one of several copies, and each may be left out for its own reason.
        near = store.overview.with_copies([h.item.id for h in hits], _ANY_STATUS, 2 * MOST_LEFT_OUT)
        ids = [*trail.kept["limited"], *near, *trail.kept.get("best", ())]
        others = store.items.get(id for id in ids if id not in returned).values()
        asked = store.items.get([about]).get(about) if about else None
        candidates = _candidates(store, trail)
    if about and not (asked and viewer.may_see(asked)):
        raise NotFound("no memory of yours has that id; copy it from the top of the memory's page")
    omitted = list(filter(viewer.may_see, others))[:MOST_LEFT_OUT]
    shown = [*omitted, *(item for some in candidates.values() for item in some.first)]
    service.audit_read(viewer.everything, dict.fromkeys(i.id for i in (*shown, asked) if i))
    return Trace(
        recalled,
        trail.parts,
        candidates,
        [Omission(item, _reason(item, access, trail, returned)) for item in omitted],
        Omission(asked, _reason(asked, access, trail, returned)) if asked else None,
        stages,
        seconds,
    )


def _candidates(store: Store, trail: Trail) -> dict[str, Candidates]:
    found: dict[str, Collection[str]] = {}
    for retriever, passages in trail.passages.items():
        items = {one.id: one.item_id for one in store.search.passages(set(passages))}
        found[retriever] = dict.fromkeys(items[id] for id in passages if id in items)
    if trail.passages:
        found["graph"] = trail.led_to
    for cut, ids in trail.kept.items():
        found[cut] = sorted(ids, key=lambda id: -sum(trail.parts.get(id, {}).values()))
    first = {name: list(ids)[:MOST_CANDIDATES] for name, ids in found.items()}
    known = store.items.get(id for ids in first.values() for id in ids)
    return {
        name: Candidates(len(found[name]), [known[id] for id in ids if id in known])
        for name, ids in first.items()
    }


def _reason(item: Item, access: Access, trail: Trail, returned: Collection[str]) -> Reason | None:
    if item.id in returned:
        return None
    if item.id in trail.kept["limited"]:
        return "budget"
    if item.held:
        return "held"
    if item.scope not in access.readable:
        if item.scope.kind == "user":
            return "isolated"
        here = item.scope.project == (access.project.id if access.project else "")
        return "agent" if here and item.scope.kind == "agent" else "project"
    cut = next(cut for cut, ids in trail.kept.items() if item.id not in ids)
    return _filtered(item, trail.filter) or cut if cut in ("gathered", "listed") else cut


def _filtered(item: Item, filter: Filter) -> Reason | None:
    if item.type not in filter.types:
        return "type"
    if at := filter.as_of:
        held_then = holds(item, at) if isinstance(item, Memory) else item.valid_from <= at
        return None if held_then else "then"
    return None if item.status in filter.statuses else item.status
