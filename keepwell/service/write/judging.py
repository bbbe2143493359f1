"""Asking what one memory means for another. It is slow, so no lock may be held."""

from collections import ChainMap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from heapq import nlargest

from keepwell.domain import Access, Item, Memory
from keepwell.language import dates
from keepwell.language.classifier import FOREIGN, READ
from keepwell.language.duplicates import wording
from keepwell.language.judge import LONGEST, Case, ContradictionPolicy, Verdict, decide
from keepwell.language.outputs import Chances
from keepwell.policies.supersession import (
    Intent,
    Neighbour,
    Pair,
    Placement,
    Related,
    Verdicts,
    pair,
    pairs_to_judge,
    plan_place,
)
from keepwell.service.coding.todos import on_task
from keepwell.service.runtime import Service
from keepwell.service.understanding import Understanding
from keepwell.service.write import placing
from keepwell.service.write.indexing import describe_stored
from keepwell.service.write.related import read_related
from keepwell.service.write.retry import retried
from keepwell.storage.database import Store

USUAL_COSINE = 0.5
RIVALS = 2
TOGETHER = 16
MOST_DOUBTS = 48

Readings = Mapping[Pair, Chances | None]
"""None for a pair that is never judged."""


def verdicts_on(service: Service, memory: Memory, near: Iterable[Neighbour]) -> Verdicts:
    pairs = pairs_to_judge(memory, near)
    return _verdicts(service, pairs, read_pairs(service.understanding, pairs))


def _verdicts(service: Service, pairs: Mapping[Pair, float | None], read: Readings) -> Verdicts:
    found = judged(pairs, read, service.settings.contradictions)
    return {one: on_task(service, *one, pairs[one] or 0, said) for one, said in found.items()}


def read_pairs(understanding: Understanding, pairs: Iterable[Pair]) -> Readings:
    """In one run of each model. Those whose model isn't ready are left out."""
    found: dict[Pair, Chances | None] = {}
    asked: dict[bool, list[Pair]] = {False: [], True: []}
    for one in pairs:
        if max(len(said.text) for said in one) > LONGEST or not understanding.enabled:
            found[one] = None
        else:
            asked[_is_foreign(one)].append(one)
    for foreign, some in asked.items():
        texts = [(earlier.text, later.text) for later, earlier in some]
        found |= zip(some, understanding.relate(texts, foreign=foreign) or (), strict=False)
    return found


def judged(
    pairs: Mapping[Pair, float | None], read: Readings, policy: ContradictionPolicy
) -> Verdicts:
    """`pairs` are weighed against each other, and have their cosines."""
    found: dict[Pair, Verdict] = {one: "compatible" for one in pairs if one in read}
    for foreign in (False, True):
        cases = {
            one: Case(*one, chances, cosine or USUAL_COSINE)
            for one, cosine in pairs.items()
            if _is_foreign(one) == foreign and (chances := read.get(one))
        }
        found |= zip(cases, decide(list(cases.values()), policy), strict=True)
    return found


def _is_foreign(pair: Pair) -> bool:
    return any(FOREIGN in said.labels for said in pair)


def judge_stored(
    service: Service, access: Access, id: str, *, may_retire: bool
) -> Placement | None:
    """Sets a stored memory beside its neighbours, which is the work of its job.

    None if it is gone, unread or no longer current. The job stays until the models have done it.
    """
    return _judge_leading(service, access, [id], may_retire)[0]


def judge_in_order(
    service: Service, access: Access, ids: Sequence[str], *, may_retire: bool
) -> list[Placement | None]:
    """As `judge_stored` on each, but several share a run of the reader and a commit."""
    done: list[Placement | None] = []
    while len(done) < len(ids):
        service.foreground.give_way()
        done += _judge_leading(service, access, ids[len(done) : len(done) + TOGETHER], may_retire)
    return done


@retried
def _judge_leading(
    service: Service, access: Access, ids: Sequence[str], may_retire: bool
) -> list[Placement | None]:
    """It stops short of a memory whose neighbours the earlier ones have changed."""
    with service.read(access) as store:
        version = store.version
        read = {
            id: (memory, features, read_related(store, memory, features))
            for id, memory in store.items.get(ids).items()
            if isinstance(memory, Memory) and READ in memory.labels
            for features in [describe_stored(service, store, memory)]
        }
    if not read:
        return [None] * len(ids)
    pairs = {id: pairs_to_judge(one, related.near) for id, (one, _, related) in read.items()}
    readings = read_pairs(service.understanding, ChainMap(*pairs.values()))
    said = {id: _verdicts(service, its, readings) for id, its in pairs.items()}
    done: list[Placement | None] = []
    with service.write(access) as store:
        stale = store.version != version
        for id in ids:
            if id not in read:
                done.append(None)
                continue
            memory, features, related = read[id]
            if stale:
                current = store.items.get([id]).get(id)
                if not isinstance(current, Memory) or current.content != memory.content:
                    done.append(None)
                    continue
                memory, related = current, read_related(store, current, features)
                if done and pairs_to_judge(memory, related.near).keys() != pairs[id].keys():
                    break
            placement = _place(service, store, memory, related, said[id], may_retire)
            if features.embedding and (placement is None or placement.judged):
                store.jobs.claim("judge" if may_retire else "compare", id)
            # A conflict that is merely noted changes nobody's neighbours.
            stale |= bool(placement and (placement.closed or placement.memory != memory))
            done.append(placement)
    return done


def _place(
    service: Service,
    store: Store,
    memory: Memory,
    related: Related,
    verdicts: Verdicts,
    may_retire: bool,
) -> Placement | None:
    if memory.held or memory.status == "superseded":
        return None
    said = memory.stated_at.astimezone(service.settings.zone)
    intent = Intent(dates.stated_start(memory.spelt_out, said) != memory.valid_from, may_retire)
    placement = plan_place(memory, replace(related, same_key=()), verdicts, intent, store.now)
    placing.apply(store, placement, memory)
    return placement


def outranked(
    service: Service, general: Iterable[Item], others: Iterable[Item]
) -> dict[str, Memory]:
    """By the id of a user-scope memory, the project memory that takes its place in that project."""
    local = {
        one: wording(one.content)
        for one in others
        if isinstance(one, Memory)
        and one.scope.kind in ("project", "team")
        and one.source != "external"
    }
    found: dict[str, Memory] = {}
    doubts = {}
    for memory in general if local else ():
        if not isinstance(memory, Memory) or memory.scope.kind != "user" or memory.is_constraint:
            continue
        found.update((memory.id, one) for one in local if one.key and one.key == memory.key)
        terms = wording(memory.content)
        shared = {
            one: len(terms & its) / (len(its) + 2)
            for one, its in local.items()
            if not (one.key and memory.key)
        }
        for one in nlargest(RIVALS, filter(shared.get, shared), key=shared.__getitem__):
            doubts[pair(one, memory)] = memory.id, one
    policy = service.settings.contradictions.model_copy(update={"automatic": True})
    asked = dict.fromkeys(list(doubts)[:MOST_DOUBTS])
    verdicts = judged(asked, read_pairs(service.understanding, asked), policy)
    return dict(doubts[one] for one, said in verdicts.items() if said == "supersedes") | found
