"""Setting a memory beside those it may repeat, supersede or contradict."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from keepwell.domain import Filter, Memory, NotFound, spelt_out
from keepwell.language.contradiction import Evidence, Statement, Verdict, judge
from keepwell.language.duplicates import restates
from keepwell.policies import timeline
from keepwell.retrieval.bm25 import BM25
from keepwell.service.write.indexing import Features
from keepwell.settings import Settings
from keepwell.storage.database import Store
from keepwell.text.budget import shorten
from keepwell.text.terms import query_terms

NEAREST = 8
BEST_BY_KEYWORD = 5
MAX_CONFLICTS = 3
ALWAYS_JUDGED = 3
CLOSE = 0.6
SURE = 0.75


@dataclass(frozen=True, slots=True)
class Neighbour:
    memory: Memory
    verdict: Verdict
    duplicate: bool


def memories(store: Store, argument: str, ids: Collection[str]) -> list[Memory]:
    """An id that is held, or outside the caller's reach, is like one that never existed."""
    items = store.items.get(ids).values()
    found = {item.id: item for item in items if isinstance(item, Memory) and not item.held}
    for id in ids:
        if id not in found:
            raise NotFound(
                f"{argument}: no memory has the id {shorten(id, 40)!r}; find ids with recall"
            )
    return list(found.values())


def neighbours(
    store: Store, settings: Settings, memory: Memory, features: Features
) -> list[Neighbour]:
    """Memories of the same scope that concern the same thing, closest first."""
    similarity = _similar(store, memory, features)
    ids = store.items.with_slots(memory.scope, features.slots, memory.valid_from)
    ids += _worth_judging(similarity, memory.id)
    settled = store.links.partners([memory.id], "compatible")[memory.id]
    found = []
    for other in store.items.get(ids).values():
        if not isinstance(other, Memory) or other.scope != memory.scope:
            continue
        if other.id == memory.id or other.id in settled:
            continue
        if other.key and memory.key:
            continue  # the caller has said whether these share a slot
        cosine = similarity.get(other.id)
        later, earlier = (memory, other) if _is_news(memory, other) else (other, memory)
        verdict = judge(
            _statement(later), _statement(earlier), Evidence(cosine), settings.contradictions
        )
        if verdict == "supersedes" and (
            earlier.pinned or (_is_guess(later) and not _is_guess(earlier))
        ):
            verdict = "conflicts"
        duplicate = verdict == "compatible" and restates(memory.spelt_out, other.spelt_out, cosine)
        found.append(Neighbour(other, verdict, duplicate))
    return sorted(found, key=lambda one: -(similarity.get(one.memory.id) or 0))


def outranked(settings: Settings, general: Memory, others: Iterable[Memory]) -> Memory | None:
    """The project memory, if any, that takes a user-scope one's place inside that project."""
    if general.scope.kind != "user":
        return None
    rivals = [m for m in others if m.scope.kind in ("project", "team") and m.source != "external"]
    if not rivals:
        return None
    policy = settings.contradictions.model_copy(update={"automatic": True})
    for local in rivals:
        if local.key and general.key:
            if local.key == general.key:
                return local
        elif judge(_statement(local), _statement(general), Evidence(), policy) == "supersedes":
            return local
    return None


def arrange(
    store: Store,
    memory: Memory,
    near: Iterable[Neighbour],
    replaced: Iterable[Memory] = (),
    *,
    exact_start: bool,
) -> timeline.Arrangement:
    """`exact_start` is whether the caller gave the start, rather than its wording or the clock."""
    rivals = [one.memory for one in near if one.verdict == "supersedes"]
    if memory.key:
        rivals += [m for m in store.items.with_key(memory.scope, memory.key) if m.id != memory.id]
    corrected = [] if exact_start else [r for r in rivals if timeline.corrects(memory, r)]
    return timeline.place(memory, rivals, [*replaced, *corrected])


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


def raise_doubts(store: Store, memory: Memory, near: Iterable[Neighbour]) -> list[Memory]:
    """Notes conflicts and near-duplicates for `review`, and returns the conflicts."""
    if memory.valid_to and memory.valid_to <= store.now:
        return []
    current = [one for one in near if one.memory.status in ("active", "scheduled")]
    conflicts = [one.memory for one in current if one.verdict != "compatible"][:MAX_CONFLICTS]
    duplicates = [one.memory for one in current if one.duplicate][:1]
    raised = store.links.partners([memory.id], "conflict", "duplicate")[memory.id]
    for other in conflicts + duplicates:
        if other.id not in raised:
            store.links.add(memory, "conflict" if other in conflicts else "duplicate", other.id)
    return conflicts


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
    store.items.save(memory)
    return memory


def with_decay(settings: Settings, memory: Memory) -> Memory:
    due = settings.decay.fades_at(memory.kind, memory.confirmed_at, memory.confirmations)
    return replace(memory, fades_at=None if memory.pinned else due)


def refreshed(memory: Memory, now: datetime) -> Memory:
    """At full strength again."""
    return replace(memory, confirmed_at=max(now, memory.confirmed_at))


def confirmed(memory: Memory, now: datetime) -> Memory:
    return replace(refreshed(memory, now), confirmations=memory.confirmations + 1)


def _statement(memory: Memory) -> Statement:
    return Statement(memory.content, memory.kind, memory.source)


def _is_guess(memory: Memory) -> bool:
    """Extracted from anything but the user's own plain words."""
    return memory.confidence is not None and (memory.source != "user" or memory.confidence < SURE)


def _is_news(memory: Memory, other: Memory) -> bool:
    return other.valid_from <= memory.valid_from or timeline.corrects(memory, other)


def _worth_judging(similarity: dict[str, float | None], own_id: str) -> list[str]:
    """Parsing is most of a write's time, so past the nearest few only close ones are read."""
    cosines = {id: 1.0 if cosine is None else cosine for id, cosine in similarity.items()}
    ranked = sorted(cosines.keys() - {own_id}, key=lambda id: (-cosines[id], id))
    return [id for rank, id in enumerate(ranked) if rank < ALWAYS_JUDGED or cosines[id] >= CLOSE]


def _similar(store: Store, memory: Memory, features: Features) -> dict[str, float | None]:
    """Candidates by meaning and by keyword, with their cosine where there is one."""
    search = store.search
    same_scope = Filter(scopes=(memory.scope.kind,), statuses=("active", "scheduled", "archived"))
    opening = features.passages[0]
    terms = query_terms(spelt_out(memory.content[opening.start : opening.end], memory.dates))
    rarest = BM25(terms, search.frequencies(terms), search.totals()).shares
    ids = search.matching(list(rarest)[:8], same_scope, BEST_BY_KEYWORD)
    cosines: dict[int, float] = {}
    if embedding := features.embedding:
        query = embedding.vectors[0]
        ids += search.nearest(embedding.model, query, same_scope, NEAREST)
        vectors = search.vectors(embedding.model, ids)
        cosines = {
            id: float(embedding.calibration.as_reference(v @ query)) for id, v in vectors.items()
        }
    closest_last = sorted(search.passages(ids), key=lambda found: cosines.get(found.id, -1))
    return {found.item_id: cosines.get(found.id) for found in closest_last}
