"""Finds a statement that denies, ends or replaces what an earlier one says."""

from collections.abc import Sequence

from keepwell.policies.contradiction import verbs
from keepwell.policies.contradiction.clause import Clause, Term
from keepwell.policies.contradiction.values import Verdict
from keepwell.policies.contradiction.vocabulary import GENERAL_NOUNS


def compare_polarity(new: Clause, old: Clause) -> Verdict:
    """The verdict when exactly one of the clauses is negated."""
    denial, claim = (new, old) if new.negated else (old, new)
    unmatched, unmentioned = _specific(denial.without(claim)), _specific(claim.without(denial))
    shared = (denial.keys | {denial.verb} - verbs.LIGHT) & (claim.keys | {claim.verb})
    if not shared - GENERAL_NOUNS - (denial.subject if unmatched else set()):
        return "compatible"
    same_verb = _same_verb(denial, claim)
    if not unmatched and not unmentioned and same_verb:
        return "supersedes"
    if unmatched:
        return _partial(new, old, unmatched, unmentioned, same_verb=same_verb)
    if denial is old:
        # "I don't eat meat" stays true, for the most part, beside "I eat meat at Christmas".
        if not same_verb:
            return "conflicts" if new.cues & {"change", "onset"} else "compatible"
        return "supersedes" if new.cues & {"change", "onset"} else "conflicts"
    if not same_verb and not _ends(new, old):
        return "conflicts" if new.changed else "compatible"
    if new.ending and not _names_the_thing(new.terms, old):
        return "conflicts"
    if any(term.role == "subject" and _singles_out(term) for term in unmentioned):
        return "conflicts"
    if any(term.role == "subject" for term in unmentioned) and new.party == "user":
        return "conflicts"
    return "supersedes" if new.changed or not _narrows(unmentioned) else "conflicts"


def compare_former(new: Clause, old: Clause) -> Verdict:
    """The verdict when the new clause names what it replaces."""
    former = _specific(new.former)
    values = {term.key for term in old.terms if term.role != "subject"}
    named = [term for term in former if term.named or term.classes] or former
    if not named or not {term.key for term in named} <= values - (new.keys - _keys(former)):
        return "compatible"
    successor = {term.key for term in new.terms if term.role == "value"} - _keys(former)
    if successor and successor <= old.keys or not _names_the_thing(former, old):
        return "compatible"
    new_scope = [t for t in _specific(new.without(old)) if t.role != "value"]
    old_scope = [t for t in _specific(old.without(new)) if t.role != "value"]
    old_scope = [term for term in old_scope if term.key not in _keys(former)]
    if new_scope and old_scope:
        same_place = {term.role for term in new_scope} & {term.role for term in old_scope}
        return "compatible" if same_place else "conflicts"
    if old.verb in verbs.FEELINGS and old.verb != new.verb:
        return "conflicts" if new.changed else "compatible"
    if not new.changed and (new_scope or not (_same_verb(new, old) or new.verb in verbs.LIGHT)):
        return "conflicts"
    return "conflicts" if any(map(_singles_out, new_scope + old_scope)) else "supersedes"


def compare_death(new: Clause, old: Clause) -> Verdict:
    """ "My dog Rex died" ends "I have a dog named Rex", and unsettles whatever else is said of him."""
    who = new.subject - GENERAL_NOUNS
    if not who & old.keys:
        return "compatible"
    return (
        "supersedes" if who <= old.keys and old.verb == "have" and old.indefinite else "conflicts"
    )


def _partial(
    new: Clause, old: Clause, unmatched: list[Term], unmentioned: list[Term], *, same_verb: bool
) -> Verdict:
    """The denial has words that the claim lacks, so it is about something else or only a part."""
    if any(term.role == "subject" and _singles_out(term) for term in unmatched):
        return "compatible"
    roles = {term.role for term in unmatched} & {term.role for term in unmentioned}
    if not new.changed:
        return "compatible"
    if new.ending and not roles and not any(map(_singles_out, unmatched)):
        # "I quit my job at Acme" has more words than "I work at Acme", but names the same thing.
        names = [term for term in new.terms if term.named and term.key in old.keys]
        limited = any(term.role != "value" for term in unmatched)
        if names and not limited and _ends(new, old) and _names_the_thing(names, old):
            return "supersedes"
    different = roles and any(map(_singles_out, unmatched)) and any(map(_singles_out, unmentioned))
    return "compatible" if different or (roles and same_verb) else "conflicts"


def _keys(terms: Sequence[Term]) -> set[str]:
    return {term.key for term in terms}


def _specific(terms: Sequence[Term]) -> list[Term]:
    return [term for term in terms if term.key not in GENERAL_NOUNS]


def _singles_out(term: Term) -> bool:
    return term.named or bool(term.classes)


def _narrows(unmentioned: Sequence[Term]) -> bool:
    """ "I don't like coffee" may spare "I like iced coffee"."""
    return bool(unmentioned)


def _same_verb(one: Clause, other: Clause) -> bool:
    if one.verb == other.verb or one.verb in other.keys or other.verb in one.keys:
        return True
    pair = {one.verb, other.verb}
    return pair <= verbs.LIGHT or (
        "use" in pair and not pair & (verbs.FEELINGS | set(verbs.ENDING))
    )


def _ends(new: Clause, old: Clause) -> bool:
    """Whether the new clause's verb, such as "sold", can end what the old one's verb says."""
    if old.verb in verbs.FEELINGS:
        return False
    if new.verb not in verbs.ENDING and not new.ending == stem_of_disable():
        return new.changed and new.verb in verbs.LIGHT
    reach = verbs.ENDING[new.ending] if new.ending else None
    return reach is None or old.verb in reach


def stem_of_disable() -> str:
    return "disabl"


def _names_the_thing(mentioned: Sequence[Term], old: Clause) -> bool:
    """Whether the terms name a phrase of the old clause: "Google" doesn't name "Google Docs"."""
    keys = _keys(mentioned)
    if old.verb in keys or not keys:
        return True
    for at, term in enumerate(old.terms):
        if term.key in keys:
            after = old.terms[at + 1 : at + 2]
            if not any(t.phrase == term.phrase and t.named and t.key not in keys for t in after):
                return True
    return False
