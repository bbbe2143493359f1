"""Attributes of a person that have one value but many wordings, such as where they live."""

from dataclasses import dataclass
from functools import lru_cache

from keepwell.policies.contradiction.classes import PLACES
from keepwell.policies.contradiction.clause import Clause, Term
from keepwell.policies.contradiction.stems import stem, stems
from keepwell.policies.contradiction.values import Evidence, Verdict
from keepwell.policies.contradiction.vocabulary import GENERAL_NOUNS

# Below this cosine, "I moved to <unknown name>" is more likely about a tool than a town.
_SAME_TOPIC = 0.33


def _wordings(table: str) -> frozenset[tuple[str, str]]:
    return frozenset((stem(row.split(":")[0]), row.split(":")[1]) for row in table.split())


@dataclass(frozen=True, slots=True)
class Attribute:
    """A wording is a verb or noun and the link to the value: "live:in", or "drive:-" for none."""

    name: str
    nouns: frozenset[str] = frozenset()
    """Subjects that name it: "my employer is ..."."""
    wordings: frozenset[tuple[str, str]] = frozenset()
    vague: frozenset[tuple[str, str]] = frozenset()
    """Wordings with other meanings too. They are certain only with a value of a known class."""
    classes: frozenset[str] = frozenset()
    names: bool = True
    """Whether any proper name can be its value."""
    needs_cue: bool = False
    """Whether a second value could stand beside the first, unless a change is signalled."""


ATTRIBUTES = (
    Attribute(
        "residence",
        stems("city home residence location town"),
        _wordings("live:in base:in locate:in settle:in relocate:to emigrate:to"),
        _wordings("move:to move:in"),
        PLACES,
    ),
    Attribute(
        "employer",
        stems("employer workplace"),
        _wordings("""work:at work:for employ:by employ:at job:at job:with position:at role:at
            hire:by hire:at occupation:at occupation:for teach:at"""),
        _wordings("join:- start:at offer:from offer:at"),
        frozenset({"company"}),
    ),
    Attribute(
        "occupation",
        stems("job title role occupation profession position"),
        _wordings("work:as promote:to job:as hire:as join:as start:as retrain:as be:- become:-"),
        classes=frozenset({"occupation"}),
        names=False,
        needs_cue=True,
    ),
    Attribute(
        "school",
        stems("school university college"),
        _wordings("study:at enroll:at enrol:at student:at"),
        _wordings("transfer:to"),
    ),
    Attribute("manager", stems("manager boss supervisor"), _wordings("report:to")),
    Attribute("name", stems("name"), _wordings("call:-"), needs_cue=True),
    Attribute(
        "age",
        stems("age"),
        _wordings("be:- turn:-"),
        classes=frozenset({"number", "duration"}),
        names=False,
    ),
    Attribute(
        "attachment",
        wordings=_wordings("be:- get:-"),
        classes=frozenset({"attachment"}),
        names=False,
        needs_cue=True,
    ),
    Attribute(
        "diet",
        stems("diet"),
        _wordings("be:- go:- become:- turn:- eat:- follow:- switch:to"),
        classes=frozenset({"diet"}),
        names=False,
    ),
    Attribute("car", stems("car vehicle"), _wordings("drive:-"), classes=frozenset({"car"})),
)


@dataclass(frozen=True, slots=True)
class Holding:
    """An attribute's value, as one clause gives it."""

    attribute: Attribute
    value: frozenset[str]
    classes: frozenset[str]
    certain: bool
    thing: frozenset[str]
    """What has it, if that is no person: the office, in "the office moved to Rome"."""
    context: frozenset[str]


@lru_cache(maxsize=4096)
def holdings(clause: Clause) -> dict[str, Holding]:
    """The attributes to which a clause gives a value, by name."""
    if clause.negated:
        return {}
    found = (_holding(attribute, clause) for attribute in ATTRIBUTES)
    return {holding.attribute.name: holding for holding in found if holding}


def _holding(attribute: Attribute, clause: Clause) -> Holding | None:
    owner = {key.rpartition(">")[2] for key in clause.others}
    owner |= {key for keys in clause.others for key in keys.replace(">", "+").split("+")}
    thing = clause.subject - owner - GENERAL_NOUNS
    by_noun = clause.verb == "be" and bool(clause.subject & attribute.nouns)
    leads = {clause.verb}
    value: list[Term] = []
    vague = False
    for term in clause.terms:
        if term.role == "subject":
            continue
        wordings = {(lead, term.link) for lead in leads}
        plainly = bool(wordings & attribute.wordings) or (by_noun and term.role == "value")
        if (plainly or wordings & attribute.vague) and _fits(term, attribute, clause):
            value.append(term)
            vague = vague or not plainly
        leads |= {term.key, *map(stem, term.classes)} if term.link in ("-", "as") else set()
    if not value:
        return None
    classes = frozenset(name for term in value for name in term.classes) & attribute.classes
    phrases = {term.phrase for term in value}
    if not attribute.names:
        value = [term for term in clause.terms if term.phrase in phrases]
    context = {t.key for t in clause.terms if t.phrase not in phrases and _limits(t)}
    has_title = any(term.link == "as" and "occupation" in term.classes for term in clause.terms)
    return Holding(
        attribute,
        frozenset(term.key.removesuffix(" year") for term in value) - GENERAL_NOUNS - {"diet"},
        classes,
        certain=not vague or bool(classes) or has_title,
        thing=thing - attribute.nouns if by_noun else thing,
        context=frozenset(context),
    )


def _fits(term: Term, attribute: Attribute, clause: Clause) -> bool:
    if attribute.name == "age":
        alone = sum(other.phrase == term.phrase for other in clause.terms) == 1
        return alone and term.key.removesuffix(" year").isdigit()
    if term.classes & attribute.classes:
        return True
    # A name that belongs to some other class is no value: "I moved to Linux".
    foreign = term.classes and attribute.name == "residence"
    beside_noun = any(
        other.phrase == term.phrase and not other.named and other.key != "new"
        for other in clause.terms
    )
    return (
        attribute.names
        and term.named
        and not foreign
        and not (beside_noun and attribute.name in ("residence", "employer"))
    )


def _limits(term: Term) -> bool:
    """Whether a term confines a value to some times or uses: "in summer", "for my notes"."""
    seasons = stems("summer winter spring autumn semester")
    return term.role != "subject" and (
        term.link in ("during", "when", "while", "if")
        or (term.link == "for" and term.key not in stems("work job good") and not term.classes)
        or term.key in seasons
        or bool(term.classes & {"weekday", "time of day"})
    )


def compare_attributes(new: Clause, old: Clause, evidence: Evidence) -> Verdict | None:
    """The verdict by the attributes that both clauses give; None if they share none."""
    news, olds = holdings(new), holdings(old)
    verdicts = {
        name: _compare(news[name], olds[name], new, evidence)
        for name in news.keys() & olds.keys()
        if news[name].thing == olds[name].thing
    }
    if not verdicts:
        return None
    if "supersedes" not in verdicts.values():
        return "conflicts" if "conflicts" in verdicts.values() else "compatible"
    # A job goes with its employer. Any other fact that the new clause doesn't cover would be lost.
    covered = {*verdicts, "occupation"} if verdicts.get("employer") == "supersedes" else {*verdicts}
    with_company = "residence" in verdicts and any(term.link == "with" for term in old.terms)
    return "conflicts" if olds.keys() - covered or with_company else "supersedes"


def _compare(new: Holding, old: Holding, clause: Clause, evidence: Evidence) -> Verdict:
    signalled = bool(clause.cues & {"change", "onset"})
    if new.value <= old.value and not (clause.changed and new.attribute.name == "occupation"):
        return "compatible"
    if new.value == old.value or (old.value < new.value and not _is_promotion(new, clause)):
        return "compatible"
    if new.context - old.context:
        return "compatible" if old.context else "conflicts"
    if not new.certain or not old.certain:
        unrelated = evidence.similarity is not None and evidence.similarity < _SAME_TOPIC
        if unrelated or new.attribute.name == "employer" or clause.party == "we":
            return "conflicts"
    if signalled:
        return "supersedes"
    # A country may hold the city, and a place that isn't listed may be one of its districts.
    if (
        new.attribute.name == "residence"
        and not new.classes & old.classes
        and (new.classes or old.classes)
    ):
        return "conflicts"
    stated_as_job = new.attribute.name == "occupation" and (
        clause.verb != "be" or clause.subject & new.attribute.nouns
    )
    return (
        "conflicts"
        if (new.attribute.needs_cue and not stated_as_job) or old.context - new.context
        else "supersedes"
    )


def _is_promotion(holding: Holding, clause: Clause) -> bool:
    return holding.attribute.name == "occupation" and clause.changed
