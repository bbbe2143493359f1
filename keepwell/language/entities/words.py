"""Splitting text into sentences of tokens, with paths and identifiers kept whole."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from keepwell.domain import MAX_NAME
from keepwell.language.entities.lexicon import LEGAL_FORMS, TITLES

# `\w` leaves out the combining marks with which many scripts write vowels.
_LETTERS = r"[\w\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0981-\u0e7f]+"
_TOKEN = re.compile(
    rf"```.*?(?:```|\Z)|`[^`\n]+`|https?://[^\s)>\]]*[\w/]"
    rf"|(?:(?<![\w.])[~./@#]{{1,3}})?{_LETTERS}(?:(?:[-./@&']|::){_LETTERS})*(?:\(\)|\+\+|#|/)?"
    r"|\n|\S",
    re.DOTALL,
)
_CONTRACTIONS = {"s": "'s", "m": "am", "re": "are", "ve": "have", "ll": "will", "d": "would"}
_PRONOUNS = ("he", "she", "it", "that", "there", "who", "what", "where")
_ABBREVIATIONS = TITLES | {"st", "e.g", "i.e", "vs"}
_ENDS = frozenset(".!?;\n。")
# Text with no full stops is cut here, which bounds the work on one sentence.
_LONGEST_SENTENCE = 120


class Token(NamedTuple):
    text: str
    lower: str


def sentences(text: str) -> Iterator[list[Token]]:
    """Each sentence's tokens, its closing mark included. Blocks of code are left out."""
    text = text.replace("’", "'")
    sentence: list[Token] = []
    for match in _TOKEN.finditer(text):
        word = match[0]
        if word == "." and sentence and _abbreviates(sentence[-1], text, match.end()):
            continue
        if word.startswith("```") or len(word) > MAX_NAME:
            word = "…"
        sentence += _split(word)
        if word in _ENDS or len(sentence) >= _LONGEST_SENTENCE:
            if len(sentence) > 1:
                yield sentence
            sentence = []
    if sentence:
        yield sentence


def _abbreviates(token: Token, text: str, index: int) -> bool:
    if token.lower in LEGAL_FORMS:
        return not text[index : index + 2].strip().isupper()
    initial = len(token.text) == 1 and token.text.isupper() and token.text != "I"
    return initial or token.lower in _ABBREVIATIONS


def _split(word: str) -> list[Token]:
    stem, _, ending = word.rpartition("'")
    if not (stem and (whole := _CONTRACTIONS.get(ending.lower()))):
        return [Token(word, word.lower())]
    if whole == "'s" and stem.lower() in _PRONOUNS:
        whole = "is"
    return [Token(stem, stem.lower()), Token(whole, whole)]
