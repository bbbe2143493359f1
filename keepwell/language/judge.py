"""From a model's chances to what a later statement means for an earlier one.

Retiring a true fact is worse than keeping a stale one. So the model must be sure, and the guards
here, none of which reads English, must agree. Otherwise a likely change is only a conflict.
"""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from keepwell.domain import CONSTRAINT, Kind, Section, Source
from keepwell.language.classifier import FOREIGN, ONE_AT_A_TIME, SEVERAL, profile_label, topic_of
from keepwell.language.duplicates import gist, wording
from keepwell.language.heads import layer, weights
from keepwell.language.outputs import Chances, Matrix
from keepwell.text.sentences import sentence_texts
from keepwell.text.signs import signs
from keepwell.text.terms import index_terms, is_identifier

Verdict = Literal["supersedes", "conflicts", "repeats", "compatible"]

LONGEST = 500
"""A longer text is not judged."""

WEIGHTS = "judge.npz"
# Chosen on the development streams.
SURE, LIKELY = 0.95, 0.3
READ_AS_CERTAIN, READ_AS_SURE, READ_AS_LIKELY = 0.99, 0.8, 0.25
"""Rules written to one pattern are much alike and all hold, so likeness alone decides nothing."""
REPEATED = 0.9
_WORD = re.compile(r"`[^`]*`|\S+")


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


@dataclass(frozen=True, slots=True)
class Case:
    later: Statement
    earlier: Statement
    chances: Chances
    """The reader's, or in another language the heads'."""
    cosine: float


def decide(cases: Sequence[Case], policy: ContradictionPolicy) -> list[Verdict]:
    """The cases are all English, or all have another language in them."""
    if not cases:
        return []
    foreign = FOREIGN in cases[0].later.labels | cases[0].earlier.labels
    odds = np.exp(layer(weights(WEIGHTS), "foreign" if foreign else "english", evidence(cases)))
    weighed = zip(cases, (odds / (1 + odds)).tolist(), strict=True)
    return [
        _verdict(case, 0 if _is_a_further_rule(case, cases) else replaced, changed, policy)
        for case, (replaced, changed) in weighed
    ]


def evidence(cases: Sequence[Case]) -> Matrix:
    """A row for each case.

    The reader is too sure of itself, most of all about two texts on different subjects. And a
    statement seldom outdates two others, so each case is set against the best of its rivals.
    """
    rivals = defaultdict(list)
    for case in cases:
        rivals[case.later].append(case)
    rows = []
    for case in cases:
        new, old = wording(case.later.text), wording(case.earlier.text)
        shared = case.later.labels & case.earlier.labels
        rows.append(
            [
                _log_odds(case.chances["relation:replaces"]),
                _change(case),
                _change(case) - max(map(_change, rivals[case.later])),
                case.cosine,
                case.cosine - max(rival.cosine for rival in rivals[case.later]),
                len(new & old) / max(min(len(new), len(old)), 1),
                topic_of(case.later.labels) == topic_of(case.earlier.labels),
                not shared.isdisjoint(ONE_AT_A_TIME),
                profile_label("location") in shared,  # two places share no word
            ]
        )
    return np.array(rows, np.float32)


def _is_a_further_rule(case: Case, cases: Sequence[Case]) -> bool:
    """Of several rules that look like the new one, only the nearest can be its earlier self."""
    return case.earlier.kind == "procedure" and any(
        other.later == case.later and other.cosine > case.cosine for other in cases
    )


def _change(case: Case) -> float:
    return _log_odds(case.chances["relation:replaces"] + case.chances["relation:changes"])


def _log_odds(chance: float) -> float:
    return math.log((chance + 1e-4) / (1.0001 - chance))


def _verdict(case: Case, replaced: float, changed: float, policy: ContradictionPolicy) -> Verdict:
    later, earlier = case.later, case.earlier
    new, old = gist(index_terms(later.text)), gist(index_terms(earlier.text))
    same_words, same_signs = new == old, signs(later.text) == signs(earlier.text)
    # Whether the same words are a repeat depends on their dates.
    numbers = _opening_numbers(new, old)
    if (same_words and same_signs) or (numbers and all(map(is_identifier, numbers))):
        return "compatible"
    if FOREIGN not in later.labels | earlier.labels:
        read = case.chances["relation:replaces"]
        if read >= READ_AS_CERTAIN and later.labels & earlier.labels & ONE_AT_A_TIME:
            replaced = changed = 1  # two names, homes or jobs, however unlike
        replaced *= read >= READ_AS_SURE
        rules = later.kind == earlier.kind == "procedure"
        changed *= _change(case) >= _log_odds(READ_AS_SURE if rules else READ_AS_LIKELY)
    if any(_gives_another_value(later.text, earlier.text, one) for one in policy.single_valued):
        replaced = changed = 1
    elif case.chances["relation:repeats"] >= REPEATED and same_signs:
        return "repeats"
    if replaced >= SURE and policy.automatic and not numbers and _may_retire(later, earlier):
        return "supersedes"
    only_a_sign = not same_signs and len({*new} ^ {*old}) <= 1  # which may be spelt out: "minus"
    return "conflicts" if changed >= LIKELY or same_words or only_a_sign else "compatible"


def _opening_numbers(new: Sequence[str], old: Sequence[str]) -> tuple[str, ...]:
    """The numbers that part two like openings. They may name two things: "Job 1 runs nightly"."""
    for at, terms in enumerate(zip(new[:3], old[:3], strict=False)):
        if terms[0] != terms[1]:
            numbered = all(any(map(str.isdigit, term)) for term in terms)
            return terms if numbered and len({*new[at + 1 :]} & {*old[at + 1 :]}) > 1 else ()
    return ()


def _are_two_rules(later: Statement, earlier: Statement) -> bool:
    """Rules that open alike are often two of a list, unless just one word is changed."""
    new, old = (_WORD.findall(one.text.lower().rstrip(".")) for one in (later, earlier))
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
