"""Splits long text into passages, so that any part of it can be found and shown."""

from collections.abc import Iterator

import regex

from keepwell.domain import Passage
from keepwell.retrieval.terms import index_terms

PASSAGE_CHARACTERS = 400

_BREAK = regex.compile(r"(?<=[.!?…])[\"'”’)\]]{0,3}\s+|(?<=[。！？])\s*|\n\s*")
_LAST_SPACE = regex.compile(r"(?r)\s")


def split(text: str) -> list[Passage]:
    """Whole sentences where they fit. There is always at least one passage."""
    spans: list[tuple[int, int]] = []
    for start, end in _pieces(text):
        if spans and end - spans[-1][0] <= PASSAGE_CHARACTERS:
            spans[-1] = (spans[-1][0], end)
        else:
            spans.append((start, end))
    return [Passage(start, end, index_terms(text[start:end])) for start, end in spans or [(0, 0)]]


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
