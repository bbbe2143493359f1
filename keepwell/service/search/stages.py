"""The stages of a search: what each reads of the store, and hands to `keepwell.retrieval`."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from heapq import nlargest

import numpy as np

from keepwell.domain import Candidate, Filter, Item, ItemType, Memory, ModelError
from keepwell.policies.decay import DecayPolicy
from keepwell.retrieval import abstention
from keepwell.retrieval.bm25 import BM25
from keepwell.retrieval.fusion import REACH, TOLD_AFTER, Parts, reciprocal_ranks, weigh
from keepwell.retrieval.matching import Match, inherit, match_items
from keepwell.retrieval.reranking import rerank
from keepwell.retrieval.selection import (
    Hit,
    best_first,
    distinct,
    for_whom,
    in_time,
    lift_memories,
    newer_first,
    scored,
)
from keepwell.service.runtime import Service
from keepwell.service.search.leads import NO_LEADS, Leads, leads
from keepwell.service.search.preparation import Probe, Question
from keepwell.service.search.trail import Trail
from keepwell.service.timing import stage
from keepwell.settings import Settings
from keepwell.storage.database import Store
from keepwell.text.terms import query_terms

PER_RETRIEVER = {"memory": 24, "turn": 40}
SEEDS = 20
SUCCESSORS = 3


def search(
    service: Service,
    store: Store,
    question: Question,
    limit: int = 10,
    *,
    deep: bool = False,
    abstain: bool = True,
    strict: bool = False,
    trail: Trail | None = None,
) -> list[Hit]:
    """The best items, a few more than `limit`, each with its best passage.

    With `strict`, each must be on topic by itself, not just worth showing beside one that is.
    """
    policy, trail = service.settings.recall, trail or Trail()
    with stage("graph"):
        use_graph = "graph" in policy.retrievers and "memory" in question.texts
        found = leads(store, question.reading.text, question.filter) if use_graph else NO_LEADS
    totals = store.search.totals()
    matches: dict[str, Match] = {}
    for type in question.texts:
        matches |= _gather(service.settings, store, question, type, found, totals, limit, trail)
    with stage("fuse"):
        scores = _fuse(service.settings, store, question, matches, found)
        trail.led_to, trail.kept["gathered"], trail.parts = found.memories, matches, dict(scores)
        # If even one retriever's share was not filled, a filter let no more than these through.
        whole = len(matches) < min(PER_RETRIEVER.values()) and all(question.probes.values())
        floor = abstention.floor_for(len(matches) if whole and question.narrowed else totals[0])
        scores, on_topic = abstention.relevant(
            matches, scores, floor, strict=strict, drop=policy.abstain
        )
        strange = not found.memories and abstention.is_of_a_stranger(
            question.reading.names, [matches[id] for id in on_topic], floor
        )
        if policy.abstain and abstain and (strange or not on_topic):
            trail.kept["relevant"] = ()
            return []
    if deep:
        with stage("rerank"):
            _rerank(service, question.reading.text, matches, scores)
    with stage("select"):
        lift_memories(scores, matches, on_topic)
        items = store.items.get(best_first(scores)[: limit + limit // 2 + 2])
        trail.kept["relevant"], trail.kept["best"] = scores, items
        hits = _selected(service.settings.decay, store, question, items, matches, scores)
        trail.keep("distinct", hits)
        if policy.abstain and abstain:
            hits = abstention.unpadded(hits, matches, request=question.intent == "request")
        trail.keep("strong", hits)
        return hits


def _selected(
    decay: DecayPolicy,
    store: Store,
    question: Question,
    items: Mapping[str, Item],
    matches: Mapping[str, Match],
    scores: Mapping[str, Parts],
) -> list[Hit]:
    strengths = {
        m.id: decay.strength(m, store.now) for m in items.values() if isinstance(m, Memory)
    }
    hits = [
        scored(i, matches[id], scores[id], strengths.get(id, 1), store.now)
        for id, i in items.items()
    ]
    hits = [
        in_time(hit, question.reading, store.now, past=question.intent == "past") for hit in hits
    ]
    hits = [for_whom(hit, question.reading) for hit in hits]
    sources = store.links.partners(strengths, "evidence") if len(strengths) < len(hits) else {}
    hits = distinct(sorted(hits, key=lambda hit: -hit.score), matches, sources)
    reading = question.reading
    of_a_time = question.intent == "past" or reading.asks_when or reading.periods
    return hits if of_a_time else newer_first(hits, matches)


def _gather(
    settings: Settings,
    store: Store,
    question: Question,
    type: ItemType,
    found: Leads,
    totals: tuple[int, int],
    limit: int,
    trail: Trail,
) -> dict[str, Match]:
    """Memories and turns are retrieved apart, so that neither crowds the other out."""
    policy, probes = settings.recall, question.probes[type]
    depth = max(PER_RETRIEVER[type], 2 * limit)
    own = replace(question.filter, types=(type,))
    filters = [own, *(_within(own, question) if policy.weights["date"] else ())]
    by_keyword: list[int] = []
    by_vector: list[int] = []
    wordings: list[BM25] = []
    if "keyword" in policy.retrievers:
        with stage("keyword"):
            terms = [query_terms(text) for text in (*question.texts[type], *found.rewrites)]
            frequencies = store.search.frequencies({term for some in terms for term in some})
            wordings = [BM25(some, frequencies, totals) for some in terms]
            for wording in wordings:
                for filter in filters:
                    by_keyword += store.search.matching(list(wording.shares), filter, depth)
    with stage("vector"):
        for probe in probes:
            by_vector += store.candidates.among(list(probe.unstored), own)
            for vector in probe.vectors:
                for filter in filters:
                    by_vector += store.search.nearest(probe.model, vector, filter, depth)
    trail.passages["keyword"] += by_keyword
    trail.passages["vector"] += by_vector

    matches: dict[str, Match] = {}

    def add(passages: list[Candidate]) -> None:
        match_items(passages, wordings, [_cosines(store, p, passages) for p in probes], matches)

    with stage("match"):
        add(store.candidates.by_id({*by_keyword, *by_vector}))
        more = _neighbours(store, matches.values(), own) if type == "turn" else found.memories
        add(store.candidates.of_items([id for id in more if id not in matches]))
        if type == "memory" and question.intent == "past":
            for id in nlargest(SUCCESSORS, matches, key=lambda id: matches[id].score):
                formers = [memory.id for memory in store.items.superseded_by(id)]
                passages = store.candidates.of_items(formers)
                allowed = store.candidates.among([passage.id for passage in passages], own)
                add([passage for passage in passages if passage.id in allowed])
                for former in matches.keys() & formers:
                    inherit(matches[former], matches[id])
    return matches


def _within(filter: Filter, question: Question) -> list[Filter]:
    """A search of each period that the query names, lest other times fill the candidates."""
    return [
        replace(
            filter,
            since=max(period.start, filter.since or period.start),
            until=min(end, filter.until or end),
        )
        for period in question.reading.periods
        for end in [period.end + TOLD_AFTER]
    ]


def _cosines(store: Store, probe: Probe, passages: list[Candidate]) -> dict[int, float]:
    vectors = store.search.vectors(probe.model, [passage.id for passage in passages])
    vectors |= {one.id: probe.unstored[one.id] for one in passages if one.id in probe.unstored}
    if not vectors:
        return {}
    cosines = (np.array(list(vectors.values())) @ probe.vectors.T).max(axis=1)
    return dict(zip(vectors, probe.calibration.standard(cosines).tolist(), strict=True))


def _neighbours(store: Store, matches: Iterable[Match], filter: Filter) -> Collection[str]:
    seeds = sorted(matches, key=lambda match: -match.score)[:SEEDS]
    places = {
        (seed.passage.thread_id or "", seed.passage.position + offset)
        for seed in seeds
        for offset in range(-REACH, REACH + 1)
    }
    return store.candidates.turns_at(places, filter)


def _fuse(
    settings: Settings, store: Store, question: Question, matches: dict[str, Match], found: Leads
) -> dict[str, Parts]:
    policy, reading = settings.recall, question.reading
    if policy.fusion == "rrf":
        return reciprocal_ranks(matches, found.memories)
    threads = {match.passage.thread_id or "" for match in matches.values()}
    spoke_in = store.candidates.threads_with(reading.speaker, threads) if reading.speaker else ()
    return weigh(reading, matches, spoke_in, found.memories, policy.weights)


def _rerank(
    service: Service, query: str, matches: dict[str, Match], scores: dict[str, Parts]
) -> None:
    reranker = service.reranker and service.reranker.get()
    if reranker and scores:
        weight = service.settings.recall.weights["reranker"]
        with suppress(ModelError):
            rerank(
                query, matches, scores, lambda pairs: reranker.score(pairs)[:, 0].tolist(), weight
            )
