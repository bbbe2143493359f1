"""Aligns two clauses, and finds one that gives the same thing another value."""

from dataclasses import dataclass

from keepwell.policies.contradiction import verbs
from keepwell.policies.contradiction.classes import CALENDAR, EXCLUSIVE, PLACES
from keepwell.policies.contradiction.clause import Clause, Term
from keepwell.policies.contradiction.stems import stem
from keepwell.policies.contradiction.values import ContradictionPolicy, Verdict
from keepwell.policies.contradiction.vocabulary import (
    ATTRIBUTE_NOUNS,
    GENERAL_NOUNS,
    KIN,
    PEOPLE,
    PLURAL_NOUNS,
    UNIQUE_MODIFIERS,
)

_QUANTITIES = frozenset(
    "number version period duration money size weight dose distance share width frequency".split(
        " "
    )
)
_SHAPES = frozenset({"literal", "measure", "label", "environment"})
_GUARDED = KIN | {stem("name"), stem("surname"), stem("birthday")}


@dataclass(frozen=True, slots=True)
class _Alignment:
    """Two clauses' rival values, and what else only one of them says."""

    classes: frozenset[str]
    """The classes that the values share."""
    new_value: list[Term]
    old_value: list[Term]
    new_rest: list[Term]
    old_rest: list[Term]
    topic: frozenset[str]
    """The words that they share."""

    @property
    def named(self) -> bool:
        return all(any(t.named for t in value) for value in (self.new_value, self.old_value))


def compare_values(new: Clause, old: Clause, policy: ContradictionPolicy) -> Verdict:
    """The verdict on two affirmative clauses."""
    aligned = _align(new, old)
    if aligned is None or not _verbs_agree(new, old, aligned):
        return "compatible"
    ceiling = _scope(new, old, aligned)
    if ceiling == "compatible":
        return ceiling
    verdict = _rivalry(new, old, aligned, policy)
    guarded = _is_guarded(old, aligned) and not new.changed
    return "conflicts" if verdict == "supersedes" and (guarded or ceiling != verdict) else verdict


def _align(new: Clause, old: Clause) -> _Alignment | None:
    news = [term for term in new.without(old) if term.key not in GENERAL_NOUNS or term.named]
    olds = [term for term in old.without(new) if term.key not in GENERAL_NOUNS or term.named]
    new_values = [term for term in news if term.role == "value"]
    old_values = [term for term in olds if term.role == "value"]
    if not new_values or not old_values:
        return None
    classes = (_classes(new_values) & _classes(old_values)) - _SHAPES
    if new.changed and _classes(new_values) & CALENDAR and _classes(old_values) & CALENDAR:
        classes |= CALENDAR & _classes(new_values + old_values)
    if new.changed and "number" in _classes(new_values + old_values):
        # "Raised to 50" needn't repeat the unit.
        amounts = _QUANTITIES | {"time", "date"}
        if _classes(new_values) & amounts and _classes(old_values) & amounts and not classes:
            classes |= amounts & _classes(new_values + old_values)
    new_value, old_value = _value(new_values, classes), _value(old_values, classes)
    return _Alignment(
        classes,
        new_value,
        old_value,
        [term for term in news if term not in new_value],
        [term for term in olds if term not in old_value],
        topic=(new.keys & (old.keys | {old.verb}) | old.keys & {new.verb}),
    )


def _classes(terms: list[Term]) -> frozenset[str]:
    return frozenset(name for term in terms for name in term.classes)


def _value(candidates: list[Term], classes: frozenset[str]) -> list[Term]:
    """The terms in the shared classes, or else the first phrase with a name, or else the first."""
    if not classes:
        phrase = next((term for term in candidates if term.named), candidates[0]).phrase
        return [term for term in candidates if term.phrase == phrase]
    members = [term for term in candidates if term.classes & classes]
    if classes & (_QUANTITIES | CALENDAR) and classes <= _QUANTITIES | CALENDAR:
        return members
    # The model goes with the make: "Honda Civic 2019".
    phrases = {term.phrase for term in members}
    return [
        term
        for term in candidates
        if term in members
        or (term.phrase in phrases and (term.named or term.classes & _QUANTITIES))
    ]


def _verbs_agree(new: Clause, old: Clause, aligned: _Alignment) -> bool:
    if new.verb == old.verb or new.verb in old.keys or old.verb in new.keys:
        return True
    if {new.verb, old.verb} & verbs.FEELINGS:
        return new.changed and bool(aligned.classes & EXCLUSIVE)
    light = [verb in verbs.LIGHT or verb in verbs.CHANGING for verb in (new.verb, old.verb)]
    if all(light):
        return True
    return bool(aligned.classes or (aligned.named and new.changed)) and (any(light) or new.changed)


def _scope(new: Clause, old: Clause, aligned: _Alignment) -> Verdict:
    """The most that the new clause can do, going by the words outside the two values."""
    new_roles = {term.role for term in aligned.new_rest}
    old_roles = {term.role for term in aligned.old_rest}
    new_marked = any(map(_singles_out, aligned.new_rest))
    old_marked = any(map(_singles_out, aligned.old_rest))
    framed = {"subject", "context"}
    if (new_roles & framed and old_roles & framed) or (new_marked and old_marked):
        contrast = new_roles & old_roles & framed or (new_marked and old_marked)
        return "compatible" if contrast or not (new.changed and aligned.topic) else "conflicts"
    if new.subject and old.subject and not (new.subject & old.keys or old.subject & new.keys):
        return "compatible"
    if "value" in new_roles & old_roles and not new.subject & old.subject:
        return "conflicts" if new.changed and aligned.topic else "compatible"
    if not new.changed:
        if new_roles & framed or old_roles & framed:
            return (
                "conflicts" if not new_marked and not old_marked and aligned.topic else "compatible"
            )
        return "conflicts" if new_roles or old_roles else "supersedes"
    if new_roles & framed or new_marked or old_marked:
        return "conflicts"
    # "The limit changed" may shorten "the rate limit", but "the limit" isn't "the limit's owner".
    heads = [term.key for term in old.terms if term.role == "subject"][-1:]
    lost_head = new.subject and any(term.key in heads for term in aligned.old_rest)
    return "conflicts" if lost_head and not aligned.classes else "supersedes"


def _singles_out(term: Term) -> bool:
    """Whether a word picks one thing out of several like it."""
    if term.role == "value" and term.classes & (CALENDAR | _QUANTITIES):
        return False
    return term.named or bool(term.classes & (_SHAPES | _QUANTITIES | CALENDAR | PLACES))


def _rivalry(new: Clause, old: Clause, aligned: _Alignment, policy: ContradictionPolicy) -> Verdict:
    """Whether the two values can both hold."""
    if _is_configured(new, old, policy) or _is_single_valued(new, old, aligned):
        return "supersedes"
    collects = old.verb in verbs.COLLECTING or (old.verb == "have" and old.indefinite)
    if new.subject & old.subject & PLURAL_NOUNS and _head(old) in PLURAL_NOUNS:
        collects = True
    if new.changed:
        return _after_a_change(new, old, aligned, collects=collects)
    if new.fragment or old.fragment:
        return "conflicts" if aligned.classes & EXCLUSIVE else "compatible"
    if aligned.classes & EXCLUSIVE:
        return "conflicts" if collects else "supersedes"
    if collects:
        is_current = "onset" in new.cues and "onset" in old.cues and old.verb in verbs.OCCUPYING
        return "supersedes" if is_current else "compatible"
    if aligned.classes & (_QUANTITIES | CALENDAR):
        return _of_quantities(new, old, aligned)
    if old.verb == new.verb and old.verb in verbs.OCCUPYING and "onset" in new.cues:
        return "supersedes" if "onset" in old.cues else "conflicts"
    has_purpose = bool(aligned.topic - GENERAL_NOUNS)
    if aligned.classes:
        return (
            "supersedes"
            if has_purpose and not old.indefinite and "language" not in aligned.classes
            else "conflicts"
        )
    same_place = aligned.new_value[0].link == aligned.old_value[0].link
    if old.verb == "be":
        return "conflicts" if old.subject and aligned.named and same_place else "compatible"
    same_noun = any(
        t.key in aligned.topic and t.phrase == aligned.old_value[0].phrase for t in old.terms
    )
    has_context = any(t.key in aligned.topic and t.role != "value" for t in old.terms)
    rivals = aligned.named or (same_noun and has_context) or old.verb in verbs.PLACING | {"prefer"}
    return "conflicts" if has_purpose and same_place and rivals else "compatible"


def _after_a_change(new: Clause, old: Clause, aligned: _Alignment, *, collects: bool) -> Verdict:
    has_topic = bool(aligned.topic - GENERAL_NOUNS)
    if aligned.classes & (EXCLUSIVE | _QUANTITIES | CALENDAR):
        related = has_topic or aligned.classes & EXCLUSIVE or new.verb == old.verb
        additive = (
            collects
            and aligned.classes & {"version", "number"}
            and not new.verb in verbs.CHANGING | {"be"}
        )
        return "compatible" if not related else "conflicts" if additive else "supersedes"
    if old.verb == new.verb and old.verb in verbs.OCCUPYING:
        return (
            "supersedes" if aligned.new_value[0].link == aligned.old_value[0].link else "conflicts"
        )
    switches = new.verb in verbs.CHANGING
    if collects and not (switches and aligned.classes and old.verb not in verbs.FEELINGS):
        return "conflicts" if has_topic or aligned.classes else "compatible"
    if aligned.classes:
        several = aligned.classes & {"programming language", "language", "format"}
        return "conflicts" if several and not has_topic and new.party == "user" else "supersedes"
    if not has_topic:
        return (
            "conflicts" if new.verb == old.verb and new.verb not in ("be", "use") else "compatible"
        )
    unlike = bool(_classes(aligned.new_value) - _SHAPES) and bool(
        _classes(aligned.old_value) - _SHAPES
    )
    if unlike:
        return "conflicts"
    if aligned.named and not (old.others and aligned.topic <= old.subject and new.verb != old.verb):
        return "supersedes"
    same_place = aligned.new_value[0].link == aligned.old_value[0].link or switches
    same_verb = new.verb == old.verb or switches
    beyond_subject = (
        aligned.topic - GENERAL_NOUNS - (old.subject if old.verb in verbs.LIGHT else set())
    )
    return (
        "supersedes"
        if same_place and same_verb and beyond_subject and not old.others
        else "conflicts"
    )


def _of_quantities(new: Clause, old: Clause, aligned: _Alignment) -> Verdict:
    """Two amounts or times, with no word that signals a change."""
    is_time = bool(aligned.classes & CALENDAR)
    if is_time and (old.indefinite or not old.subject) and aligned.classes != {"time"}:
        # One can swim on Mondays and on Fridays.
        return "conflicts"
    if len(aligned.classes - {"period", "duration", "date"}) > 1 or (is_time and old.indefinite):
        return "conflicts"
    if not aligned.topic and new.verb != old.verb:
        return "compatible"
    bare = aligned.classes == {"number"} and old.verb != "be"
    unexplained = bare and not any(
        term.phrase == aligned.old_value[0].phrase and term.key in aligned.topic
        for term in old.terms
    )
    return "conflicts" if unexplained else "supersedes"


def _head(clause: Clause) -> str:
    return next((term.key for term in reversed(clause.terms) if term.role == "subject"), "")


def _is_single_valued(new: Clause, old: Clause, aligned: _Alignment) -> bool:
    """Whether the wording itself leaves room for one value only."""
    new_link, old_link = aligned.new_value[0].link, aligned.old_value[0].link
    alike = bool(aligned.classes) or aligned.named
    if {(new.verb, new_link), (old.verb, old_link)} <= verbs.SINGLE_VALUED and new.verb == old.verb:
        return alike and not _differ_in_grain(aligned)
    if any(term.link == "as" and term.key in aligned.topic for term in old.terms):
        return alike and old.verb in verbs.LIGHT and old_link == "-"
    if old.verb != "be" or not (new.verb == "be" or new.verb in verbs.CHANGING):
        return False
    if old.subject & new.subject & UNIQUE_MODIFIERS and old.subject - UNIQUE_MODIFIERS:
        # "My favourite colour is blue" and "my favourite colour is calming" can both hold.
        return alike or not _classes(aligned.new_value + aligned.old_value) - _SHAPES
    same_place = new_link == old_link or new.changed
    if not old.subject & new.subject or not same_place or _head(old) in PLURAL_NOUNS:
        return False
    if "shared" in old.cues | new.cues and not new.changed:
        return False
    if _head(old) in ATTRIBUTE_NOUNS and (alike or new.changed):
        return not _differ_in_grain(aligned)
    is_someone = old.others and not old.others & PEOPLE
    unclassed = not _classes(aligned.new_value + aligned.old_value) - _SHAPES
    return (
        aligned.named
        and bool(unclassed or aligned.classes)
        and not is_someone
        and not old.indefinite
        and old_link in ("-", "at", "in")
    )


def _differ_in_grain(aligned: _Alignment) -> bool:
    """Whether one value could be a part or an aspect of the other, as a city is of a country."""
    new, old = _classes(aligned.new_value) - _SHAPES, _classes(aligned.old_value) - _SHAPES
    return bool(new and old and not new & old)


def _is_guarded(old: Clause, aligned: _Alignment) -> bool:
    """Names and family ties seldom change, so a second one is more likely a slip or a sibling."""
    is_naming = old.verb == "call" or (old.verb == "be" and _head(old) in _GUARDED)
    is_personal = old.party == "user" or bool(old.others) or old.subject <= _GUARDED
    return is_naming and is_personal and not aligned.classes & (_QUANTITIES | EXCLUSIVE)


def _is_configured(new: Clause, old: Clause, policy: ContradictionPolicy) -> bool:
    for wording in policy.single_valued:
        keys = {stem(word) for word in wording.lower().split()}
        if all(keys <= c.keys | {c.verb, "be"} | {t.link for t in c.terms} for c in (new, old)):
            return True
    return False
