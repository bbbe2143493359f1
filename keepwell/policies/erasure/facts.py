"""What a text to be forgotten says, and the parts of other texts that say it or may."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache

import regex

from keepwell.text.phrases import PLACEHOLDER, Phrase, in_pieces, restatements, wording, words
from keepwell.text.sentences import Span, clauses, sentences, trimmed
from keepwell.text.terms import STOP_WORDS, index_terms, is_identifier, query_terms

SPLICED_DATE = regex.compile(r" \(\d{4}(?:-\d\d){0,2}(?: to [\d-]+)?\)")
"""Memories that 0.1.0 stored have these in their text: "tomorrow (2026-12-26)"."""
SHARED = 0.6
"""The share of a sentence's terms that another needs in order to resemble it."""
FACTS_A_TERM = 16

_EMPTY = {"user", *(term for word in STOP_WORDS for term in index_terms(word))}
_POINTING = frozenset({"it", "its", "he", "she", "they", "this", "that", "thats", "there"})
_NAME = regex.compile(r"(?<=[\w,.] )\p{Lu}[\w-]{2,}")


def content_terms(text: str) -> frozenset[str]:
    return frozenset(query_terms(text.replace(PLACEHOLDER, " "))) - _EMPTY


def phrases_of(fact: str) -> set[Phrase]:
    """Its whole wording, and each sentence that says something alone: not "It works well"."""
    found: set[Phrase] = set()
    for text in {fact, SPLICED_DATE.sub("", fact)}:
        found.update(in_pieces(wording(text)) if wording(text.replace(PLACEHOLDER, "")) else ())
        parts = {text[start:end] for start, end in sentences(text)}
        for sentence in parts - {text}:
            phrase = wording(sentence)
            if len(phrase) > 2 and len(content_terms(sentence)) > 1 and phrase[0] not in _POINTING:
                found.update(in_pieces(phrase))
    return found


class Restated:
    """Finds any of some facts, in time that doesn't depend on how many there are."""

    def __init__(self, phrases: Iterable[Phrase]) -> None:
        self._phrases = set(phrases)
        self._lengths = {len(phrase) for phrase in self._phrases}
        self.within = lru_cache(maxsize=None)(self._within)

    def _within(self, text: str, clauses: bool) -> list[Span]:
        if not self._phrases:
            return []
        return restatements(text, self._phrases.__contains__, self._lengths, clauses=clauses)


class Resembled:
    """Finds sentences that share most of a fact's terms, or a name or a code with it."""

    def __init__(self, facts: Iterable[str], close: Collection[str]) -> None:
        """`close` holds the sentences that a model found alike in meaning."""
        self._close = close
        said = {one for fact in facts for _, one in stripped_sentences(SPLICED_DATE.sub("", fact))}
        own = {content_terms(sentence) for sentence in said}
        self._names = {term for sentence in said for term in _names(sentence)}
        self._by_term: dict[str, list[frozenset[str]]] = defaultdict(list)
        counts = Counter(term for terms in own for term in terms)
        for terms in sorted(own, key=sorted):
            # Whatever has the share has one of the rarest half.
            for term in sorted(sorted(terms), key=counts.__getitem__)[: len(terms) // 2 + 1]:
                if len(self._by_term[term]) < FACTS_A_TERM:
                    self._by_term[term].append(terms)
        self._resembles = lru_cache(maxsize=None)(self._judge)

    def within(self, text: str) -> list[Span]:
        return [span for span, sentence in stripped_sentences(text) if self._resembles(sentence)]

    def _judge(self, sentence: str) -> bool:
        terms = content_terms(sentence)
        return (
            sentence in self._close
            or not terms.isdisjoint(self._names)
            or any(
                len(own & terms) >= SHARED * len(own)
                for term in terms
                for own in self._by_term.get(term, ())
            )
        )


def source_part(fact: str, turn: str, cut: Collection[Span]) -> list[Span]:
    """The clauses of its source turn that a memory was drawn from, besides those `cut`."""
    wanted = content_terms(SPLICED_DATE.sub("", fact))
    missing = wanted.difference(*(content_terms(turn[start:end]) for start, end in cut))
    left = blanked(turn, cut)
    parts = {span: content_terms(left[span[0] : span[1]]) for span in clauses(left)}
    found = []
    # The fullest match first, and of two that are equal the one that says the least else.
    for span, terms in sorted(parts.items(), key=lambda p: (-len(p[1] & wanted), len(p[1]))):
        shared = 2 * len(terms & wanted)
        first = missing == wanted and shared >= len(wanted)
        if terms & missing and (first or shared >= len(terms)):
            mostly_else = len(terms - wanted) > max(shared, 3)
            found.append(_shared_part(left, span, wanted) if mostly_else else _tight(left, span))
            missing -= terms
    return found


def _shared_part(text: str, span: Span, wanted: frozenset[str]) -> Span:
    """From the first to the last of the span's words that the fact has too."""
    start, clause = span[0], text[span[0] : span[1]]
    characters = {char for term in wanted if not term.isascii() for char in term}
    shared = [
        word
        for word in words(clause)
        if word.plain in characters or content_terms(clause[word.start : word.end]) & wanted
    ]
    return (start + shared[0].start, start + shared[-1].end) if shared else _tight(text, span)


def stripped_sentences(text: str) -> Iterator[tuple[Span, str]]:
    for span in sentences(text):
        start, end = _tight(text, trimmed(text, span))
        if start < end:
            yield (start, end), text[start:end]


def blanked(text: str, spans: Iterable[Span]) -> str:
    """With spaces in the spans' place, so that the rest keeps its offsets."""
    pieces, copied = [], 0
    for start, end in sorted(spans):
        start = max(start, copied)
        pieces += [text[copied:start], " " * (end - start)]
        copied = max(end, copied)
    return "".join([*pieces, text[copied:]])


def _tight(text: str, span: Span) -> Span:
    part = text[span[0] : span[1]]
    start = span[1] - len(regex.sub(r"^[\s,;]*(?:[-*+]\s+)?", "", part))
    return start, max(span[0] + len(part.rstrip(" \t\r\n,;")), start)


def _names(sentence: str) -> set[str]:
    named = {terms[0] for name in _NAME.findall(sentence) if (terms := index_terms(name))}
    return (named - _EMPTY) | set(filter(is_identifier, content_terms(sentence)))
