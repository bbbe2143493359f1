"""How surely a search's hit bears on a prompt, by measures that don't depend on the other hits."""

from collections.abc import Sequence

from keepwell.domain import Memory
from keepwell.retrieval.bm25 import BM25
from keepwell.retrieval.selection import Hit
from keepwell.service.search.preparation import Question
from keepwell.storage.database import Store
from keepwell.text.terms import query_terms

# Added to the cosine. Chosen on benchmarks/projects, as the bars were.
WORDS, IDENTIFIER = 0.4, 0.1
TURN_BAR, EXTRACTED_BAR, MEMORY_BAR = 0.55, 0.62, 0.47
LONG_PROMPT, LONG_TERMS = 0.14, 20
"""Two long texts about one codebase are alike whatever they ask, so the turns' bar rises."""
SECOND_SHARE = 0.6
WORDS_ALONE = 0.05
"""With no vector, all there is to go by is the share of the prompt's rare words."""
BEHIND_THE_BEST = {"memory": 0.12, "turn": 0.05}


def bearing_on(store: Store, question: Question, hits: Sequence[Hit]) -> list[Hit]:
    """Those that clear their bar and are not far behind the best of their type, best first."""
    terms = query_terms(question.reading.text)
    shares = BM25(terms, store.search.frequencies(terms), store.search.totals()).shares
    margins: dict[str, float] = {}
    for hit in hits:
        cover = sum(shares.get(term, 0) for term in set(hit.passage.terms))
        if (cosine := _cosine(store, question, hit)) is None:
            margins[hit.item.id] = cover - WORDS_ALONE
        elif isinstance(hit.item, Memory):
            named = not question.reading.identifiers.isdisjoint(hit.passage.terms)
            # What was stored on purpose gets the benefit of the doubt.
            bar = MEMORY_BAR if hit.item.confidence is None else EXTRACTED_BAR
            margins[hit.item.id] = cosine + WORDS * cover + IDENTIFIER * named - bar
        else:
            bar = TURN_BAR + LONG_PROMPT * min(len(terms) / LONG_TERMS, 1)
            margins[hit.item.id] = cosine + WORDS * cover - bar
    ranked = sorted(hits, key=lambda hit: -margins[hit.item.id])
    best = {hit.item.type: margins[hit.item.id] for hit in ranked[::-1]}
    least = {type: max(margin - BEHIND_THE_BEST[type], 0) for type, margin in best.items()}
    return [hit for hit in ranked if margins[hit.item.id] >= least[hit.item.type]]


def _cosine(store: Store, question: Question, hit: Hit) -> float | None:
    """The main encoder's. The memories' own, which knows what bears on a request, counts too."""
    id, cosines = hit.passage.id, []
    for probe in question.probes[hit.item.type][: 2 if isinstance(hit.item, Memory) else 1]:
        vectors = {**probe.unstored, **store.search.vectors(probe.model, [id])}
        if id in vectors:
            cosines.append(float(probe.calibration.as_reference(vectors[id] @ probe.vectors[0])))
    return cosines[0] + SECOND_SHARE * (cosines[-1] - cosines[0]) if cosines else None
