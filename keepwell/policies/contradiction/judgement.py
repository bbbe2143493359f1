"""The verdict on a pair of statements, and the keys by which such pairs find each other."""

from keepwell.policies.contradiction import verbs
from keepwell.policies.contradiction.attributes import compare_attributes, holdings
from keepwell.policies.contradiction.classes import CALENDAR
from keepwell.policies.contradiction.clause import Clause
from keepwell.policies.contradiction.parser import parse
from keepwell.policies.contradiction.retraction import (
    compare_death,
    compare_former,
    compare_polarity,
)
from keepwell.policies.contradiction.subjects import agreement
from keepwell.policies.contradiction.substitution import compare_values
from keepwell.policies.contradiction.values import ContradictionPolicy, Evidence, Statement, Verdict
from keepwell.policies.contradiction.vocabulary import GENERAL_NOUNS

_STRENGTH: dict[Verdict, int] = {"compatible": 0, "conflicts": 1, "supersedes": 2}
# From this cosine up, a statement that tells of a change is worth a look beside the old one.
_RELATED = 0.4


def slots(text: str, policy: ContradictionPolicy) -> frozenset[str]:
    """Lookup keys that statements share when one may update the other in different words."""
    found: set[str] = set()
    for clause in parse(text):
        if clause.cues & {"unreal", "history", "quoted"}:
            continue
        for who in clause.others or {"user"}:
            found |= {f"{who}|{name}" for name in holdings(clause)}
    return frozenset(found)


def judge(
    new: Statement, old: Statement, evidence: Evidence, policy: ContradictionPolicy
) -> Verdict:
    """What `new`, the later statement, means for `old`."""
    news, olds = parse(new.text), parse(old.text)
    facts = [clause for clause in olds if not clause.cues & {"history"}]
    verdicts = [_strongest(*(_compare(n, fact, evidence, policy) for n in news)) for fact in facts]
    verdict = _strongest(*verdicts)
    if verdict != "supersedes":
        return verdict
    may_retire = (
        policy.automatic
        and all(each == "supersedes" for each in verdicts)
        and not new.kind == old.kind == "episode"
        and (new.source != "external" or old.source == "external")
    )
    return "supersedes" if may_retire else "conflicts"


def _strongest(*verdicts: Verdict) -> Verdict:
    return max(verdicts, key=_STRENGTH.__getitem__, default="compatible")


def _weakest(*verdicts: Verdict) -> Verdict:
    return min(verdicts, key=_STRENGTH.__getitem__)


def _compare(new: Clause, old: Clause, evidence: Evidence, policy: ContradictionPolicy) -> Verdict:
    ceiling = _force(new, old)
    if ceiling == "compatible":
        return ceiling
    if new.verb in verbs.DYING:
        return _weakest(ceiling, compare_death(new, old))
    if "manager" not in holdings(new).keys() & holdings(old).keys() or new.others and old.others:
        ceiling = _weakest(ceiling, agreement(new, old))
    if ceiling == "compatible":
        return ceiling
    verdict = _by_rule(new, old, evidence, policy)
    if verdict == "compatible" and _seems_to_change(new, old, evidence):
        return "conflicts"
    return _weakest(ceiling, verdict)


def _force(new: Clause, old: Clause) -> Verdict:
    """The most that `new` can do to `old`, going only by how the two are meant."""
    if (
        new.cues & {"unreal", "history", "addition"}
        or "passing" in new.cues - old.cues
        and not new.changed
    ):
        return "compatible"
    cues = new.cues | old.cues
    if cues & {"quoted", "passing"} or "dated" in new.cues or "unreal" in old.cues or old.listing:
        return "conflicts"
    return "supersedes"


def _by_rule(new: Clause, old: Clause, evidence: Evidence, policy: ContradictionPolicy) -> Verdict:
    if new.negated != old.negated:
        return compare_polarity(new, old)
    if new.negated:
        return "compatible"
    replaced = compare_former(new, old)
    by_attribute = compare_attributes(new, old, evidence)
    if by_attribute is not None:
        return by_attribute
    by_value = compare_values(new, old, policy)
    # "From X to Y" says what it replaces, so it leaves a third value alone.
    if new.former and replaced == "compatible" and not {t.key for t in new.former} & old.keys:
        return _weakest(by_value, "conflicts")
    return _strongest(replaced, by_value)


def _seems_to_change(new: Clause, old: Clause, evidence: Evidence) -> bool:
    """Whether the new clause tells of a change on the old one's topic that no rule could place."""
    if not new.cues & {"change", "onset"} or evidence.similarity is None:
        return False
    return evidence.similarity >= _RELATED
