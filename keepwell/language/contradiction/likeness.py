"""Reports a pair that no rule could place, if it is alike and something hints at a change.

Nothing here retires a memory.
"""

from keepwell.language.contradiction import verbs
from keepwell.language.contradiction.alignment import differ_in_general_nouns
from keepwell.language.contradiction.clause import Clause, classes_in
from keepwell.language.contradiction.gist import ROLES, Difference, difference
from keepwell.language.contradiction.senses import HOLLOW, LINKING
from keepwell.language.contradiction.values import Evidence

# The cosine from which a pair is reported, by the strongest hint. The plainer it is that the new
# clause tells of a change, the less alike the two need be.
_UNMISTAKABLE = 0.17
_RIVALS_ALONE = 0.3
_CHANGED = 0.38
_BEGUN = 0.42
_RIVAL_VALUES = 0.48
_HAPPENED = 0.5
_REDESCRIBED = 0.68
# Each further hint lowers the bar by this much.
_FURTHER_HINT = 0.07
# The cosine of two stories says that they share a theme, and little about any one fact in them.
# So each word beyond those of two plain facts takes something off.
_PLAIN_WORDS = 20
_FURTHER_WORD = 0.025
_MOST_OFF_A_CHANGE = 0.15
# Any two statements that name the same person are somewhat alike.
_SAME_PERSON = 0.1


def may_update(new: Clause, old: Clause, evidence: Evidence, words: int) -> bool:
    """Whether the pair is worth a look. `words` is the length of the two whole texts."""
    similarity = evidence.similarity
    if similarity is not None:
        wordiness = max(0, words - _PLAIN_WORDS) * _FURTHER_WORD
        similarity -= min(wordiness, _MOST_OFF_A_CHANGE) if new.changed else wordiness
        similarity -= _SAME_PERSON * bool(new.others & old.others)
        if similarity < (_UNMISTAKABLE if new.changed else _RIVALS_ALONE):
            return False
    found = difference(new, old)
    if _about_two_things(new, old, found) or _adds_to(new, old, found):
        return False
    floor = _floor(new, old, found)
    if floor is None:
        return False
    if similarity is None:
        return bool(found.topic) and (new.changed or found.rivals)
    return similarity >= floor


def _floor(new: Clause, old: Clause, found: Difference) -> float | None:
    """The cosine that the pair needs; None if nothing hints at a change."""
    rivals = found.rivals and bool(found.topic or found.classes)
    if new.changed:
        if new.negated and found.topic and not new.without(old):
            return _UNMISTAKABLE
        hints = bool(found.topic) + found.rivals + (new.switches and found.rivals)
        return _CHANGED - _FURTHER_HINT * hints
    if rivals and found.topic and not found.new.rest and not found.old.rest:
        return _RIVALS_ALONE
    if old.verb in verbs.FEELINGS and new.verb not in verbs.FAVOURING:
        return None
    if "onset" in new.cues:
        return _BEGUN - _FURTHER_HINT * rivals
    if "history" in new.cues:
        return _HAPPENED - _FURTHER_HINT * rivals if found.topic or rivals else None
    if new.negated != old.negated and not (found.old.rest or found.old.value):
        return None  # an exception to a rule, which leaves the rule in place
    if rivals:
        narrower = any(term.role == "subject" for term in found.new.rest) and old.subject
        return None if narrower or (found.new.rest and found.old.rest) else _RIVAL_VALUES
    says_more = all(side.value or side.rest for side in (found.new, found.old))
    return _REDESCRIBED if found.topic and says_more and new.verb in LINKING else None


def _about_two_things(new: Clause, old: Clause, found: Difference) -> bool:
    if differ_in_general_nouns(new, old):
        return True
    sides = found.new, found.old
    if all(side.marked for side in sides) and not new.changed:
        return True
    if all(any(t.role == "subject" and t.singles_out for t in side.rest) for side in sides):
        return True
    roles = {term.role for term in found.new.rest} & {term.role for term in found.old.rest}
    if "subject" in roles:
        if not found.topic and not new.others and not old.others:
            return True
        # A twin sentence about another thing is built the same; an update seldom is.
        return new.verb == old.verb or new.head == old.head or not (found.topic or new.changed)
    return "context" in roles and new.verb == old.verb and not new.switches


def _adds_to(new: Clause, old: Clause, found: Difference) -> bool:
    """Whether the new clause gives one more of a kind, or answers another question."""
    if new.negated or old.negated:
        return new.negated == old.negated or _denies_another_thing(new, old, found)
    if new.switches:
        return False
    ours, theirs = (classes_in(side.value + side.rest) - ROLES for side in (found.new, found.old))
    if ours and theirs and not found.classes and not (new.changed and ours & theirs):
        return bool(new.subject) or not new.changed
    if {new.verb, old.verb} & verbs.OPENING and {new.verb, old.verb} & verbs.CLOSING:
        return True
    if new.verb != old.verb:
        further_deed = new.verb not in LINKING and not found.rivals and not new.others
        return further_deed and bool(found.topic) and found.topic <= new.subject & old.subject
    if new.changed:
        collects = old.verb in verbs.COLLECTING or (old.indefinite and new.indefinite)
        return collects and not found.topic - new.subject
    return old.verb in verbs.COLLECTING | {"have", "use", "take"} or not found.topic


def _denies_another_thing(new: Clause, old: Clause, found: Difference) -> bool:
    """Each has an object of its own: "plays the violin", "quit ballet"."""
    objects = [
        [
            term
            for term in clause.without(other)
            if term.role != "subject" and term.key not in HOLLOW
        ]
        for clause, other in ((new, old), (old, new))
    ]
    return all(objects) and (new.verb == old.verb or found.topic <= new.subject & old.subject)
