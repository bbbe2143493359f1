"""The verdict on a pair of statements, and the keys by which such pairs find each other."""

from keepwell.policies.contradiction import verbs
from keepwell.policies.contradiction.attributes import compare_attributes, holdings
from keepwell.policies.contradiction.classes import CHOICES
from keepwell.policies.contradiction.clause import Clause, classes_in, keys_of
from keepwell.policies.contradiction.exclusions import compare_exclusions
from keepwell.policies.contradiction.parser import parse
from keepwell.policies.contradiction.retraction import (
    compare_death,
    compare_former,
    compare_polarity,
)
from keepwell.policies.contradiction.subjects import agreement
from keepwell.policies.contradiction.substitution import compare_values
from keepwell.policies.contradiction.values import (
    ContradictionPolicy,
    Evidence,
    Statement,
    Verdict,
    strongest,
    weakest,
)

# Where no rule has an opinion, a pair is reported from these cosines up. The plainer it is that
# the new statement tells of a change, the less alike the two need be.
_RELATED_IF_CHANGED = 0.35
_RELATED_IF_BEGUN = 0.45
_RELATED_IF_HAPPENED = 0.6
# With more clauses than this, the texts' cosine says little about any one of them.
_FEW_CLAUSES = 3


def slots(text: str, policy: ContradictionPolicy) -> frozenset[str]:
    """Lookup keys that two statements share if one may update the other in different words."""
    found: set[str] = set()
    for clause in parse(text):
        if clause.cues & {"unreal", "history", "quoted"}:
            continue
        names = set(holdings(clause))
        if clause.verb not in verbs.COLLECTING:
            values = [term for term in clause.terms if term.role == "value"]
            names |= classes_in(values) & CHOICES
        names |= {wording for wording in policy.single_valued if clause.says(wording)}
        # "My manager is Ana" gives an attribute of the user.
        nouns = (holding.attribute.nouns for holding in holdings(clause).values())
        whose = clause.others.difference(*nouns) or {"user"}
        found |= {f"{who}|{name}" for who in whose for name in names}
    return frozenset(found)


def judge(
    new: Statement, old: Statement, evidence: Evidence, policy: ContradictionPolicy
) -> Verdict:
    """What `new`, the later statement, means for `old`."""
    news, facts = parse(new.text), parse(old.text)
    if new.text == old.text:
        return "compatible"
    if max(len(news), len(facts)) > _FEW_CLAUSES:
        evidence = Evidence()
    verdicts = [
        "compatible"
        if any(clause.restates(fact) for clause in news)
        else strongest(*(_compare(clause, fact, evidence, policy) for clause in news))
        for fact in facts
    ]
    verdict = strongest(*verdicts)
    if verdict != "supersedes":
        return verdict
    # A fact is lost with its memory unless the new statement replaces or repeats it.
    loses_nothing = all(
        each == "supersedes" or any(clause.restates(fact) for clause in news)
        for each, fact in zip(verdicts, facts, strict=True)
    )
    may_retire = (
        policy.automatic
        and loses_nothing
        and not new.kind == old.kind == "episode"
        and (new.source != "external" or old.source == "external")
    )
    return "supersedes" if may_retire else "conflicts"


def _compare(new: Clause, old: Clause, evidence: Evidence, policy: ContradictionPolicy) -> Verdict:
    if new.cues & {"unreal", "addition"} or "history" in old.cues:
        return "compatible"
    cues = new.cues | old.cues
    if not new.changed and ("quoted" in cues or "passing" in new.cues - old.cues):
        return "compatible"
    if new.verb in verbs.DYING:
        verdict = compare_death(new, old)
    else:
        ceiling = agreement(new, old)
        if ceiling == "compatible":
            return ceiling
        ruled = _by_rule(new, old, evidence, policy)
        if "history" in new.cues:
            # "I used to live in Paris" is no rival to Berlin, but casts doubt on "I live in Paris".
            ruled = None if ruled is None or new.shares(old) - old.subject else "compatible"
        verdict = weakest(ceiling, ruled or _by_likeness(new, old, evidence))
    if "quoted" in cues:
        # Dialogue is full of short exclamations, so only a plain change of value is worth a look.
        is_plain = verdict == "supersedes" and new.negated == old.negated
        return "conflicts" if is_plain and not (new.fragment or old.fragment) else "compatible"
    doubtful = "passing" in cues or "dated" in new.cues or "unreal" in old.cues
    doubtful = doubtful or "history" in new.cues or (old.listing and not _covers_list(new, old))
    return weakest(verdict, "conflicts") if doubtful else verdict


def _covers_list(new: Clause, old: Clause) -> bool:
    """Whether the new clause denies, or gives another value to, all that the old one lists."""
    return new.listing and (old.keys <= new.keys or len(old.without(new)) == 1) and new.changed


def _by_rule(
    new: Clause, old: Clause, evidence: Evidence, policy: ContradictionPolicy
) -> Verdict | None:
    if new.negated != old.negated:
        return compare_polarity(new, old)
    if new.negated:
        return "compatible"
    if by_meaning := compare_attributes(new, old, evidence) or compare_exclusions(new, old):
        return by_meaning
    by_former, by_value = compare_former(new, old), compare_values(new, old, policy)
    if by_former and by_value:
        return strongest(by_former, by_value)
    # "From X to Y" says what it replaces, so it leaves a third value alone.
    if by_value and new.former and not keys_of(new.former) & old.keys:
        return weakest(by_value, "conflicts")
    return by_former or by_value


def _by_likeness(new: Clause, old: Clause, evidence: Evidence) -> Verdict:
    """Reports news on the old clause's topic that no rule could place."""
    if _has_its_own_subject(new, old) and _has_its_own_subject(old, new):
        return "compatible"
    if evidence.similarity is None:
        related = new.changed and bool(new.shares(old))
    elif new.changed:
        floor = _RELATED_IF_CHANGED if new.shares(old) or new.switches else _RELATED_IF_BEGUN
        related = evidence.similarity >= floor
    elif "onset" in new.cues:
        related = evidence.similarity >= _RELATED_IF_BEGUN
    else:
        happened = "history" in new.cues and bool(new.shares(old))
        related = happened and evidence.similarity >= _RELATED_IF_HAPPENED
    return "conflicts" if related else "compatible"


def _has_its_own_subject(clause: Clause, other: Clause) -> bool:
    return any(term.role == "subject" and term.singles_out for term in clause.without(other))
