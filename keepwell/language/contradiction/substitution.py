"""Decides whether another value for the same thing displaces the old one, or joins it."""

from keepwell.language.contradiction import verbs
from keepwell.language.contradiction.alignment import Alignment, align, reach
from keepwell.language.contradiction.classes import CALENDAR, EXCLUSIVE, PLACES, QUANTITIES, SEVERAL
from keepwell.language.contradiction.clause import Clause
from keepwell.language.contradiction.senses import LINKING
from keepwell.language.contradiction.stems import stems, words
from keepwell.language.contradiction.values import ContradictionPolicy, Verdict, weakest
from keepwell.language.contradiction.vocabulary import (
    ATTRIBUTE_NOUNS,
    COMPONENTS,
    KIN,
    PEOPLE,
    PLURAL_NOUNS,
    UNIQUE_MODIFIERS,
)

_EXCHANGING = stems("change switch")
_LOCATIVE = words("in on at under behind inside with")
_LOCATING = stems("be keep live store put")
# Two of these often serve one purpose: "has lunch with his sister", "with his brother".
_COMPANIONS = SEVERAL - {"programming language", "format"} | PLACES | {"colour", "occupation"}
_GUARDED = KIN | stems("name surname birthday")


def compare_values(new: Clause, old: Clause, policy: ContradictionPolicy) -> Verdict | None:
    """The verdict on two affirmative clauses; None if they don't line up."""
    aligned = align(new, old)
    if aligned is None:
        return None
    ceiling = reach(new, old, aligned)
    if ceiling == "compatible":
        return ceiling
    if not _verbs_agree(new, old, aligned):
        return None
    if not new.changed and (_is_guarded(old, aligned) or not _interchangeable(new, old)):
        ceiling = "conflicts"
    if not (new.same_verb(old) or {new.verb, old.verb} & LINKING) and new.subject:
        ceiling = "conflicts"  # "naps at 1", then "now eats at 3"
    if _is_configured(new, old, policy) or _is_single_valued(new, old, aligned):
        return ceiling
    verdict = _after_a_change(new, old, aligned) if new.changed else _unannounced(new, old, aligned)
    return verdict and weakest(verdict, ceiling)


def _verbs_agree(new: Clause, old: Clause, aligned: Alignment) -> bool:
    if new.same_verb(old):
        return True
    if {new.verb, old.verb} & verbs.OPENING and {new.verb, old.verb} & verbs.CLOSING:
        return False
    if {new.verb, old.verb} & verbs.FEELINGS:
        return new.changed and bool(aligned.classes & EXCLUSIVE)
    light = [verb in verbs.LIGHT or verb in verbs.CHANGING for verb in (new.verb, old.verb)]
    if aligned.classes:
        return any(light) or new.changed
    return all(light) or (any(light) and new.changed)


def _interchangeable(new: Clause, old: Clause) -> bool:
    return new.same_verb(old) or {new.verb, old.verb} <= verbs.LIGHT


def _is_guarded(old: Clause, aligned: Alignment) -> bool:
    """Names and family ties seldom change, so a second one is more likely a slip or a sibling."""
    is_naming = old.verb == "call" or (old.verb == "be" and old.head in _GUARDED)
    is_personal = old.party == "user" or bool(old.others) or old.subject <= _GUARDED
    return is_naming and is_personal and not aligned.classes & (QUANTITIES | EXCLUSIVE)


def _is_configured(new: Clause, old: Clause, policy: ContradictionPolicy) -> bool:
    return any(new.says(wording) and old.says(wording) for wording in policy.single_valued)


def _is_single_valued(new: Clause, old: Clause, aligned: Alignment) -> bool:
    """Whether the wording itself leaves room for one value only."""
    if aligned.unlike or ("shared" in new.cues | old.cues and not new.changed):
        return False
    if {(new.verb, aligned.new.link), (old.verb, aligned.old.link)} <= verbs.SINGLE_VALUED:
        return new.verb == old.verb and (aligned.alike or (new.changed and bool(old.subject)))
    if any(term.link == "as" and term.key in aligned.topic for term in old.terms):
        return aligned.alike and old.verb in verbs.LIGHT and aligned.old.link == "-"
    return _fills_one_slot(new, old, aligned)


def _fills_one_slot(new: Clause, old: Clause, aligned: Alignment) -> bool:
    """For "the X is Y", where Y may name X ("is Postgres") or only describe it ("is slow")."""
    if old.verb != "be" or (new.verb != "be" and not new.switches):
        return False
    subject = old.subject & new.subject
    if not subject or (aligned.new.link != aligned.old.link and not new.changed):
        return False
    if subject & UNIQUE_MODIFIERS and len(subject) > 1:
        return aligned.new.named == aligned.old.named or bool(aligned.classes)
    if new.verb in _EXCHANGING and aligned.old.link == "-" and subject == old.subject:
        return not old.others
    if old.head in PLURAL_NOUNS:
        return new.changed and len(subject) > 1 and aligned.alike
    if old.head in ATTRIBUTE_NOUNS:
        is_word = len(aligned.new.value) == len(aligned.old.value) == 1 and len(subject) > 1
        renamed = new.switches and (aligned.new.named or not aligned.old.named)
        return aligned.alike or (renamed and new.subject == subject) or (new.changed and is_word)
    is_someone = old.others and not old.others & PEOPLE
    comparable = aligned.classes or not (aligned.new.classes or aligned.old.classes)
    is_naming = aligned.named and not old.indefinite and aligned.old.link in ("-", "at", "in")
    return is_naming and bool(comparable) and not is_someone


def _collects(old: Clause) -> bool:
    """Whether the old clause names one of what may be many: "likes jazz", "has a dog"."""
    is_had = old.verb == "have" and old.indefinite
    return old.verb in verbs.COLLECTING or is_had or "ability" in old.cues


def _after_a_change(new: Clause, old: Clause, aligned: Alignment) -> Verdict | None:
    """The new clause says that something is different. Is it this?"""
    same_verb = new.same_verb(old)
    same_place = aligned.new.link == aligned.old.link
    one_verb = new.verb == old.verb and not new.switches
    if aligned.classes & EXCLUSIVE or (one_verb and same_place and old.verb in verbs.OCCUPYING):
        return "conflicts" if "ability" in old.cues else "supersedes"
    if one_verb and old.verb in verbs.REACHING and aligned.old.link == "to" and not old.subject:
        return "supersedes" if old.verb == "go" and aligned.named else "conflicts"
    trades = (
        new.switches and aligned.alike and (old.verb == "have" or "version" not in aligned.classes)
    )
    if _collects(old) and not (trades and old.verb not in verbs.FEELINGS):
        is_amount = aligned.classes & (QUANTITIES | CALENDAR) - {"version"} and aligned.topic
        return "supersedes" if is_amount else "compatible" if same_verb else None
    if aligned.classes & (QUANTITIES | CALENDAR):
        return "supersedes" if aligned.topic or (same_verb and old.verb != "be") else None
    if aligned.classes:
        another = aligned.classes & SEVERAL and not aligned.topic and not new.switches
        return "conflicts" if another else "supersedes"
    return None if aligned.unlike else _of_unclassed_values(new, old, aligned)


def _of_unclassed_values(new: Clause, old: Clause, aligned: Alignment) -> Verdict | None:
    """No word class ties the values together, so the rest of the wording must."""
    links = {aligned.new.link, aligned.old.link}
    one_frame = new.verb == old.verb and len(links) == 1 and not new.switches
    telling = one_frame and old.verb not in verbs.LIGHT
    if not aligned.topic:
        return None if not telling else "supersedes" if aligned.named else "conflicts"
    if new.fragment or old.fragment or _may_be_a_further_feature(new, old, aligned):
        return "conflicts"
    by_subject_alone = aligned.topic <= old.subject
    if aligned.named:
        half_known = bool(aligned.new.classes) != bool(aligned.old.classes) and not new.switches
        doubtful = not one_frame and (half_known or (by_subject_alone and old.others))
        return "conflicts" if doubtful else "supersedes"
    is_whole = not aligned.old.frame
    relocated = links <= _LOCATIVE and {new.verb, old.verb} <= _LOCATING and is_whole
    reworded = new.switches and is_whole and aligned.topic - new.subject - old.subject
    in_one_frame = one_frame and (telling or not by_subject_alone or new.verb == "use")
    return (
        "supersedes" if (relocated or reworded or in_one_frame) and not old.others else "conflicts"
    )


def _may_be_a_further_feature(new: Clause, old: Clause, aligned: Alignment) -> bool:
    """A dashboard that "now shows churn" needn't have stopped showing revenue."""
    if new.switches or aligned.new.link != "-" or new.verb == "be":
        return False
    if not old.subject:
        return old.party == "project" and new.verb not in verbs.LIGHT and not aligned.named
    return aligned.topic <= old.subject and (new.verb != "use" or old.head in COMPONENTS)


def _unannounced(new: Clause, old: Clause, aligned: Alignment) -> Verdict | None:
    """Nothing says that anything changed, so the values themselves must exclude each other."""
    if old.verb == new.verb and old.verb in verbs.OCCUPYING and "onset" in new.cues:
        if aligned.new.link != aligned.old.link:
            return "compatible"

        return "supersedes" if "onset" in old.cues else "conflicts"
    # A plan includes many things, but only one amount of storage.
    measured = old.subject and aligned.classes & QUANTITIES - {"version", "number"}
    if _collects(old) and measured and not (new.fragment or old.fragment):
        return _of_amounts(new, old, aligned)
    if _collects(old) or (old.verb == "be" and old.head in PLURAL_NOUNS and not aligned.classes):
        return "conflicts" if aligned.classes & EXCLUSIVE else "compatible"
    if new.fragment or old.fragment or "shared" in new.cues | old.cues:
        rivals = aligned.classes & EXCLUSIVE or (old.subject and aligned.alike)
        return "conflicts" if rivals else "compatible"
    if aligned.classes & EXCLUSIVE:
        return "supersedes"
    if aligned.classes & (QUANTITIES | CALENDAR):
        return _of_amounts(new, old, aligned)
    if aligned.classes:
        one_purpose = aligned.topic and not old.indefinite and not aligned.classes & _COMPANIONS
        return "supersedes" if one_purpose else "conflicts"
    if not aligned.topic or aligned.new.link != aligned.old.link:
        return None
    if old.verb == "be":
        return "conflicts" if old.subject and aligned.new.named and aligned.old.named else None
    if (
        aligned.named
        and old.verb == new.verb
        and old.verb in verbs.PLACING
        and aligned.old.link != "-"
    ):
        return "conflicts" if aligned.new.classes or aligned.old.classes else "supersedes"
    one_role = any(term.link == "as" and term.key in aligned.topic for term in old.terms)
    one_purpose = any(term.role != "value" and term.key in aligned.topic for term in old.terms)
    rivals = aligned.named or one_role or (one_purpose and _shares_its_noun(old, aligned))
    return "conflicts" if rivals or old.verb in verbs.PLACING or old.verb == "prefer" else None


def _of_amounts(new: Clause, old: Clause, aligned: Alignment) -> Verdict | None:
    if not aligned.topic and new.verb != old.verb:
        return None
    # One can swim on Mondays and on Fridays, and have a meeting at 3 and another at 5.
    recurring = aligned.classes & CALENDAR and (
        old.indefinite or (not old.subject and old.verb not in verbs.OPENING | verbs.CLOSING)
    )
    # Two differences make two facts: "Monday at 5" and "Friday at 6".
    twofold = len(aligned.classes - {"period", "duration", "date"}) > 1
    # "Retry on 502" doesn't say what the number is.
    unexplained = (
        aligned.classes == {"number"} and old.verb != "be" and not _shares_its_noun(old, aligned)
    )
    return "conflicts" if recurring or twofold or unexplained else "supersedes"


def _shares_its_noun(old: Clause, aligned: Alignment) -> bool:
    phrase = aligned.old.value[0].phrase
    return any(term.phrase == phrase and term.key in aligned.topic for term in old.terms)
