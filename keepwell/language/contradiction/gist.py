"""Compares two clauses by their words alone, for an update that is built unlike the fact.

"Sprint length: 3 weeks" and "sprints last two weeks" share no grammar. But take away the two values
and the words that say nothing, and the same is left of both.
"""

from dataclasses import dataclass, replace
from functools import lru_cache

from keepwell.language.contradiction import verbs
from keepwell.language.contradiction.alignment import differ_in_general_nouns
from keepwell.language.contradiction.classes import (
    CALENDAR,
    CHOICES,
    EXCLUSIVE,
    PLACES,
    QUANTITIES,
    SEVERAL,
)
from keepwell.language.contradiction.clause import Clause, Term, classes_in, keys_of
from keepwell.language.contradiction.senses import HOLLOW, LINKING, SENSES, needless
from keepwell.language.contradiction.stems import stems, words
from keepwell.language.contradiction.vocabulary import PEOPLE, PLURAL_NOUNS, STANDARDS

_VERB = -2
"""The phrase number of a verb among terms."""
_AMOUNTS = QUANTITIES | CALENDAR
# A value from one class of a group can take the place of a value from another.
_GROUPS = (
    words("weekday month date"),
    PLACES,
    words("cache database search warehouse") | {"sql database"},
    words("period frequency"),
)
_WHERE = words("host runtime")
_SENDING = stems("go send route post")
_BEING_IN = stems("be use run work prefer want follow") | verbs.SWITCHING
_LOCATIVE = words("in on at to")
_MEANS = words("by with through via using")
_LOOKING_AFTER = stems("do handle run manage cover host power serve own lead")
_MEASURES = words("width money share weight size")
ROLES = words("relative occupation pet school dwelling")


@dataclass(frozen=True, slots=True)
class Remainder:
    """What one clause says and the other doesn't."""

    value: list[Term]
    rest: list[Term]

    @property
    def marked(self) -> bool:
        """Whether the rest picks out one thing or occasion among several."""
        return any(term.singles_out for term in self.rest)


@dataclass(frozen=True, slots=True)
class Difference:
    """Two clauses with their grammar set aside."""

    new: Remainder
    old: Remainder
    topic: frozenset[str]
    classes: frozenset[str]
    """The classes that the two values share."""

    @property
    def rivals(self) -> bool:
        """Whether each clause has a value of one sort: two prices, two days or two names."""
        return bool(self.new.value and self.old.value)


@lru_cache(maxsize=4096)
def _words(clause: Clause) -> tuple[Term, ...]:
    terms = list(clause.terms)
    if clause.verb not in LINKING:
        terms.append(Term(clause.verb, frozenset(), False, "value", "-", _VERB))
    return tuple(
        replace(term, key=SENSES[term.key]) if term.key in SENSES else term for term in terms
    )


@lru_cache(maxsize=4096)
def _senses(clause: Clause) -> frozenset[str]:
    return keys_of(_words(clause))


def _shared(new: Clause, old: Clause) -> frozenset[str]:
    """A verb that only links still counts if the other clause makes a noun of it."""
    ours, theirs = _senses(new), _senses(old)
    return (ours | {new.verb}) & theirs | ours & {old.verb}


@lru_cache(maxsize=64)
def difference(new: Clause, old: Clause) -> Difference:
    """The words that the clauses share, their rival values if any, and what else each says."""
    news, olds = _words(new), _words(old)
    shared = _shared(new, old)
    ours = [term for term in news if term.key not in shared]
    theirs = [term for term in olds if term.key not in shared]
    classes = _shared_classes(ours, theirs, changed=new.changed)
    literals = all(any("literal" in term.classes for term in own) for own in (ours, theirs))
    idle = needless(classes | {"literal"} if literals else classes)
    times = keys_of(term for term in news if term.classes & _AMOUNTS)
    return Difference(
        _remainder(ours, classes, idle),
        _remainder(theirs, classes, idle),
        shared - HOLLOW - times,
        classes,
    )


def _shared_classes(ours: list[Term], theirs: list[Term], *, changed: bool) -> frozenset[str]:
    new, old = (
        classes_in(term for term in terms if _may_be_a_value(term)) - ROLES
        for terms in (ours, theirs)
    )
    is_setting = changed or "maximum" in keys_of(ours + theirs)
    if is_setting and "number" in new | old and not new & old and (new | old) & _MEASURES:
        # A number may go without its unit: "the limit is 80", "lines can be 120 characters".
        return (new | old) & (_MEASURES | {"number"}) if new and old else frozenset()
    groups = (*_GROUPS, CALENDAR, words("weekday period")) if changed else _GROUPS
    return (new & old).union(*((new | old) & g for g in groups if new & g and old & g))


def _may_be_a_value(term: Term) -> bool:
    """In "the Q1 budget" and "for Go", the classed word says what has the value."""
    if term.role == "subject":
        return bool(term.classes & (CHOICES | {"version"}))
    return term.role == "value" or term.link not in ("for", "when", "if", "during", "while")


def _remainder(own: list[Term], classes: frozenset[str], idle: frozenset[str]) -> Remainder:
    candidates = [term for term in own if _may_be_a_value(term)]
    if classes:
        value = [term for term in candidates if term.classes & classes]
        # The model goes with the make: "Pixel 6".
        makes = {term.phrase for term in value if term.classes & CHOICES}
        value += [
            t for t in candidates if t.phrase in makes and (t.named or "version" in t.classes)
        ]
    else:
        names = [term for term in candidates if term.named and term.role != "subject"]
        value = [term for term in names if term.phrase == names[0].phrase]
    return Remainder(value, [t for t in own if t not in value and t.key not in idle])


def rewords(new: Clause, old: Clause) -> bool:
    """Whether the new clause gives the old one's thing another value, in a different build."""
    if new.negated or old.negated or (new.former and not keys_of(new.former) & old.keys):
        return False
    if new.changed and new.reverses(old):
        return True
    one_of_many = old.head in PLURAL_NOUNS and old.verb == "be"
    if old.verb in verbs.FEELINGS or one_of_many or _differ_in_hollow_words(new, old):
        return False
    if old.verb == "call" and old.subject and old.subject == new.subject == keys_of(new.former):
        return not new.keys >= old.keys  # "we renamed the tool to kw"
    if not new.changed and not _shared(new, old) - HOLLOW:
        return False
    found = difference(new, old)
    if _describes_anew(new, old, found):
        return True
    if new.verb == old.verb and new.subject == old.subject:
        return False
    if not found.rivals or not (found.classes or _excludes(new, old, found)):
        return _fills_the_same_place(new, old, found)
    if not _adds_nothing(found, new, old) or not _spares(found.old, new, old):
        return False
    return _excludes(new, old, found)


def _describes_anew(new: Clause, old: Clause, found: Difference) -> bool:
    """As in "tests use a mocked database", then "tests now run against a real database"."""
    if not new.changed or new.subject != old.subject or not {new.verb, old.verb} <= _BEING_IN:
        return False
    if new.indefinite and new.verb == "be":
        return False  # one can be a ski instructor and a yoga instructor
    heads = set()
    for clause, side in ((new, found.new), (old, found.old)):
        own = side.value + side.rest
        if len({term.phrase for term in own}) != 1 or own[0].role != "value" or classes_in(own):
            return False
        heads.add([term.key for term in clause.terms if term.phrase == own[0].phrase][-1])
    return len(heads) == 1 and heads <= new.keys & old.keys and not heads & PLURAL_NOUNS


def _adds_nothing(found: Difference, new: Clause, old: Clause) -> bool:
    """News may say what was done, as in "we committed to 99.9% uptime", but not to what else."""
    if not found.new.rest:
        return True
    by_deed = all(term.phrase == _VERB for term in found.new.rest) and not new.subject
    whole = old.verb == "be" and old.subject and not found.old.rest
    return bool(by_deed and whole and new.changed and found.topic)


def _differ_in_hollow_words(new: Clause, old: Clause) -> bool:
    """Each having its own tells two things apart: "the team plan", "the product plan"."""
    ours, theirs = new.subject - old.keys, old.subject - new.keys
    return bool(ours & HOLLOW and theirs & HOLLOW) or differ_in_general_nouns(new, old)


def _spares(remainder: Remainder, new: Clause, old: Clause) -> bool:
    """Whether the new clause may leave out the rest of the old one, as news of a change does."""
    if not remainder.rest:
        return True
    if not new.changed or remainder.marked or len(remainder.rest) > 2:
        return False
    lost = keys_of(remainder.rest)
    if lost & (verbs.CLOSING | STANDARDS) or (
        new.subject and SENSES.get(old.head, old.head) in lost
    ):
        return False
    return new.switches or new.verb in LINKING - verbs.OPENING or old.verb not in lost


def _excludes(new: Clause, old: Clause, found: Difference) -> bool:
    """Whether the two values can't both hold."""
    classes = found.classes
    if not found.topic:
        return new.changed and bool(classes & CHOICES) and not found.old.rest
    one_of_many = old.verb in verbs.COLLECTING or old.indefinite or "shared" in new.cues | old.cues
    if len({"period" in classes_in(side.value) for side in (found.new, found.old)}) > 1:
        # How often a thing happens doesn't say how long it takes.
        return new.changed and "duration" not in classes
    if classes & (QUANTITIES - {"version"}):
        return new.changed or bool(old.subject and new.subject) or "number" not in classes
    if one_of_many and not new.switches:
        return False
    if classes & EXCLUSIVE:
        return True
    if classes & _AMOUNTS:
        return new.changed or bool(old.subject and new.subject)
    if classes:
        return new.changed or not classes & (SEVERAL | PLACES | {"colour"})
    known = [classes_in(side.value) - PLACES - {"company"} for side in (found.new, found.old)]
    literal = [any("literal" in t.classes for t in side.value) for side in (found.new, found.old)]
    if any(known) or found.old.rest or literal[0] != literal[1]:
        return False
    one_verb = new.verb == old.verb or {new.verb, old.verb} <= _SENDING
    links = {found.new.value[0].link, found.old.value[0].link}
    return new.changed or (one_verb and literal[0] and len(links) == 1 and bool(old.subject))


def _fills_the_same_place(new: Clause, old: Clause, found: Difference) -> bool:
    """As in "images are kept on disk", then "images go to the bucket now"."""
    ours, theirs = (side.value + side.rest for side in (found.new, found.old))
    if not (new.changed and found.topic and ours and theirs) or old.others & PEOPLE:
        return False
    if any(term.role == "subject" or term.phrase == _VERB for term in ours + theirs):
        return False
    if len({t.phrase for t in ours}) > 1 or len({t.phrase for t in theirs}) > 1:
        return False
    if classes_in(ours) - _WHERE or classes_in(theirs) - _WHERE:
        return False
    if new.switches and new.verb not in verbs.SWITCHING | {"be"}:
        return False  # "was updated to add an index"
    if new.switches and any(t.phrase == ours[0].phrase and t.key == old.head for t in new.terms):
        return not theirs[0].named  # "we switched to cursor-based pagination"
    links = {ours[0].link, theirs[0].link}
    whole = old.subject and old.verb not in verbs.COLLECTING and not old.others
    placed = bool(classes_in(ours)) == bool(classes_in(theirs)) or old.verb != "be"
    return bool(whole) and placed and (links <= _LOCATIVE or links <= _MEANS or links == {"from"})


def hands_over(new: Clause, old: Clause) -> bool:
    """As in "reviews are done by Sven", then "Amara does the reviews from now on"."""
    if not (new.changed and new.others) or new.negated or old.negated or old.others & PEOPLE:
        return False
    if new.others & PEOPLE or new.verb not in _LOOKING_AFTER or "past" in new.cues:
        return False
    duty = keys_of(term for term in _words(new) if term.role != "subject" and term.phrase != _VERB)
    names = [term for term in old.terms if term.named and term.role != "subject"]
    names = [term for term in names if term.link in _MEANS and not term.classes & PLACES]
    rest = keys_of(term for term in _words(old) if term.phrase != _VERB) - keys_of(names)
    same_duty = duty - HOLLOW and duty - HOLLOW == rest - HOLLOW
    by_name = names and not keys_of(names) & new.keys
    return bool(same_duty and by_name) and (old.verb in LINKING or old.verb == new.verb)
