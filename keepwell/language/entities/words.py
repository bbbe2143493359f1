"""Splitting text into sentences of tokens, with paths and identifiers kept whole."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from keepwell.domain import MAX_NAME
from keepwell.text.sentences import sentences

# `\w` leaves out the combining marks with which many scripts write vowels.
_LETTERS = r"[\w\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0981-\u0e7f]+"
_TOKEN = re.compile(
    rf"`[^`\n]+`|https?://[^\s)>\]]*[\w/]"
    rf"|(?:(?<![\w.])[~./@#]{{1,3}})?{_LETTERS}(?:(?:[-./@&']|::){_LETTERS})*(?:\(\)|\+\+|#|/)?"
    r"|\S"
)
_CONTRACTIONS = {"s": "'s", "m": "am", "re": "are", "ve": "have", "ll": "will", "d": "would"}
_PRONOUNS = ("he", "she", "it", "that", "there", "who", "what", "where")
_CODE = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
# Text with no full stops is cut here, which bounds the work on one sentence.
_LONGEST_SENTENCE = 120


class Token(NamedTuple):
    text: str
    lower: str


def tokenised(text: str) -> Iterator[list[Token]]:
    """Each sentence's tokens, its closing mark included. Blocks of code are left out."""
    text = _CODE.sub("…", text.replace("’", "'"))
    for start, end in sentences(text):
        sentence: list[Token] = []
        for match in _TOKEN.finditer(text, start, end):
            word = "…" if len(match[0]) > MAX_NAME else match[0]
            if (
                word == "." and text[match.end() : min(end, match.end() + 9)].strip()
            ):  # of an abbreviation
                continue
            sentence += _split(word)
            if word == ";" or len(sentence) >= _LONGEST_SENTENCE:
                yield sentence
                sentence = []
        if sentence:
            yield sentence


def _split(word: str) -> list[Token]:
    stem, _, ending = word.rpartition("'")
    if not (stem and (whole := _CONTRACTIONS.get(ending.lower()))):
        return [Token(word, word.lower())]
    if whole == "'s" and stem.lower() in _PRONOUNS:
        whole = "is"
    return [Token(stem, stem.lower()), Token(whole, whole)]
