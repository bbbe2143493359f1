"""Finds a statement that denies, ends or replaces what an earlier one says."""

from collections.abc import Sequence

from keepwell.language.contradiction import verbs
from keepwell.language.contradiction.clause import Clause, Term, classes_in, keys_of
from keepwell.language.contradiction.senses import LINKING
from keepwell.language.contradiction.stems import stem, stems
from keepwell.language.contradiction.values import Verdict
from keepwell.language.contradiction.vocabulary import (
    CONDITIONS,
    DIMENSIONS,
    GENERAL_NOUNS,
    UNIQUE_MODIFIERS,
)

_OCCASIONS = stems("trip plan")
_LEAVING = stems("leave quit resign")
_DROPPING = stems("cancel drop ditch quit")


def compare_polarity(new: Clause, old: Clause) -> Verdict | None:
    """The verdict when exactly one of the clauses is negated; None if they share too little."""
    denial, claim = (new, old) if new.negated else (old, new)
    unmatched, unmentioned = _specific(denial.without(claim)), _specific(claim.without(denial))
    # To deny a class is to deny its members: "no longer owns a car" and "owns a Honda".
    members = {stem(name) for name in classes_in(claim.terms)}
    by_class = [term for term in unmatched if term.key in members]
    unmatched = [term for term in unmatched if term not in by_class]
    same_verb = _stand_for_each_other(new, old)
    shared = denial.shares(claim) or by_class
    if not shared and (unmatched or new.verb != old.verb or new.verb in verbs.LIGHT):
        return "compatible" if new.verb == old.verb else None
    conditions = [
        term for term in claim.terms if term.role == "context" and term.link in CONDITIONS
    ]
    if denial.keys and denial.keys <= keys_of(conditions):
        # To give up Redis says little about "use TLS for Redis".
        return None
    if denial is new and new.ending:
        # "The Greece trip is cancelled" says no more than "Greece is cancelled".
        unmatched = [term for term in unmatched if term.key not in _OCCASIONS or not shared]
    if unmatched:
        return _of_a_wider_denial(new, old, unmatched, unmentioned)
    if same_verb and not unmentioned:
        return "supersedes"
    if not same_verb and not _ends(new, old):
        return None
    if denial is old:
        # "I don't eat meat" stays true, for the most part, beside "I eat meat at Christmas".
        limited = any(term.role != "value" for term in unmentioned)
        return "supersedes" if new.cues & {"change", "onset"} and not limited else "conflicts"
    if (
        new.keys == new.subject
        and (new.others or not new.ending)
        and new.verb in verbs.LIGHT | verbs.ENDING.keys()
    ):
        # "Ana quit" doesn't say what, and leaves most things about Ana true.
        return "conflicts"
    elsewhere = [term for term in unmentioned if term.role == "subject"]
    elsewhere = [term for term in elsewhere if term.key not in old.others or not new.ending]
    if elsewhere and (new.party == "user" or any(term.singles_out for term in elsewhere)):
        return "conflicts"
    # With no word of a change, "I don't like coffee" may spare "I like iced coffee".
    return (
        "supersedes"
        if new.changed and (by_class or _names_the_thing(new.terms, old))
        else "conflicts"
    )


def _of_a_wider_denial(
    new: Clause, old: Clause, unmatched: list[Term], unmentioned: list[Term]
) -> Verdict | None:
    """The denial has words that the claim lacks, so it is about something else or only a part."""
    contrast = {term.role for term in unmatched} & {term.role for term in unmentioned}
    singled_out = any(term.singles_out for term in unmatched)
    if contrast - {"value"} or (contrast and new.verb == old.verb):
        return "compatible"
    if not new.changed:
        return None
    # "I quit my job at Acme" has more words than "I work at Acme", but names the same thing.
    names = [term for term in new.terms if term.named and term.key in old.keys]
    whole = all(term.role == "value" and term.key in verbs.TIES for term in unmatched)
    ends = new.ending and _ends(new, old) and _names_the_thing(names, old)
    return "supersedes" if names and whole and ends and not singled_out else "conflicts"


def compare_former(new: Clause, old: Clause) -> Verdict | None:
    """The verdict when the new clause names what it replaces; None if that isn't the old value."""
    former = _specific(new.former)
    gone = keys_of(term for term in former if term.named or term.classes) or keys_of(former)
    gone -= new.keys - new.subject
    if not gone & keys_of(term for term in old.terms if term.role != "subject"):
        return None
    successor = keys_of(term for term in new.terms if term.role == "value") - keys_of(former)
    if (successor and successor <= old.keys) or not _names_the_thing(former, old):
        return "compatible"
    new_frame, old_frame = _frame(new, old), _frame(old, new)
    if {term.role for term in new_frame} & {term.role for term in old_frame}:
        return "compatible"
    if old.verb in verbs.FEELINGS and old.verb != new.verb:
        return "conflicts" if new.changed else "compatible"
    partly = not gone <= old.keys and not any(term.named for term in former)
    narrower = new_frame and (old_frame or not new.changed)
    elsewhere = any(term.singles_out for term in new_frame + old_frame)
    is_name = any(term.named or term.classes for term in former)
    in_passing = not gone & keys_of(term for term in old.terms if term.role == "value")
    related = _stand_for_each_other(new, old) if is_name else new.verb == old.verb
    related = related or bool(new.subject & old.subject and {new.verb, old.verb} <= LINKING)
    unrelated = (in_passing and not is_name) or not (new.changed or related)
    return "conflicts" if partly or narrower or elsewhere or unrelated else "supersedes"


def vacates(new: Clause, old: Clause) -> bool:
    """Whether the old clause says who or what fills a place, and the new one that it has gone.

    So "our designer is Yuki" ends with "Yuki left the company", and "my gym is Pulse" with "I
    cancelled Pulse".
    """
    if not (new.ending and new.negated and old.verb == "be" and old.subject) or old.negated:
        return False
    holder = [term for term in old.terms if term.role != "subject"]
    if not holder or not all(term.named and term.link == "-" for term in holder):
        return False
    if new.verb != new.ending or new.keys - GENERAL_NOUNS != keys_of(holder):
        return False
    if new.subject:
        return new.ending in _LEAVING and old.party != "user" and not old.others
    return new.ending in _DROPPING and not old.subject & UNIQUE_MODIFIERS and not old.others


def compare_death(new: Clause, old: Clause) -> Verdict:
    """A death ends "I have a dog named Rex", and unsettles whatever else is said of Rex."""
    who = new.subject - GENERAL_NOUNS
    if not who & old.keys:
        return "compatible"
    is_had = who <= old.keys and old.verb == "have" and old.indefinite and not old.subject
    return "supersedes" if is_had else "conflicts"


def _specific(terms: Sequence[Term]) -> list[Term]:
    return [term for term in terms if term.key not in GENERAL_NOUNS]


def _frame(clause: Clause, other: Clause) -> list[Term]:
    ignored = DIMENSIONS | keys_of(other.former + clause.former)
    own = _specific(clause.without(other))
    return [term for term in own if term.role != "value" and term.key not in ignored]


def _stand_for_each_other(one: Clause, other: Clause) -> bool:
    pair = {one.verb, other.verb}
    if one.same_verb(other) or pair <= verbs.LIGHT or pair <= verbs.FAVOURING:
        return True
    return "use" in pair and not pair & verbs.FEELINGS and not pair & verbs.ENDING.keys()


def _ends(new: Clause, old: Clause) -> bool:
    """Whether the new clause's verb, such as "sold", can end what the old one's verb says."""
    if old.verb in verbs.FEELINGS or not new.negated:
        return False
    if new.ending and new.verb in (new.ending, verbs.OPPOSITES.get(new.ending)):
        reach = verbs.ENDING[new.ending]
        return reach is None or old.verb in reach
    return new.changed and new.verb in verbs.LIGHT


def _names_the_thing(mentioned: Sequence[Term], old: Clause) -> bool:
    """Whether the terms name a thing in the old clause: "Google" doesn't name "Google Docs"."""
    keys = keys_of(mentioned)
    if old.verb in keys or not keys:
        return True
    followers = zip(old.terms, (*old.terms[1:], None), strict=False)
    return any(
        term.key in keys and not (after and after.phrase == term.phrase and _extends(after, term))
        for term, after in followers
    )


def _extends(after: Term, term: Term) -> bool:
    return after.named and not after.classes & term.classes and "car" not in term.classes
