"""Lines up two clauses: the values on which they differ, and whether they describe one thing."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from keepwell.language.contradiction.classes import CALENDAR, CHOICES, PLACES, QUANTITIES
from keepwell.language.contradiction.clause import Clause, Term, classes_in, keys_of
from keepwell.language.contradiction.lexer import SIGNS
from keepwell.language.contradiction.values import Verdict
from keepwell.language.contradiction.vocabulary import (
    DIMENSIONS,
    GENERAL_NOUNS,
    GROUP_NOUNS,
    PROJECT_NOUNS,
    SAME_DIMENSIONS,
    STANDARDS,
)

_AMOUNTS = QUANTITIES | CALENDAR
_BOUNDS = frozenset({"minimum", "maximum"})


@dataclass(frozen=True, slots=True)
class Side:
    """The terms that only one of the two clauses has."""

    value: list[Term]
    frame: list[Term]
    """Those that say what has the value, or when: "staging", "on Fridays"."""
    detail: list[Term]
    """The others."""

    @property
    def link(self) -> str:
        """The preposition that leads to the value."""
        return self.value[0].link

    @property
    def named(self) -> bool:
        """Whether the value is a name."""
        return any(term.named for term in self.value)

    @property
    def classes(self) -> frozenset[str]:
        """The word classes of the value."""
        return classes_in(self.value)


@dataclass(frozen=True, slots=True)
class Alignment:
    """Two clauses that each have a value which the other lacks."""

    new: Side
    old: Side
    classes: frozenset[str]
    """The word classes that the two values share."""
    topic: frozenset[str]
    """The specific words that the clauses share."""

    @property
    def named(self) -> bool:
        """Whether both values are names, or both are literals such as paths."""
        literal = [
            all("literal" in t.classes for t in s.value if t.named) for s in (self.new, self.old)
        ]
        return self.new.named and self.old.named and literal[0] == literal[1]

    @property
    def unlike(self) -> bool:
        """Whether the values are known to answer different questions, as a colour and a city do."""
        return bool(self.new.classes and self.old.classes and not self.classes)

    @property
    def alike(self) -> bool:
        """Whether the values look like answers to one question."""
        return bool(self.classes) or (self.named and not self.unlike)


def align(new: Clause, old: Clause) -> Alignment | None:
    """The alignment of two clauses, or None if one has no value that the other lacks."""
    news, olds = new.without(old), old.without(new)
    new_values, old_values = _candidates(news), _candidates(olds)
    if not new_values or not old_values:
        return None
    new_classes, old_classes = classes_in(new_values), classes_in(old_values)
    classes = new_classes & old_classes
    if new.changed and not classes:
        classes = _loosely_shared(new_classes, old_classes)
        if _is_bare_number(new_values, new) or (
            old.verb == "be" and _is_bare_number(old_values, old)
        ):
            classes = classes or _amounts(new_classes, old_classes)
    return Alignment(
        _side(news, _value(new_values, classes), lenient=new.changed),
        _side(olds, _value(old_values, classes), lenient=new.changed),
        classes,
        new.shares(old) | (new.subject if new.subject == old.subject else frozenset()),
    )


def _candidates(terms: list[Term]) -> list[Term]:
    values = [term for term in terms if term.role == "value"]
    return [term for term in values if term.key not in GENERAL_NOUNS] or values


def _loosely_shared(new: frozenset[str], old: frozenset[str]) -> frozenset[str]:
    """A change may turn a weekday into a date, or a city into a country."""
    groups = (group for group in (CALENDAR, PLACES) if new & group and old & group)
    return (new | old) & next(groups, frozenset())


def _is_bare_number(values: list[Term], clause: Clause) -> bool:
    """As in "raised to 50", which needn't repeat the unit."""
    phrases = {term.phrase for term in values if "number" in term.classes}
    return sum(term.phrase in phrases for term in clause.terms) == 1


def _amounts(new: frozenset[str], old: frozenset[str]) -> frozenset[str]:
    return (new | old) & _AMOUNTS if new & _AMOUNTS and old & _AMOUNTS else frozenset()


def _value(candidates: list[Term], classes: frozenset[str]) -> list[Term]:
    """The terms in the shared classes, or else the first phrase with a name, or else the first."""
    if not classes:
        phrase = next((term for term in candidates if term.named), candidates[0]).phrase
        return [term for term in candidates if term.phrase == phrase]
    members = [term for term in candidates if term.classes & classes]
    if classes <= _AMOUNTS and "version" not in classes:
        return members
    # The model goes with the make: "Honda Civic 2019". The product doesn't go with its version.
    first = candidates.index(members[0])
    return [
        term
        for at, term in enumerate(candidates)
        if term in members
        or (
            term.phrase == members[0].phrase
            and (term.named or term.classes & QUANTITIES)
            and (at > first or "version" not in classes)
        )
    ]


def _side(own: list[Term], value: list[Term], *, lenient: bool) -> Side:
    ignored = GENERAL_NOUNS | DIMENSIONS if lenient else GENERAL_NOUNS
    counted = value[0].phrase if value[0].classes & {"number"} else None
    rest = [t for t in own if t not in value and (t.key not in ignored or t.phrase == counted)]
    # In "store logs in S3", the object is what has the value.
    if value[0].link != "-":
        rest = [replace(t, role="subject") if _is_object(t) else t for t in rest]
    frame = [term for term in rest if term.role != "value"]
    return Side(value, frame, [term for term in rest if term.role == "value"])


def _is_object(term: Term) -> bool:
    return term.link == "-" and term.role == "value" and not term.classes & _AMOUNTS


def reach(new: Clause, old: Clause, aligned: Alignment) -> Verdict:
    """The most that the new clause can do, going by the words outside the two values."""
    ours, theirs = aligned.new, aligned.old
    marked = _marks(ours.frame + ours.detail), _marks(theirs.frame + theirs.detail)
    if all(marked) or {t.role for t in ours.frame} & {t.role for t in theirs.frame}:
        return "compatible"
    if (
        _differ_in_sense(new, old, aligned)
        or _differ_in_subject(new, old)
        or differ_in_general_nouns(new, old)
    ):
        return "compatible"
    if _splits_a_name(ours.frame, new, old) or _splits_a_name(theirs.frame, old, new):
        return "compatible"
    if (ours.frame and theirs.frame) or _count_different_things(aligned, new, old):
        return "conflicts" if new.changed and aligned.topic else "compatible"
    if not new.changed:
        if ours.frame or theirs.frame:
            return "conflicts" if aligned.topic and not any(marked) else "compatible"
        return "conflicts" if ours.detail or theirs.detail else "supersedes"
    return _reach_of_a_change(new, old, aligned)


def _reach_of_a_change(new: Clause, old: Clause, aligned: Alignment) -> Verdict:
    """A change is often told in fewer words than the fact was. More words make it narrower."""
    ours, theirs = aligned.new, aligned.old
    subject = old.subject - GENERAL_NOUNS
    unmentioned = subject and not subject & (new.keys | {new.verb}) and not old.others
    # "We moved to Postgres" may be about any part of the project; "we moved to Rome" isn't.
    implied = aligned.classes & CHOICES and (new.party != "user" or old.party == "user")
    if unmentioned and not implied:
        return "conflicts" if aligned.topic else "compatible"
    counts = "number" in ours.classes and any(t.phrase == ours.value[0].phrase for t in ours.detail)
    if (
        ours.frame
        or classes_in(ours.detail) & CALENDAR
        or counts
        or _marks(theirs.frame + theirs.detail)
    ):
        return "conflicts" if aligned.topic or not ours.frame else "compatible"
    if (old.subject - new.keys) & STANDARDS and not new.keys & DIMENSIONS and new.verb != "be":
        return "conflicts"
    loses_head = new.subject and any(term.key == old.head for term in theirs.frame)
    return "conflicts" if loses_head and not aligned.classes else "supersedes"


def _differ_in_sense(new: Clause, old: Clause, aligned: Alignment) -> bool:
    """As "takes 10 minutes" and "runs every 30 minutes" do, or a floor and a ceiling."""
    if aligned.classes == {"duration"} and "period" in aligned.new.classes | aligned.old.classes:
        return not new.switches
    ours, theirs = aligned.new.value[0].key, aligned.old.value[0].key
    if {ours[:1], theirs[:1]} == {"<", ">"} and ours.lstrip(SIGNS) != theirs.lstrip(SIGNS):
        return not new.changed
    bounds = new.keys & _BOUNDS, old.keys & _BOUNDS
    return all(bounds) and bounds[0] != bounds[1]


def _differ_in_subject(new: Clause, old: Clause) -> bool:
    ours, theirs = new.subject - GROUP_NOUNS, old.subject - GROUP_NOUNS
    if not ours or not theirs or new.verb in theirs or old.verb in ours:
        return False
    each_its_own = ours - theirs - GENERAL_NOUNS and theirs - ours - GENERAL_NOUNS
    if not ours & theirs or (each_its_own and ours & theirs <= DIMENSIONS | GENERAL_NOUNS):
        # The shared word may still be the old clause's purpose: "the app uses X for search".
        return not ours & keys_of(term for term in old.terms if term.role == "context")
    return False


def differ_in_general_nouns(new: Clause, old: Clause) -> bool:
    """Words that one clause may leave out still tell two things apart if each has its own.

    So it is with "team lead" and "project lead", or "minimum length" and "maximum length".
    """
    ours, theirs = new.subject - old.keys, old.subject - new.keys
    owners = PROJECT_NOUNS | GROUP_NOUNS
    if ours & owners and theirs & owners and (ours | theirs) & GROUP_NOUNS:
        return True
    if new.head == old.head and ours and theirs and (ours | theirs) & GROUP_NOUNS:
        return bool(ours - GENERAL_NOUNS or theirs - GENERAL_NOUNS)
    aspects = (ours | theirs) & DIMENSIONS
    return bool(ours & aspects and theirs & aspects) and not any(
        aspects <= group for group in SAME_DIMENSIONS
    )


def _marks(terms: Iterable[Term]) -> bool:
    return any(t.singles_out and not (t.role == "value" and t.classes & _AMOUNTS) for t in terms)


def _count_different_things(aligned: Alignment, new: Clause, old: Clause) -> bool:
    """As "3 replicas" and "2 queues" do."""
    if not aligned.new.detail or not aligned.old.detail:
        return False
    beside = [
        any(term.phrase == side.value[0].phrase for term in side.detail)
        for side in (aligned.new, aligned.old)
    ]
    return not new.subject & old.subject or (all(beside) and bool(aligned.classes & _AMOUNTS))


def _splits_a_name(frame: list[Term], clause: Clause, other: Clause) -> bool:
    """An "API rate limit" may be the "rate limit"; a "user session limit" isn't a "user limit"."""
    extra = {term.key for term in frame if term.role == "subject"}
    return any(
        middle.key in extra
        and before.phrase == after.phrase
        and {before.key, after.key} <= other.keys
        for before, middle, after in zip(
            clause.terms, clause.terms[1:], clause.terms[2:], strict=False
        )
    )
