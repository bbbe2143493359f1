"""How surely a search's hit bears on a prompt, by measures that don't depend on the other hits."""

from collections.abc import Sequence

from keepwell.domain import Memory
from keepwell.retrieval.bm25 import BM25
from keepwell.retrieval.selection import Hit
from keepwell.service.search.preparation import Question
from keepwell.storage.database import Store
from keepwell.text.terms import query_terms

# Added to the cosine. Chosen on benchmarks/projects/python.toml, as the bars were.
WORDS, IDENTIFIER = 0.4, 0.1
TURN_BAR, EXTRACTED_BAR, MEMORY_BAR = 0.7, 0.62, 0.42
WORDS_ALONE = 0.05
"""With no vector, all there is to go by is the share of the prompt's rare words."""
BEHIND_THE_BEST = 0.12


def bearing_on(store: Store, question: Question, hits: Sequence[Hit]) -> list[Hit]:
    """Those that clear their bar and are not far behind the best of their type, best first."""
    terms = query_terms(question.reading.text)
    shares = BM25(terms, store.search.frequencies(terms), store.search.totals()).shares
    margins: dict[str, float] = {}
    for hit in hits:
        cover = sum(shares.get(term, 0) for term in set(hit.passage.terms))
        if (cosine := _cosine(store, question, hit)) is None:
            margins[hit.item.id] = cover - WORDS_ALONE
        else:
            named = not question.reading.identifiers.isdisjoint(hit.passage.terms)
            margins[hit.item.id] = cosine + WORDS * cover + IDENTIFIER * named - _bar(hit)
    ranked = sorted(hits, key=lambda hit: -margins[hit.item.id])
    best = {hit.item.type: margins[hit.item.id] for hit in ranked[::-1]}
    return [h for h in ranked if margins[h.item.id] >= max(best[h.item.type] - BEHIND_THE_BEST, 0)]


def _bar(hit: Hit) -> float:
    """What was stored on purpose gets the benefit of the doubt."""
    if not isinstance(hit.item, Memory):
        return TURN_BAR
    return MEMORY_BAR if hit.item.confidence is None else EXTRACTED_BAR


def _cosine(store: Store, question: Question, hit: Hit) -> float | None:
    id = hit.passage.id
    for probe in question.probes[hit.item.type][:1]:
        vectors = {**probe.unstored, **store.search.vectors(probe.model, [id])}
        if id in vectors:
            return float(probe.calibration.as_reference(vectors[id] @ probe.vectors[0]))
    return None
