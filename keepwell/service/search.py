"""Ranking what is in reach against a query."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from keepwell.domain import Access, Filter, Item, Memory, Passage, StoreError
from keepwell.retrieval.bm25 import BM25
from keepwell.retrieval.fusion import fuse
from keepwell.retrieval.terms import query_terms
from keepwell.service.core import Service
from keepwell.service.indexing import Embedding, embed_backlog, model_notice
from keepwell.storage.database import Store

CANDIDATES = 50
CATCH_UP = 32


@dataclass(frozen=True, slots=True)
class Question:
    texts: Sequence[str]
    filter: Filter
    embedding: Embedding | None
    shortfall: str | None
    """Why the search can't be wholly by meaning."""


@dataclass(frozen=True, slots=True)
class Hit:
    item: Item
    passage: Passage
    score: float
    parts: dict[str, float]


def prepare(service: Service, access: Access, texts: Sequence[str], filter: Filter) -> Question:
    """The slow part, which belongs outside a transaction."""
    encoder = service.encoder.get()
    if encoder is None:
        return Question(texts, filter, None, model_notice(service))
    with service.read(access) as store:
        waiting = store.passages.backlog_size(encoder.identity, filter.types)
    if 0 < waiting <= CATCH_UP:
        with suppress(StoreError):
            waiting -= embed_backlog(service, access, encoder, filter.types, CATCH_UP)
    shortfall = None
    if waiting > 0:
        service.work_due.set()
        shortfall = f"{waiting} passages are not embedded yet, and are found by keyword only."
    embedding = Embedding(encoder.identity, encoder.encode_queries(texts))
    return Question(texts, filter, embedding, shortfall)


def search(service: Service, store: Store, question: Question, limit: int = 10) -> list[Hit]:
    """Items with their best passage, best first."""
    found, depth = store.search, max(CANDIDATES, 3 * limit)
    terms = query_terms(" ".join(question.texts))
    bm25 = BM25(found.frequencies(terms), *found.totals())
    ids = found.matching(list(bm25.weights), question.filter, depth)
    cosines: dict[int, float] = {}
    if embedding := question.embedding:
        for vector in embedding.vectors:
            ids += found.nearest(embedding.model, vector, question.filter, depth)
        vectors = found.vectors(embedding.model, ids)
        cosines = {id: float((embedding.vectors @ vector).max()) for id, vector in vectors.items()}
    passages = found.passages(ids)
    items = store.items.get(passage.item_id for passage in passages)
    best: dict[str, Hit] = {}
    for one in passages:
        item, parts = items[one.item_id], fuse(cosines.get(one.id), one.passage.terms, bm25)
        if isinstance(item, Memory):
            relevance = max(sum(parts.values()), 0)
            parts["recency"] = relevance * 0.05 * service.settings.decay.strength(item, store.now)
            parts["importance"] = relevance * 0.1 * (item.importance - 0.5)
        hit = Hit(item, one.passage, sum(parts.values()), parts)
        if item.id not in best or hit.score > best[item.id].score:
            best[item.id] = hit
    return sorted(best.values(), key=lambda hit: -hit.score)
