"""The verdict on a pair of statements, and the keys by which such pairs find each other."""

from keepwell.language.contradiction import verbs
from keepwell.language.contradiction.attributes import compare_attributes, holdings
from keepwell.language.contradiction.classes import CHOICES
from keepwell.language.contradiction.clause import Clause, classes_in, keys_of
from keepwell.language.contradiction.exclusions import compare_exclusions
from keepwell.language.contradiction.gist import difference, hands_over, rewords
from keepwell.language.contradiction.likeness import may_update
from keepwell.language.contradiction.parser import parse
from keepwell.language.contradiction.retraction import (
    compare_death,
    compare_former,
    compare_polarity,
    vacates,
)
from keepwell.language.contradiction.stems import stems
from keepwell.language.contradiction.subjects import agreement
from keepwell.language.contradiction.substitution import compare_values
from keepwell.language.contradiction.values import (
    ContradictionPolicy,
    Evidence,
    Statement,
    Verdict,
    strongest,
    weakest,
)
from keepwell.language.contradiction.vocabulary import KIN

# With more clauses than this, the texts' cosine says little about any one of them.
_FEW_CLAUSES = 3
_HOUSEHOLD = KIN | stems("dog cat pet puppy kitten toddler")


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
    words = len(new.text.split()) + len(old.text.split())
    verdicts = [
        "compatible"
        if any(clause.restates(fact) for clause in news)
        else strongest(*(_compare(clause, fact, evidence, policy, words) for clause in news))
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


def _compare(
    new: Clause, old: Clause, evidence: Evidence, policy: ContradictionPolicy, words: int
) -> Verdict:
    if new.cues & {"unreal", "addition"} or "history" in old.cues:
        return "compatible"
    cues = new.cues | old.cues
    if not new.changed and ("quoted" in cues or "passing" in new.cues - old.cues):
        return "compatible"
    verdict = _verdict(new, old, evidence, policy, words)
    if new.differs_in_sign(old) and (new.negated, new.party) == (old.negated, old.party):
        verdict = strongest(verdict, "conflicts")
    if "quoted" in cues:
        # Dialogue is full of short exclamations, so only a plain change of value is worth a look.
        is_plain = verdict == "supersedes" and new.negated == old.negated
        return "conflicts" if is_plain and not (new.fragment or old.fragment) else "compatible"
    doubtful = "passing" in cues or "dated" in new.cues or "unreal" in old.cues
    doubtful = doubtful or "history" in new.cues or (old.listing and not _covers_list(new, old))
    return weakest(verdict, "conflicts") if doubtful else verdict


def _verdict(
    new: Clause, old: Clause, evidence: Evidence, policy: ContradictionPolicy, words: int
) -> Verdict:
    if new.verb in verbs.DYING:
        return compare_death(new, old)
    if hands_over(new, old) or vacates(new, old):
        return "supersedes"
    ceiling = agreement(new, old)
    if ceiling == "compatible":
        # A capital may start a sentence and not a name, and news of one person may concern another.
        two_people = (new.others and old.others) or (new.others | old.others) & _HOUSEHOLD
        unsure = new.changed and not two_people and may_update(new, old, evidence, words)
        return "conflicts" if unsure and difference(new, old).topic else ceiling
    ruled = _by_rule(new, old, evidence, policy)
    if "history" in new.cues and not new.shares(old) - old.subject:
        # "I used to live in Paris" is no rival to Berlin, but casts doubt on "I live in Paris".
        ruled = None if "past" not in new.cues else "compatible"
    # The rules can be trusted to tell two like sentences apart, but not two unlike ones.
    twins = new.verb == old.verb and not new.changed
    if (ruled is None or (ruled == "compatible" and not twins)) and not _settled(new, old):
        ruled = "conflicts" if may_update(new, old, evidence, words) else None
    return weakest(ceiling, ruled or "compatible")


def _settled(new: Clause, old: Clause) -> bool:
    """Whether the rules have the last word: on what is over, and on an attribute they know."""
    news, olds = holdings(new), holdings(old)
    return "past" in new.cues or any(
        news[name].certain and olds[name].certain for name in news.keys() & olds.keys()
    )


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
    if rewords(new, old):
        return "supersedes"
    by_former, by_value = compare_former(new, old), compare_values(new, old, policy)
    if by_former and by_value:
        return strongest(by_former, by_value)
    # "From X to Y" says what it replaces, so it leaves a third value alone.
    if by_value and new.former and not keys_of(new.former) & old.keys:
        return weakest(by_value, "conflicts")
    return by_former or by_value
