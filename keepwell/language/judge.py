"""From a model's chances to what a later statement means for an earlier one.

Retiring a true fact is worse than keeping a stale one. So the model must be sure, and the guards
here, none of which reads English, must agree. Otherwise a likely change is only a conflict.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from keepwell.domain import CONSTRAINT, Kind, Section, Source
from keepwell.language.classifier import FOREIGN, SEVERAL, profile_label, topic_label
from keepwell.language.duplicates import gist, wording
from keepwell.language.outputs import Chances
from keepwell.text.sentences import sentence_texts
from keepwell.text.signs import signs
from keepwell.text.terms import index_terms, is_identifier

Verdict = Literal["supersedes", "conflicts", "repeats", "compatible"]

LONGEST = 500
"""A longer text is not judged."""

# Chosen on the development streams.
TRUST, CLOSENESS, OVERLAP, DOUBT = 0.55, 3.8, 3.8, 2.0
SURE = 0.85
LIKELY = 0.4
REPEATED = 0.9


class ContradictionPolicy(Section):
    """The `[contradictions]` table of config.toml."""

    automatic: bool = True
    """Whether a plain update retires the old memory. If false it is only reported."""

    single_valued: tuple[str, ...] = ()
    """Further predicates that hold one value at a time, such as "is assigned to"."""


@dataclass(frozen=True, slots=True)
class Statement:
    """A memory's text, with what is known of it."""

    text: str
    kind: Kind
    source: Source
    labels: frozenset[str] = frozenset()


def verdict(
    later: Statement,
    earlier: Statement,
    chances: Chances,
    cosine: float,
    policy: ContradictionPolicy,
) -> Verdict:
    new, old = gist(index_terms(later.text)), gist(index_terms(earlier.text))
    same_words, same_signs = new == old, signs(later.text) == signs(earlier.text)
    # Whether the same words are a repeat depends on their dates.
    numbers = _opening_numbers(new, old)
    if (same_words and same_signs) or (numbers and all(map(is_identifier, numbers))):
        return "compatible"
    support = _support(later, earlier, cosine)
    replaces = _tempered(chances["relation:replaces"], support)
    changed = _tempered(chances["relation:replaces"] + chances["relation:changes"], support)
    if any(_gives_another_value(later.text, earlier.text, one) for one in policy.single_valued):
        replaces = changed = 1
    if replaces >= SURE and policy.automatic and not numbers and _may_retire(later, earlier):
        return "supersedes"
    only_a_sign = not same_signs and len({*new} ^ {*old}) <= 1  # which may be spelt out: "minus"
    if changed >= LIKELY or same_words or only_a_sign:
        return "conflicts"
    return "repeats" if chances["relation:repeats"] >= REPEATED and same_signs else "compatible"


def _support(later: Statement, earlier: Statement, cosine: float) -> float:
    """What else shows that they are about one thing, in log-odds."""
    new, old = wording(later.text), wording(earlier.text)
    overlap = len(new & old) / max(min(len(new), len(old)), 1)
    if FOREIGN in later.labels | earlier.labels:  # the heads have only the subject to go by
        overlap = 0.3
    support = CLOSENESS * (cosine - 0.5) + OVERLAP * overlap
    if (home := profile_label("location")) in earlier.labels:  # two places share no word
        if home in later.labels:
            return support + 1
        if topic_label("home") in later.labels:
            return support + 0.3
    # Rules written to one pattern are much alike and all hold, so likeness only lifts the doubt.
    return min(support - DOUBT, 0)


def _tempered(chance: float, support: float) -> float:
    """The model is too sure of itself, most of all about two texts on different subjects."""
    odds = math.pow((chance + 1e-4) / (1.0001 - chance), TRUST) * math.exp(support)
    return odds / (1 + odds)


def _opening_numbers(new: Sequence[str], old: Sequence[str]) -> tuple[str, ...]:
    """The numbers that part two like openings. They may name two things: "Job 1 runs nightly"."""
    for at, terms in enumerate(zip(new[:3], old[:3], strict=False)):
        if terms[0] != terms[1]:
            numbered = all(any(map(str.isdigit, term)) for term in terms)
            return terms if numbered and len({*new[at + 1 :]} & {*old[at + 1 :]}) > 1 else ()
    return ()


def _are_two_rules(later: Statement, earlier: Statement) -> bool:
    """Rules that open alike are often two of a list, unless just one word is changed."""
    new, old = (one.text.lower().rstrip(".").split() for one in (later, earlier))
    swapped = min(len(set(new) - set(old)), len(set(old) - set(new)))
    return later.kind == earlier.kind == "procedure" and new[:1] == old[:1] and swapped > 1


def _may_retire(later: Statement, earlier: Statement) -> bool:
    return (
        earlier.kind != "episode"
        and earlier.labels.isdisjoint({CONSTRAINT, SEVERAL, FOREIGN})
        and FOREIGN not in later.labels
        and not _are_two_rules(later, earlier)
        and _bounds(later.text) == _bounds(earlier.text)
        and len(sentence_texts(earlier.text)) == 1
        and (later.source != "external" or earlier.source == "external")
    )


def _bounds(text: str) -> set[str]:
    """A floor and a ceiling can both hold."""
    return {sign[0] for sign in signs(text) if sign.startswith(("<", ">"))}


def _gives_another_value(later: str, earlier: str, predicate: str) -> bool:
    """Whether both have the predicate after the same subject, and something else after it."""
    new, old = (
        f" {' '.join(index_terms(text))} ".partition(f" {' '.join(index_terms(predicate))} ")
        for text in (later, earlier)
    )
    subjects = [set(gist(parts[0].split())) - {"now"} for parts in (new, old)]
    return bool(new[1] and old[1]) and subjects[0] == subjects[1] and new[2] != old[2]
