"""Ranking what is in reach against a question, in small stages."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

import numpy as np

from keepwell.domain import Candidate, Filter, Item, ItemType, Memory, ModelError, Turn, spelt_out
from keepwell.language.duplicates import gist
from keepwell.retrieval import abstention
from keepwell.retrieval.bm25 import BM25
from keepwell.retrieval.fusion import REACH, TOLD_AFTER, Parts, reciprocal_ranks, weigh
from keepwell.retrieval.matching import Match, match_items
from keepwell.service.runtime import Service
from keepwell.service.search.leads import NO_LEADS, Leads, leads
from keepwell.service.search.preparation import Probe, Question
from keepwell.service.timing import stage
from keepwell.storage.database import Store
from keepwell.text.signs import signs
from keepwell.text.terms import query_terms

PER_RETRIEVER = {"memory": 24, "turn": 40}
SEEDS = 20
RERANKED = 30
# Shares of an item's relevance, so that neither can lift an irrelevant one.
RECENCY, IMPORTANCE = 0.04, 0.1
NEWS_HALF_LIFE_DAYS = 180


@dataclass(frozen=True, slots=True)
class Hit:
    item: Item
    passage: Candidate
    score: float
    parts: Parts


def search(
    service: Service,
    store: Store,
    question: Question,
    limit: int = 10,
    *,
    deep: bool = False,
    abstain: bool = True,
    strict: bool = False,
) -> list[Hit]:
    """The best items, a few more than `limit`, each with its best passage.

    With `strict`, each must be on topic by itself, not just worth showing beside one that is.
    """
    policy = service.settings.recall
    with stage("graph"):
        use_graph = "graph" in policy.retrievers and "memory" in question.texts
        found = leads(store, question.reading.text, question.filter) if use_graph else NO_LEADS
    totals = store.search.totals()
    matches: dict[str, Match] = {}
    for type in question.texts:
        matches |= _gather(service, store, question, type, found, totals, limit)
    with stage("fuse"):
        scores = _fuse(service, store, question, matches, found)
        # If even one retriever's share was not filled, a filter let no more than these through.
        whole = len(matches) < min(PER_RETRIEVER.values()) and all(question.probes.values())
        floor = abstention.floor_for(len(matches) if whole and question.narrowed else totals[0])
        on_topic = {id for id, m in matches.items() if abstention.is_on_topic(m, scores[id], floor)}
        if strict:
            scores = {id: s for id, s in scores.items() if id in on_topic}
        if policy.abstain:
            if abstain and not on_topic:
                return []
            scores = {
                id: s for id, s in scores.items() if not abstention.is_unrelated(matches[id], s)
            }
    if deep:
        with stage("rerank"):
            _rerank(service, question.reading.text, matches, scores)
    with stage("select"):
        ranked = _best_first(scores)
        turns = [id for id in ranked if matches[id].passage.thread_id]
        memories = [id for id in ranked if id in on_topic and not matches[id].passage.thread_id]
        abstention.lift_memories(scores, memories, turns)
        items = store.items.get(_best_first(scores)[: limit + limit // 2 + 2]).values()
        hits = [_hit(service, store, item, matches[item.id], scores[item.id]) for item in items]
        return _distinct(store, sorted(hits, key=lambda hit: -hit.score), matches)


def _gather(
    service: Service,
    store: Store,
    question: Question,
    type: ItemType,
    found: Leads,
    totals: tuple[int, int],
    limit: int,
) -> dict[str, Match]:
    """Memories and turns are retrieved apart, so that neither crowds the other out."""
    policy, probes = service.settings.recall, question.probes[type]
    depth = max(PER_RETRIEVER[type], 2 * limit)
    own = replace(question.filter, types=(type,))
    filters = [own, *(_within(own, question) if policy.weights["date"] else ())]
    ids: set[int] = set()
    wordings: list[BM25] = []
    if "keyword" in policy.retrievers:
        with stage("keyword"):
            terms = [query_terms(text) for text in (*question.texts[type], *found.rewrites)]
            frequencies = store.search.frequencies({term for some in terms for term in some})
            wordings = [BM25(some, frequencies, totals) for some in terms]
            for wording in wordings:
                for filter in filters:
                    ids.update(store.search.matching(list(wording.shares), filter, depth))
    with stage("vector"):
        for probe in probes:
            ids.update(store.candidates.among(list(probe.unstored), own))
            for vector in probe.vectors:
                for filter in filters:
                    ids.update(store.search.nearest(probe.model, vector, filter, depth))

    matches: dict[str, Match] = {}

    def add(passages: list[Candidate]) -> None:
        match_items(passages, wordings, [_cosines(store, p, passages) for p in probes], matches)

    with stage("match"):
        add(store.candidates.by_id(ids))
        more = _neighbours(store, matches.values(), own) if type == "turn" else found.memories
        add(store.candidates.of_items([id for id in more if id not in matches]))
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
    cosines = (np.stack(list(vectors.values())) @ probe.vectors.T).max(axis=1)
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
    service: Service, store: Store, question: Question, matches: dict[str, Match], found: Leads
) -> dict[str, Parts]:
    policy, reading = service.settings.recall, question.reading
    if policy.fusion == "rrf":
        return reciprocal_ranks(matches, found.memories)
    threads = {match.passage.thread_id or "" for match in matches.values()}
    spoke_in = store.candidates.threads_with(reading.speaker, threads) if reading.speaker else ()
    return weigh(reading, matches, spoke_in, found.memories, policy.weights)


def _rerank(
    service: Service, query: str, matches: dict[str, Match], scores: dict[str, Parts]
) -> None:
    reranker = service.reranker and service.reranker.get()
    head = _best_first(scores)[:RERANKED]
    if not reranker or not head:
        return
    places = {(m.passage.thread_id, m.passage.position): m.passage for m in matches.values()}

    def with_previous(passage: Candidate) -> str:
        previous = places.get((passage.thread_id, passage.position - 1))
        before = [_spoken(previous, previous.text[-200:])] if previous and not passage.start else []
        return "\n".join([*before, _spoken(passage, spelt_out(passage.text, passage.dates))])

    try:
        logits = reranker.score([(query, with_previous(matches[id].passage)) for id in head])[:, 0]
    except ModelError:
        return
    # Counted from the lowest, so that the head stays above the rest.
    gains = service.settings.recall.weights["reranker"] * (logits - logits.min())
    for id, gain in zip(head, gains.tolist(), strict=True):
        scores[id]["reranker"] = gain


def _spoken(passage: Candidate, text: str) -> str:
    return f"{passage.speaker}: {text}" if passage.speaker else text


def _hit(service: Service, store: Store, item: Item, match: Match, parts: Parts) -> Hit:
    relevance = max(sum(parts.values()), 0)
    age = max((store.now - item.valid_from).total_seconds() / 86_400, 0)
    fresh = 0.5 ** (age / NEWS_HALF_LIFE_DAYS)
    if isinstance(item, Memory):
        fresh = (fresh + service.settings.decay.strength(item, store.now)) / 2
        parts["importance"] = relevance * IMPORTANCE * (item.importance - 0.5)
    parts["recency"] = relevance * RECENCY * fresh
    return Hit(item, match.passage, sum(parts.values()), parts)


def _distinct(store: Store, hits: list[Hit], matches: dict[str, Match]) -> list[Hit]:
    """Drops what repeats another hit: a copy, or the turn that a memory was drawn from."""
    memories = [hit.item.id for hit in hits if isinstance(hit.item, Memory)]
    mixed = 0 < len(memories) < len(hits)
    links = store.links.partners(memories, "evidence") if mixed else {}
    told = {
        turn
        for memory, turns in links.items()
        for turn in turns
        # The turn may say more than the memory, and that may be what was asked for.
        if turn in matches and matches[turn].terms.keys() <= matches[memory].terms.keys()
    }
    gists = {hit.item.id: (gist(hit.passage.terms), signs(hit.passage.text)) for hit in hits}
    stated = {gists[id] for id in memories}
    kept: dict[object, Hit] = {}
    for hit in hits:
        item = hit.item
        if isinstance(item, Turn) and (item.id in told or gists[item.id] in stated):
            continue
        event = isinstance(item, Turn) or item.kind == "episode"
        who = item.speaker if isinstance(item, Turn) else (item.key, item.tags)
        when = item.valid_from.date() if event else None
        kept.setdefault((gists[item.id], who, when, hit.passage.length // 400), hit)
    return list(kept.values())


def _best_first(scores: dict[str, Parts]) -> list[str]:
    return sorted(scores, key=lambda id: -sum(scores[id].values()))
