"""Attributes of a person that have one value but many wordings, such as where they live."""

from dataclasses import dataclass
from functools import lru_cache

from keepwell.language.contradiction.classes import PLACES
from keepwell.language.contradiction.clause import Clause, Term, classes_in
from keepwell.language.contradiction.stems import stem, stems, words
from keepwell.language.contradiction.values import Evidence, Verdict, strongest
from keepwell.language.contradiction.vocabulary import GENERAL_NOUNS, SEASONS

# Below this cosine, "I moved to <unknown name>" is more likely about a tool than a town.
_SAME_TOPIC = 0.33

_HOLDING = stems("be work become start join promote hire get")
_MOTIVES = stems("work job good school")


def _wordings(table: str) -> frozenset[tuple[str, str]]:
    return frozenset((stem(row.split(":")[0]), row.split(":")[1]) for row in table.split())


@dataclass(frozen=True, slots=True)
class Attribute:
    """A wording is a verb, noun or class and the link to the value: "live:in", "drive:-"."""

    name: str
    nouns: frozenset[str] = frozenset()
    """Subjects that name it: "my employer is ..."."""
    wordings: frozenset[tuple[str, str]] = frozenset()
    vague: frozenset[tuple[str, str]] = frozenset()
    """Wordings with other meanings too. They are certain only with a value of a known class."""
    classes: frozenset[str] = frozenset()
    """The classes of its values."""
    names: bool = True
    """Whether any proper name can be its value."""
    needs_cue: bool = False
    """Whether a second value may stand beside the first, unless a change is signalled."""
    brings: frozenset[str] = frozenset()
    """Attributes that change with it, as a job title does with the employer."""


ATTRIBUTES = (
    Attribute(
        "residence",
        stems("city home residence location town"),
        _wordings("""live:in base:in locate:in settle:in relocate:to emigrate:to home:in
            dwelling:in rent:in place:in"""),
        _wordings("move:to move:in"),
        PLACES,
        brings=words("address"),
    ),
    Attribute("address", stems("address"), _wordings("live:at live:on")),
    Attribute(
        "employer",
        stems("employer workplace"),
        _wordings("""work:at work:for employ:by employ:at job:at job:with position:at role:at
            hire:by hire:at occupation:at occupation:for teach:at"""),
        _wordings("join:- start:at offer:from offer:at move:to switch:to"),
        words("company"),
        brings=words("occupation"),
    ),
    Attribute(
        "occupation",
        stems("job title role occupation profession position"),
        _wordings("work:as promote:to job:as hire:as join:as start:as retrain:as be:- become:-"),
        classes=words("occupation"),
        names=False,
        needs_cue=True,
    ),
    Attribute(
        "school",
        stems("school university college"),
        _wordings("study:at enroll:at enrol:at student:at"),
        _wordings("transfer:to attend:- start:at start:- go:to switch:to move:to"),
        words("school"),
    ),
    Attribute("manager", stems("manager boss supervisor"), _wordings("report:to")),
    Attribute("name", stems("name nickname"), _wordings("call:-"), needs_cue=True),
    Attribute("age", stems("age"), _wordings("be:- turn:-"), classes=words("age"), names=False),
    Attribute(
        "attachment",
        stems("status"),
        _wordings("be:- get:-"),
        classes=words("attachment"),
        names=False,
        needs_cue=True,
    ),
    Attribute(
        "diet",
        stems("diet"),
        _wordings("be:- go:- become:- turn:- eat:- follow:- switch:to"),
        classes=words("diet"),
        names=False,
    ),
    Attribute("car", stems("car vehicle"), _wordings("drive:-"), classes=words("car")),
)


@dataclass(frozen=True, slots=True)
class Holding:
    """An attribute's value, as one clause gives it."""

    attribute: Attribute
    value: frozenset[str]
    classes: frozenset[str]
    certain: bool
    limits: frozenset[str]
    """Words that confine it to some times or uses: "in summer", "for my notes"."""


@lru_cache(maxsize=4096)
def holdings(clause: Clause) -> dict[str, Holding]:
    """The attributes to which a clause gives a value, by name."""
    if clause.negated:
        return {}
    found = (_holding(attribute, clause) for attribute in ATTRIBUTES)
    return {holding.attribute.name: holding for holding in found if holding}


def _holding(attribute: Attribute, clause: Clause) -> Holding | None:
    person = {key for path in clause.others for key in path.replace(">", " ").split()}
    thing = clause.subject - person - GENERAL_NOUNS
    by_noun = bool(clause.subject & attribute.nouns) and (clause.verb == "be" or clause.switches)
    if thing - attribute.nouns or (thing and not by_noun) or clause.party == "project":
        return None
    if not (clause.subject or clause.party in ("user", "we") or _may_be_the_user(clause)):
        return None
    leads = {clause.verb}
    value: list[Term] = []
    certain = False
    for term in clause.terms:
        wordings = {(lead, term.link) for lead in leads}
        plainly = bool(wordings & attribute.wordings) or (by_noun and term.role == "value")
        if (plainly or wordings & attribute.vague) and _fits(term, attribute, clause):
            value.append(term)
            certain = certain or plainly or bool(_classes(term) & attribute.classes)
        if term.link in ("-", "as", "to") and term.role != "subject" and _is_held(term, clause):
            leads |= {term.key, *map(stem, term.classes)}
    if not value:
        return None
    phrases = {term.phrase for term in value}
    if not attribute.names:
        value = [term for term in clause.terms if term.phrase in phrases]
    as_what = any(term.link == "as" and "occupation" in term.classes for term in clause.terms)
    return Holding(
        attribute,
        frozenset(t.key.removesuffix(" year") for t in value) - GENERAL_NOUNS - attribute.nouns,
        classes_in(value) & attribute.classes,
        certain or (as_what and attribute.name == "employer"),
        frozenset(t.key for t in clause.terms if t.phrase not in phrases and _limits(t)),
    )


def _may_be_the_user(clause: Clause) -> bool:
    """A note "Lives in Rome" is about the user; the order "Call `close`" isn't."""
    return not any("literal" in term.classes for term in clause.terms)


def _is_held(term: Term, clause: Clause) -> bool:
    """Whether a noun is the person's own, as a house moved to is, and a house seen isn't."""
    if term.key == "place":
        return clause.verb in ("move", "get") and "own" in clause.keys
    if "dwelling" in term.classes or term.key == "home":
        return clause.verb in ("move", "live")
    return clause.verb in _HOLDING or "occupation" not in term.classes


def _classes(term: Term) -> frozenset[str]:
    is_age = term.key.removesuffix(" year").isdigit() and len(term.key.split()[0]) <= 2
    return term.classes | {"age"} if is_age else term.classes


def _fits(term: Term, attribute: Attribute, clause: Clause) -> bool:
    if term.role == "subject":
        return False
    beside = [other for other in clause.terms if other.phrase == term.phrase and other != term]
    if _classes(term) & attribute.classes:
        return not beside or attribute.name != "age"
    # Neither "moved to Linux" nor "joined the Payments team" names a place or an employer.
    foreign = classes_in([term]) - {"company"} and attribute.name != "name"
    modifies = attribute.name != "car" and any(
        not (other.named or other.classes or other.key == "new") for other in beside
    )
    return attribute.names and term.named and not foreign and not modifies


def _limits(term: Term) -> bool:
    return term.role != "subject" and (
        term.link in ("during", "when", "while", "if")
        or (term.link == "for" and term.key not in _MOTIVES and not term.classes)
        or term.key in SEASONS
        or bool(term.classes & {"weekday", "time of day"})
    )


def compare_attributes(new: Clause, old: Clause, evidence: Evidence) -> Verdict | None:
    """The verdict by the attributes that both clauses give; None if they share none."""
    news, olds = holdings(new), holdings(old)
    verdicts = {
        name: _compare(news[name], olds[name], new, evidence)
        for name in news.keys() & olds.keys()
        if news[name].certain or olds[name].certain
    }
    verdict = strongest(*verdicts.values())
    if verdict != "supersedes":
        return verdict if verdicts else None
    changed = [news[name].attribute for name in verdicts if verdicts[name] == "supersedes"]
    covered = verdicts.keys() | {name for attribute in changed for name in attribute.brings}
    lost = any(holding.certain and name not in covered for name, holding in olds.items())
    housemates = "residence" in verdicts and any(term.link == "with" for term in old.terms)
    return "conflicts" if lost or housemates else "supersedes"


def _compare(new: Holding, old: Holding, clause: Clause, evidence: Evidence) -> Verdict:
    name = new.attribute.name
    promoted = name == "occupation" and clause.changed and new.value != old.value
    if (new.value <= old.value or old.value <= new.value) and not promoted:
        return "compatible"
    if new.limits - old.limits:
        return "compatible" if old.limits else "conflicts"
    if not (new.certain and old.certain):
        doubt = _doubt(new if old.certain else old, clause, evidence)
        if doubt:
            return doubt
    if clause.cues & {"change", "onset"}:
        return "supersedes"
    # A country may hold the city, and a place that isn't listed may be one of its districts.
    nested = name == "residence" and new.classes != old.classes and not new.classes & old.classes
    # "I am a nurse" leaves room for "I am a writer"; "I work as" and "my job is" hardly do.
    as_job = name == "occupation" and (clause.verb != "be" or clause.subject & new.attribute.nouns)
    several = new.attribute.needs_cue and not as_job
    return "conflicts" if nested or several or old.limits - new.limits else "supersedes"


def _doubt(vague: Holding, clause: Clause, evidence: Evidence) -> Verdict | None:
    """A person who "moved to" an unknown name has nearly always moved house. The rest is unsure."""
    related = evidence.similarity is None or evidence.similarity >= _SAME_TOPIC
    if vague.attribute.name == "residence" and related and clause.party != "we":
        return None
    return "conflicts" if related or vague.attribute.name == "employer" else "compatible"
