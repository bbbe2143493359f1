"""Knowing what was forgotten when it comes again, by keyed hashes.

A hash can't be rebuilt, so what each function here makes of a text must never change.
"""

from collections.abc import Collection, Iterator
from datetime import datetime, timedelta
from functools import partial

import regex

from keepwell.domain import Scope, Turn
from keepwell.language.duplicates import gist
from keepwell.policies.erasure.facts import SPLICED_DATE, phrases_of
from keepwell.storage.database import Store
from keepwell.text.phrases import Phrase, restatements, without, wording
from keepwell.text.sentences import sentences, trimmed
from keepwell.text.terms import unfolded_terms

AFTERMATH = timedelta(hours=1)
"""For this long, a conversation that repeats a forgotten fact is still talking of forgetting it."""

_SIGNED = regex.compile(r"[^\w.,:]")
_AFTER_HEADING = regex.compile(r":\s|\n\n")
_UNIQUE_REF = regex.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}|^msg_\w{20}")


def fact_marks(text: str) -> tuple[str, str]:
    """The same for "I live in Amman" and "The user lives in Amman".

    The second is the one that 0.1.0 left, to which 18 and -18 are the same.
    """
    text = SPLICED_DATE.sub("", text)
    terms = gist(unfolded_terms(text))
    signed = [word for word in wording(text) if _SIGNED.search(word)]
    return " ".join(["fact", *terms, *signed]), " ".join(["memory", *terms])


def body_mark(text: str) -> str:
    """For an imported bullet or section, whatever heading it stands under."""
    return " ".join(["body", *wording(text)])


def body_marks(content: str) -> Iterator[str]:
    """Where the headings end is not recorded, so each place that they might is marked."""
    yield body_mark(content)
    for gap in list(_AFTER_HEADING.finditer(content, 0, 1000))[:4]:
        yield body_mark(content[gap.end() :])


def phrase_mark(phrase: Phrase) -> str:
    return "phrase\0" + " ".join(phrase)


def turn_mark(thread: str, ref: str) -> str:
    return f"turn\0{thread}\0{ref}"


def copy_mark(turn: Turn) -> str:
    """The same for a turn and its copy in a fork of the conversation."""
    at = "" if _UNIQUE_REF.search(turn.ref or "") else turn.valid_from.timestamp()
    return f"said\0{turn.ref}\0{at}\0{turn.content}"


def id_mark(id: str) -> str:
    """An export names things by id, whatever their wording has become."""
    return f"id\0{id}"


def block_mark(text: str) -> str:
    return f"block\0{text}"


def was_forgotten(store: Store, text: str, among: Collection[Scope] | None = None) -> bool:
    """Extraction and import ask this first. An explicit `remember` doesn't."""
    return store.tombstones.has(*fact_marks(text), among=among)


def is_copy(store: Store, scope: Scope, turn: Turn) -> bool:
    """Whether the scope has this very turn, perhaps in the thread that it was forked from."""
    others = store.threads.with_same_words(scope, turn) if turn.ref else []
    return any(copy_mark(other) == copy_mark(turn) for other in others)


def unforget(store: Store, text: str) -> None:
    if store.tombstones.any():
        store.tombstones.remove([*fact_marks(text), *map(phrase_mark, phrases_of(text))])


class Scrubber:
    """Takes out of incoming text what forgetting would have, had the text been there."""

    def __init__(
        self, store: Store, bound_for: Scope, among: Collection[Scope] | None = None
    ) -> None:
        shared = bound_for.shared
        among = store.access.readable if among is None else among
        self._among = [scope for scope in among if (scope.shared) == shared]
        self._tombstones = store.tombstones
        self._phrases = store.tombstones.phrases(self._among)
        self._from_before = store.tombstones.any(undated=True)

    def __call__(self, text: str, said: datetime | None = None, *, clauses: bool = False) -> str:
        """What was `said` well after it was forgotten is news again."""
        phrases = self._phrases

        def counts(at: datetime | None) -> bool:
            return at is not None and (said is None or said <= at + AFTERMATH)

        def known(phrase: Phrase) -> bool:
            return counts(phrases.forgotten_at.get(phrases.hash(phrase_mark(phrase))))

        lengths = [length for length, at in phrases.lengths.items() if counts(at)]
        spans = restatements(text, known, lengths, clauses=clauses)
        has = partial(self._tombstones.has, among=self._among)
        # 0.1.0 marked no phrases, so what it forgot is known only as whole sentences.
        for start, end in sentences(text) if self._from_before else ():
            mark = fact_marks(text[start:end])[1]
            if mark.count(" ") > 1 and has(mark):  # one word says too little to be recognised
                spans.append(trimmed(text, (start, end)))
        return without(text, spans)
