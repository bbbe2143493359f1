"""A clause as the rules see it: who, what verb, which terms, and how it is meant."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from keepwell.policies.contradiction.vocabulary import Cue

# "unstated" is an order or a fragment; "unknown" is a pronoun with nothing to refer to.
Party = Literal["user", "we", "project", "unstated", "unknown"]
Role = Literal["subject", "value", "context"]


@dataclass(frozen=True, slots=True)
class Term:
    """A content word in its place."""

    key: str
    classes: frozenset[str]
    named: bool
    """Whether it is a proper name, a quotation or an identifier."""
    role: Role
    link: str
    """The preposition that leads to it, or "-" for none."""
    phrase: int
    """Equal for the terms of one phrase."""


@dataclass(frozen=True)
class Clause:
    """One assertion."""

    party: Party
    others: frozenset[str]
    """The words for whoever else it is about, such as "sister" and "lena"."""
    verb: str
    terms: tuple[Term, ...]
    cues: frozenset[Cue]
    former: tuple[Term, ...] = ()
    """What it says has been replaced: the X of "from X to Y" and of "Y instead of X"."""
    ending: str = ""
    """The verb by which it ends something, such as "quit"."""
    indefinite: bool = False
    """Whether its object is one of many: "a dog"."""
    listing: bool = False
    """Whether it holds a list, and so several facts."""
    fragment: bool = False
    """Whether it was written without a verb."""

    @cached_property
    def keys(self) -> frozenset[str]:
        """The keys of its terms."""
        return frozenset(term.key for term in self.terms)

    @cached_property
    def subject(self) -> frozenset[str]:
        """The keys of its subject, which is empty for "I" and "we"."""
        return frozenset(term.key for term in self.terms if term.role == "subject")

    @property
    def negated(self) -> bool:
        """Whether it denies or ends what its terms say."""
        return "negation" in self.cues

    @property
    def changed(self) -> bool:
        """Whether it says outright that something is different."""
        return "change" in self.cues

    def without(self, other: "Clause") -> list[Term]:
        """Its terms that the other clause doesn't mention."""
        return [t for t in self.terms if t.key not in other.keys and t.key != other.verb]
