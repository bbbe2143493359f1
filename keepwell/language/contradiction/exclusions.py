"""States that rule out an activity without sharing a word with it: "vegan" and "eats fish"."""

from dataclasses import dataclass

from keepwell.language.contradiction.attributes import holdings
from keepwell.language.contradiction.clause import Clause, classes_in
from keepwell.language.contradiction.stems import stem, stems
from keepwell.language.contradiction.values import Verdict


@dataclass(frozen=True, slots=True)
class _Exclusion:
    states: frozenset[str]
    verbs: frozenset[str]
    objects: frozenset[str]
    """Words, word classes or attributes."""


_BEING = stems("be go become")
_EXCLUSIONS = tuple(
    _Exclusion(*map(stems, row))
    for row in (
        ("vegetarian vegan", "eat", "meat seafood"),
        ("pescatarian", "eat", "meat"),
        ("vegan", "eat drink", "dairy"),
        ("sober teetotal teetotaler", "drink", "alcohol"),
        ("unemployed retired jobless", "work join get start be land find", "employer job"),
        ("single", "date have see marry", "girlfriend boyfriend partner someone wife husband"),
        ("rent renter", "buy own be", "dwelling home homeowner"),
        ("pregnant expecting", "give", "birth"),
    )
)


def compare_exclusions(new: Clause, old: Clause) -> Verdict | None:
    """The verdict when one clause's state rules out the other's activity; else None."""
    if new.subject != old.subject and not (new.others and old.others):
        return None
    for row in _EXCLUSIONS:
        if (_is_in(old, row) and _does(new, row)) or (_is_in(new, row) and _does(old, row)):
            return "supersedes" if new.cues & {"change", "onset"} else "conflicts"
    return None


def _is_in(clause: Clause, row: _Exclusion) -> bool:
    if clause.verb in row.states:
        return True
    values = [term.key for term in clause.terms if term.role == "value"]
    # "Is vegan", but not "is a vegan chef".
    return clause.verb in _BEING and bool(values) and values[-1] in row.states


def _does(clause: Clause, row: _Exclusion) -> bool:
    if clause.verb not in row.verbs:
        return False
    objects = [term for term in clause.terms if term.role == "value"]
    objects = objects[-1:] + [term for term in objects if term.link == "-"][-1:]
    said = {term.key for term in objects} | set(
        map(stem, (*classes_in(objects), *holdings(clause)))
    )
    return bool(said & row.objects)
