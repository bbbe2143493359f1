"""How well an item's own text fits the query, by meaning and by keyword."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from keepwell.domain import Candidate
from keepwell.retrieval.bm25 import BM25

SECOND_SHARE = 0.75
"""Memories and turns each have a second encoder of their own."""
KEYWORD_SHARE = 2.0
KEYWORD_SHARE_WITHOUT_VECTORS = 6.0
INHERITED = 0.6


@dataclass(slots=True)
class Match:
    """An item, by its best passage."""

    passage: Candidate
    vector: float
    keyword: float
    terms: dict[str, float]
    """Each query term's best part in any of the item's passages."""
    cover: float
    """The share of the query's rarity that one passage holds."""
    meaning: float | None
    """The main encoder's best cosine, in standard deviations; None without a vector."""

    @property
    def score(self) -> float:
        return self.vector + self.keyword


def match_items(
    passages: Iterable[Candidate],
    wordings: Sequence[BM25],
    cosines: Sequence[Mapping[int, float]],
    matches: dict[str, Match],
) -> None:
    """Adds to `matches`. `cosines` are standardised, by passage id, the main encoder's first."""
    for passage in passages:
        new = _match(passage, wordings, *(some.get(passage.id) for some in cosines))
        if old := matches.get(passage.item_id):
            best, other = (new, old) if new.score > old.score else (old, new)
            for term, part in other.terms.items():
                best.terms[term] = max(part, best.terms.get(term, 0))
            best.cover = max(best.cover, other.cover)
            best.meaning = max(
                (m for m in (old.meaning, new.meaning) if m is not None), default=None
            )
            new = best
        matches[passage.item_id] = new


def inherit(former: Match, successor: Match) -> None:
    """Asked "what came before Postgres?", only the note that replaced the answer names it."""
    former.vector += INHERITED * max(successor.score - former.score, 0)
    if former.meaning is not None and successor.meaning is not None:
        former.meaning = max(former.meaning, successor.meaning)


def _match(
    passage: Candidate,
    wordings: Sequence[BM25],
    main: float | None = None,
    second: float | None = None,
) -> Match:
    terms: dict[str, float] = {}
    keyword = cover = 0.0
    for wording in wordings:
        parts = wording.parts(passage.terms)
        if (score := sum(parts.values())) > keyword:
            terms, keyword = parts, score
            cover = max(cover, sum(wording.shares[term] for term in parts))
    if main is None:
        return Match(passage, 0.0, KEYWORD_SHARE_WITHOUT_VECTORS * keyword, terms, cover, None)
    vector = main if second is None else main + SECOND_SHARE * (second - main)
    meaning = main if second is None or passage.thread_id else max(main, second)
    return Match(passage, vector, KEYWORD_SHARE * keyword, terms, cover, meaning)
