"""Splits long text into passages, so that any part of it can be found and shown."""

from collections.abc import Iterator

import regex

from keepwell.domain import Passage
from keepwell.retrieval.terms import STOP_WORDS, index_terms

PASSAGE_CHARACTERS = 400
OWN_SUBJECT_CHARACTERS = 200

_BREAK = regex.compile(r"(?<=[.!?…])[\"'”’)\]]{0,3}\s+|(?<=[。！？])\s*|\n\s*")
_LAST_SPACE = regex.compile(r"(?r)\s")


def split(text: str) -> list[Passage]:
    """Whole sentences where they fit. There is always at least one passage."""
    if len(text) <= PASSAGE_CHARACTERS:
        return [Passage(0, len(text), index_terms(text))]
    passages: list[Passage] = []
    for start, end in _pieces(text):
        piece = Passage(start, end, index_terms(text[start:end]))
        if passages and _continues(passages, piece):
            piece = Passage(passages[-1].start, end, passages.pop().terms + piece.terms)
        passages.append(piece)
    return passages


def _continues(passages: list[Passage], piece: Passage) -> bool:
    """A change of subject starts a passage, or one sentence would drown in its neighbours."""
    last = passages[-1]
    if piece.end - last.start > PASSAGE_CHARACTERS:
        return False
    subject = {term for term in piece.terms if term not in STOP_WORDS}
    if len(subject) < 3 or not subject.isdisjoint(last.terms):
        return True
    resumes = len(passages) > 1 and 2 * len(subject.intersection(passages[-2].terms)) > len(subject)
    return last.end - last.start < OWN_SUBJECT_CHARACTERS and not resumes


def sentences(text: str) -> Iterator[tuple[int, int]]:
    """Spans that cover the text, each with the space that follows it."""
    start = 0
    for found in _BREAK.finditer(text):
        if found.end() > start:
            yield start, found.end()
            start = found.end()
    if start < len(text):
        yield start, len(text)


def _pieces(text: str) -> Iterator[tuple[int, int]]:
    for start, end in sentences(text):
        while end - start > PASSAGE_CHARACTERS:
            limit = start + PASSAGE_CHARACTERS
            space = _LAST_SPACE.search(text, start + PASSAGE_CHARACTERS // 2, limit)
            cut = space.end() if space else limit
            yield start, cut
            start = cut
        yield start, end
