"""Finding where a text is stated again, in the same or in nearly the same words."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property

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


class _Sentence:
    def __init__(self, text: str) -> None:
        self.text = text
        self.terms = wording(text)

    @cached_property
    def bare(self) -> str:
        return " ".join(regex.findall(r"\w+", self.text.casefold()))

    @cached_property
    def people(self) -> set[str]:
        return {entity.key for entity in extract(self.text).entities if entity.type == "person"}

    @cached_property
    def names_the_user(self) -> bool:
        return bool(regex.search(r"(?i)\b(?:i|user)\b", self.text))

    def rarest(self, share: float, frequencies: Mapping[str, int]) -> list[str]:
        """Whatever has this share of its terms has at least one of these."""
        may_lack = len(self.terms) - math.ceil(share * len(self.terms))
        return sorted(self.terms, key=lambda term: frequencies.get(term, 0))[: may_lack + 1]


class _Overlaps:
    """Finds sentences by their rarest terms, rather than by trying each in turn."""

    def __init__(self, own: Collection[_Sentence], share: float) -> None:
        self._share = share
        self._by_term: dict[str, list[_Sentence]] = defaultdict(list)
        frequencies = Counter(term for sentence in own for term in sentence.terms)
        for sentence in own:
            for term in sentence.rarest(share, frequencies):
                self._by_term[term].append(sentence)

    def within(self, terms: frozenset[str]) -> Iterator[_Sentence]:
        """Those that have their share of terms among these. One may come more than once."""
        for term in terms:
            for sentence in self._by_term.get(term, ()):
                if len(sentence.terms & terms) >= self._share * len(sentence.terms):
                    yield sentence


class Statement:
    def __init__(self, text: str) -> None:
        text = _PINNED_DATE.sub("", text)
        distinct = dict.fromkeys(text[start:end].strip() for start, end in sentences(text))
        worded = [sentence for sentence in map(_Sentence, distinct) if sentence.terms]
        # A stray "Thanks." in a long memory is not what the person wants gone everywhere.
        self._sentences = [sentence for sentence in worded if len(sentence.terms) > 1] or worded
        self._stated = _Overlaps(self._sentences, STATED)
        self._mentioned = _Overlaps(self._sentences, MENTIONED)
        self.terms = sorted({term for sentence in self._sentences for term in sentence.terms})

    def telling_terms(self, frequencies: Mapping[str, int]) -> list[str]:
        """The rarest terms such that whatever states a sentence has at least one of them."""
        telling = {term for own in self._sentences for term in own.rarest(STATED, frequencies)}
        return sorted(telling & frequencies.keys())

    def echoed_by(self, terms: Collection[str]) -> bool:
        return any(self._mentioned.within(frozenset(terms)))

    def mentioned_in(self, text: str) -> bool:
        return self.echoed_by(wording(text))

    def removed_from(self, text: str, *, source: bool = False) -> str:
        """In the statement's own `source`, a sentence that merely echoes it goes too."""
        kept = []
        for start, end in sentences(text):
            said = _Sentence(text[start:end])
            gone = (source and self.echoed_by(said.terms)) or any(
                _states(said, own) for own in self._stated.within(said.terms)
            )
            kept.append(PLACEHOLDER + said.text[len(said.text.rstrip()) :] if gone else said.text)
        return "".join(kept)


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


def _states(said: _Sentence, own: _Sentence) -> bool:
    """Given that it has enough of the terms."""
    if len(own.terms) == 1:
        # A lone word says too little to be recognised inside a sentence, but a code does not.
        is_code = any(character.isdigit() for character in own.text)
        return said.terms == own.terms or (is_code and own.bare in said.bare)
    # "My sister is allergic to nuts" doesn't state "I am allergic to nuts".
    return own.bare in said.bare or said.names_the_user or not said.people - own.people - {"user"}
