"""Splits long text into passages, so that any part of it can be found and shown."""

from collections.abc import Iterator
from itertools import zip_longest

import regex

from keepwell.domain import Passage
from keepwell.text.sentences import sentences
from keepwell.text.terms import STOP_WORDS, index_terms

PASSAGE_CHARACTERS = 400
OWN_SUBJECT_CHARACTERS = 200

_LAST_SPACE = regex.compile(r"(?r)\s")


def split(text: str) -> list[Passage]:
    """Whole sentences where they fit. There is always at least one passage."""
    if len(text) <= PASSAGE_CHARACTERS:
        return [Passage(0, len(text), index_terms(text))]
    pieces = [Passage(start, end, index_terms(text[start:end])) for start, end in _pieces(text)]
    passages = pieces[:1]
    for piece, following in zip_longest(pieces[1:], pieces[2:]):
        if _continues(passages[-1], piece, following):
            last = passages.pop()
            piece = Passage(last.start, piece.end, last.terms + piece.terms)
        passages.append(piece)
    return passages


def _continues(passage: Passage, piece: Passage, following: Passage | None) -> bool:
    """A change of subject starts a passage, or one sentence would drown in its neighbours."""
    if piece.end - passage.start > PASSAGE_CHARACTERS:
        return False
    subject = set(piece.terms) - STOP_WORDS
    if len(subject) < 3 or not subject.isdisjoint(passage.terms):
        return True
    if following is None:
        return False
    # The next sentence shows a real change by going on with the new subject, or back to the old.
    next_subject = set(following.terms) - STOP_WORDS
    marked = any(len(next_subject.intersection(side)) >= 2 for side in (subject, passage.terms))
    return passage.end - passage.start < OWN_SUBJECT_CHARACTERS and not marked


def _pieces(text: str) -> Iterator[tuple[int, int]]:
    for start, end in sentences(text):
        while end - start > PASSAGE_CHARACTERS:
            limit = start + PASSAGE_CHARACTERS
            space = _LAST_SPACE.search(text, start + PASSAGE_CHARACTERS // 2, limit)
            cut = space.end() if space else limit
            yield start, cut
            start = cut
        yield start, end
