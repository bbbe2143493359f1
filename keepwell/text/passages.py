"""Splits long text into passages, so that any part of it can be found and shown."""

from collections.abc import Iterator
from itertools import groupby, zip_longest

import regex

from keepwell.domain import Passage
from keepwell.text.sentences import sentences
from keepwell.text.terms import STOP_WORDS, index_terms

PASSAGE_CHARACTERS = 400
OWN_SUBJECT_CHARACTERS = 200
UNBROKEN_CHARACTERS = 160
"""Text with no sentence breaks is cut this small, since its subject may change anywhere."""

_LAST_SPACE = regex.compile(r"(?r)\s")


def split(text: str) -> list[Passage]:
    """Whole sentences where they fit. There is always at least one passage."""
    if len(text) <= PASSAGE_CHARACTERS:
        return [Passage(0, len(text), index_terms(text))]
    passages: list[Passage] = []
    for whole, spans in groupby(
        sentences(text), lambda span: span[1] - span[0] <= PASSAGE_CHARACTERS
    ):
        cut = [piece for span in spans for piece in ([span] if whole else _pieces(text, *span))]
        pieces = [Passage(start, end, index_terms(text[start:end])) for start, end in cut]
        passages += _joined(pieces) if whole else pieces
    return passages


def _joined(pieces: list[Passage]) -> list[Passage]:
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


def _pieces(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """They get shorter towards the end, where a note often has its afterthought."""
    while end - start > UNBROKEN_CHARACTERS * 2 // 3:
        limit = start + min(
            max(UNBROKEN_CHARACTERS, (end - start) // 4), PASSAGE_CHARACTERS, (end - start) * 3 // 5
        )
        space = _LAST_SPACE.search(text, (start + limit) // 2, limit)
        cut = space.end() if space else limit
        yield start, cut
        start = cut
    yield start, end
