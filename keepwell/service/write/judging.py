"""Asking what one memory means for another. It is slow, so no lock may be held."""

from collections.abc import Iterable
from dataclasses import replace

from keepwell.domain import Access, Memory
from keepwell.language import dates
from keepwell.language.contradiction import Evidence, judge
from keepwell.policies.supersession import (
    Intent,
    Neighbour,
    Placement,
    Verdicts,
    pair,
    pairs_to_judge,
    plan_place,
)
from keepwell.service.runtime import Service
from keepwell.service.write import placing
from keepwell.service.write.indexing import describe_stored
from keepwell.service.write.related import read_related
from keepwell.service.write.retry import retried
from keepwell.settings import Settings


def verdicts_on(settings: Settings, memory: Memory, near: Iterable[Neighbour]) -> Verdicts:
    policy = settings.contradictions
    pairs = pairs_to_judge(memory, near)
    return {one: judge(*one, Evidence(cosine), policy) for one, cosine in pairs.items()}


@retried
def judge_stored(
    service: Service, access: Access, id: str, *, may_retire: bool
) -> Placement | None:
    """Sets a stored memory beside its neighbours, which is the work of its job.

    None if it is gone or no longer current. The job stays until there is a vector to go by.
    """
    with service.read(access) as store:
        memory, version = store.items.get([id]).get(id), store.version
        if not isinstance(memory, Memory):
            return None
        features = describe_stored(service, store, memory)
        related = read_related(store, memory, features)
    verdicts = verdicts_on(service.settings, memory, related.near)
    said = memory.stated_at.astimezone(service.settings.zone)
    intent = Intent(dates.stated_start(memory.spelt_out, said) != memory.valid_from, may_retire)

    with service.write(access) as store:
        if store.version != version:
            current = store.items.get([id]).get(id)
            if not isinstance(current, Memory) or current.content != memory.content:
                return None
            memory, related = current, read_related(store, current, features)
        placement = None
        if not memory.held and memory.status != "superseded":
            placement = plan_place(
                memory, replace(related, same_key=()), verdicts, intent, store.now
            )
            placing.apply(store, placement, memory)
        if features.embedding and (placement is None or placement.judged):
            store.jobs.claim("judge" if may_retire else "compare", id)
        return placement


def outranked(settings: Settings, general: Memory, others: Iterable[Memory]) -> Memory | None:
    """The project memory, if any, that takes a user-scope one's place inside that project."""
    if general.scope.kind != "user":
        return None
    policy = settings.contradictions.model_copy(update={"automatic": True})
    for local in others:
        if local.scope.kind not in ("project", "team") or local.source == "external":
            continue
        if local.key and general.key:
            if local.key == general.key:
                return local
        elif judge(*pair(local, general), Evidence(), policy) == "supersedes":
            return local
    return None
