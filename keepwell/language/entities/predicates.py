"""The relations that the graph knows, and the wordings that mean each."""

from dataclasses import dataclass
from functools import cache

from keepwell.domain import EntityType
from keepwell.language.entities.lexicon import ADVERBS, words
from keepwell.language.entities.values import SAME_AS


@dataclass(frozen=True, slots=True)
class Predicate:
    name: str
    # What an entity at each end is taken to be, when nothing else says.
    subject: EntityType = "thing"
    object: EntityType = "thing"
    wordings: str = ""
    inverses: str = ""
    # Whether its object may be a plain noun, as in "allergic to peanuts".
    takes_nouns: bool = False


ALIAS = Predicate(
    SAME_AS,
    wordings="known as, aka, a.k.a, goes by, go by, nicknamed, called, named, short for, same as",
)
WORKS_AT = Predicate(
    "works at",
    "person",
    "organisation",
    "works for, employed by, employed at, joined, hired by, was hired by, got hired by, started at,"
    " started working at, started working for, have worked at, have worked for, started job at,"
    " got job at, have job at, took job at, accepted job at, interns at, employer",
    "employs, hired",
)
REPORTS_TO = Predicate("reports to", "person", "person", "works under")
_PREDICATES = (
    ALIAS,
    WORKS_AT,
    REPORTS_TO,
    Predicate(
        "worked at",
        "person",
        "organisation",
        "worked for, used to work at, used to work for, was employed by, resigned from, quit,"
        " retired from",
    ),
    Predicate(
        "lives in",
        "person",
        "place",
        "moved to, moved back to, relocated to, resides in, settled in, have lived in, lives near",
    ),
    Predicate("lived in", "person", "place", "used to live in"),
    Predicate("is based in", "thing", "place", "located in, headquartered in"),
    Predicate("works in", "person", "place", "works from"),
    Predicate("is from", "person", "place", "comes from, grew up in"),
    Predicate("was born in", "person", "place", "born in"),
    Predicate("visited", "person", "place", "travelled to, traveled to, flew to"),
    Predicate("studies at", "person", "organisation", "attends, enrolled at, student at"),
    Predicate("studied at", "person", "organisation", "graduated from"),
    Predicate("teaches at", "person", "organisation"),
    Predicate("volunteers at", "person", "organisation", "volunteers for, volunteers with"),
    Predicate("is a member of", "person", "organisation", "belongs to, plays for"),
    Predicate("is part of"),
    Predicate("founded", "person", "organisation", "co-founded", "founded by, was founded by"),
    Predicate(
        "acquired",
        "organisation",
        "organisation",
        "",
        "acquired by, was acquired by, was bought by",
    ),
    Predicate("is married to", "person", "person", "married, got married to"),
    Predicate("is dating", "person", "person", "engaged to"),
    Predicate("knows", "person", "person", "met, met with, friends with"),
    Predicate("works with", "person", "thing", "collaborates with"),
    Predicate("works on", "person", "thing", "contributes to", "assigned to"),
    Predicate("manages", "person", "thing", "leads, heads", "managed by, led by, run by"),
    Predicate(
        "owns",
        "person",
        "thing",
        "maintains, responsible for, in charge of, owner of, maintainer of, looks after",
        "owned by, maintained by, owner",
    ),
    Predicate(
        "created",
        "person",
        "thing",
        "wrote, built, designed",
        "created by, was created by, written by, was written by, built by, was built by",
    ),
    Predicate(
        "depends on", "service", "service", "relies on, requires, imports", "required by", True
    ),
    Predicate(
        "uses",
        wordings="built with, built on, written in, powered by, backed by, switched to,"
        " migrated to",
        inverses="used by",
    ),
    Predicate("calls", "thing", "thing", "talks to, connects to, queries", "called by"),
    Predicate("reads from", "service", "service", "reads, consumes, consumes from, subscribes to"),
    Predicate("writes to", "service", "service", "publishes to, sends to, stores in, logs to"),
    Predicate(
        "runs on",
        "service",
        "service",
        "runs in, deployed on, deployed to, hosted on, deploys to",
        "hosts",
    ),
    Predicate(
        "is defined in",
        wordings="implemented in, declared in, configured in, set in",
        inverses="defines, implements, exports",
    ),
    Predicate("replaces", wordings="replaced", inverses="replaced by, was replaced by"),
    Predicate("blocks", inverses="blocked by"),
    Predicate("fixes", wordings="fixed", inverses="fixed by, was fixed by"),
    Predicate("likes", "person", "thing", "loves, enjoys, prefers, fan of"),
    Predicate("dislikes", "person", "thing", "hates"),
    Predicate("is allergic to", "person", takes_nouns=True),
)
_FILLERS = ADVERBS | words("is are am been being a an the new")


def predicate_for(wording: list[str]) -> tuple[Predicate, bool] | None:
    """The predicate that lower-case words mean, and whether they state it backwards."""
    stems = _stems(wording)
    table = _table()
    # "has moved to" is "moved to", while "has worked at" is not "worked at".
    return table.get(stems) or (table.get(stems[1:]) if stems[:1] == ("hav",) else None)


def _stems(wording: list[str]) -> tuple[str, ...]:
    return tuple(_stem(word) for word in wording if word not in _FILLERS)


def _stem(word: str) -> str:
    """One form for "lives", "live" and "living". The past tense stays apart."""
    word = {"has": "have", "were": "was"}.get(word, word)
    if len(word) > 3:
        word = word.removesuffix("ing").removesuffix("s").removesuffix("e").replace("nn", "n")
    return word[:-1] + "y" if word.endswith("i") else word


@cache
def _table() -> dict[tuple[str, ...], tuple[Predicate, bool]]:
    return {
        stems: (predicate, inverse)
        for predicate in _PREDICATES
        for inverse, wordings in (
            (False, f"{predicate.name}, {predicate.wordings}"),
            (True, predicate.inverses),
        )
        for wording in wordings.split(",")
        if (stems := _stems(wording.split()))
    }
