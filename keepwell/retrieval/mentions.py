"""Finding where a text is stated again, in the same or in nearly the same words."""

import math
from collections.abc import Collection, Mapping

import regex

from keepwell.retrieval.duplicates import gist, wording
from keepwell.retrieval.entities import extract
from keepwell.retrieval.passages import sentences
from keepwell.retrieval.terms import index_terms

PLACEHOLDER = "[forgotten]"
STATED = 0.75
"""The share of a sentence's terms that another needs in order to state it."""
MENTIONED = 0.5

_PINNED_DATE = regex.compile(r" \(\d{4}(?:-\d\d){0,2}(?: to [\d-]+)?\)")


class Statement:
    def __init__(self, text: str) -> None:
        text = _PINNED_DATE.sub("", text)
        self._sentences = [
            (sentence, terms)
            for start, end in sentences(text)
            if (terms := wording(sentence := text[start:end].strip()))
        ]
        # A stray "Thanks." in a long memory is not what the person wants gone everywhere.
        self._sentences = [one for one in self._sentences if len(one[1]) > 1] or self._sentences
        self.terms = sorted({term for _, terms in self._sentences for term in terms})

    def telling_terms(self, frequencies: Mapping[str, int]) -> list[str]:
        """The rarest terms such that whatever states a sentence has at least one of them."""
        telling: set[str] = set()
        for _, terms in self._sentences:
            may_lack = len(terms) - math.ceil(STATED * len(terms))
            telling.update(sorted(terms, key=lambda term: frequencies.get(term, 0))[: may_lack + 1])
        return sorted(telling & frequencies.keys())

    def echoed_by(self, terms: Collection[str]) -> bool:
        return any(
            len(own.intersection(terms)) >= MENTIONED * len(own) for _, own in self._sentences
        )

    def mentioned_in(self, text: str) -> bool:
        return self.echoed_by(wording(text))

    def removed_from(self, text: str, *, source: bool = False) -> str:
        """In the statement's own `source`, a sentence that merely echoes it goes too."""
        kept = []
        for start, end in sentences(text):
            sentence = text[start:end]
            terms = wording(sentence)
            gone = (source and self.echoed_by(terms)) or self._stated_by(sentence, terms)
            kept.append(PLACEHOLDER + sentence[len(sentence.rstrip()) :] if gone else sentence)
        return "".join(kept)

    def _stated_by(self, sentence: str, terms: frozenset[str]) -> bool:
        for own, own_terms in self._sentences:
            if len(own_terms & terms) < STATED * len(own_terms):
                continue
            if len(own_terms) == 1:
                if terms == own_terms or _is_rare_token(own, sentence):
                    return True
            elif _bare(own) in _bare(sentence) or not _about_someone_else(sentence, own):
                return True
        return False


def mark_of(text: str) -> str:
    """What a tombstone hashes: the same for "I live in Amman" and "The user lives in Amman"."""
    return " ".join(["memory", *gist(index_terms(_PINNED_DATE.sub("", text)))])


def turn_mark(thread: str, ref: str) -> str:
    return f"turn\0{thread}\0{ref}"


def id_mark(id: str) -> str:
    """An export names things by id, whatever their wording has become."""
    return f"id\0{id}"


def block_mark(text: str) -> str:
    return f"block\0{text}"


def _bare(sentence: str) -> str:
    return " ".join(regex.findall(r"\w+", sentence.casefold()))


def _is_rare_token(own: str, sentence: str) -> bool:
    """A lone word says too little to be recognised inside a sentence, but a code does not."""
    return any(character.isdigit() for character in own) and _bare(own) in _bare(sentence)


def _about_someone_else(sentence: str, own: str) -> bool:
    """ "My sister is allergic to nuts" doesn't state "I am allergic to nuts"."""
    if regex.search(r"(?i)\b(?:i|user)\b", sentence):
        return False
    people, own_people = (
        {entity.key for entity in extract(text).entities if entity.type == "person"}
        for text in (sentence, own)
    )
    return bool(people - own_people - {"user"})
