"""A clause as the rules see it: who, what verb, which terms, and how it is meant."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from keepwell.language.contradiction import verbs
from keepwell.language.contradiction.classes import CALENDAR, PLACES, QUANTITIES, SHAPES
from keepwell.language.contradiction.lexer import SIGNS
from keepwell.language.contradiction.stems import stem, stems
from keepwell.language.contradiction.vocabulary import COMMON_ACRONYMS, GENERAL_NOUNS, SPHERES, Cue

# "unstated" is an order, a fragment or a thing; "unknown" is a pronoun with nothing to refer to.
Party = Literal["user", "we", "project", "unstated", "unknown"]
Role = Literal["subject", "value", "context"]

_TIMES = CALENDAR | {"period"}
_OPPOSITE_LINKS = ({"with", "without"}, {"before", "after"})
_DISTINCTIVE = SHAPES | QUANTITIES | CALENDAR | PLACES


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

    @property
    def singles_out(self) -> bool:
        """Whether it picks one thing out of several like it, as "staging" and "PAY-12" do."""
        if self.classes & _DISTINCTIVE or (self.key in SPHERES and self.role != "value"):
            return True
        return self.named and self.key not in COMMON_ACRONYMS


def keys_of(terms: Iterable[Term]) -> frozenset[str]:
    """The keys of some terms."""
    return frozenset(term.key for term in terms)


def classes_in(terms: Iterable[Term]) -> frozenset[str]:
    """The classes of some terms that tell what question they answer."""
    return frozenset(name for term in terms for name in term.classes) - SHAPES


@dataclass(frozen=True, eq=False)
class Clause:
    """One assertion."""

    party: Party
    others: frozenset[str]
    """The words for whoever else it is about, such as "sister" and "lena"."""
    verb: str
    terms: tuple[Term, ...]
    cues: frozenset[Cue]
    former: tuple[Term, ...]
    """What it says has been replaced: the X of "from X to Y" and of "Y instead of X"."""
    ending: str
    """The verb by which it ends something, such as "quit"; else empty."""
    switches: bool
    """Whether its verb gives something another value: "moved", "raised", "replaced"."""
    indefinite: bool
    """Whether its object is one of many: "a dog"."""
    listing: bool
    """Whether it holds a list, and so several facts."""
    fragment: bool
    """Whether it was written without a verb."""

    @cached_property
    def keys(self) -> frozenset[str]:
        """The keys of its terms."""
        return keys_of(self.terms)

    @cached_property
    def subject(self) -> frozenset[str]:
        """The keys of its subject, which is empty for "I" and "we"."""
        return keys_of(term for term in self.terms if term.role == "subject")

    @cached_property
    def head(self) -> str:
        """The main noun of its subject."""
        return next((term.key for term in reversed(self.terms) if term.role == "subject"), "")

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

    def shares(self, other: "Clause") -> frozenset[str]:
        """The words of both clauses that could name a topic. One's verb may be the other's noun."""
        crossed = {a.verb for a, b in ((self, other), (other, self)) if b.mentions(a.verb)}
        times = keys_of(term for term in self.terms if term.classes & _TIMES)
        return (self.keys & other.keys | crossed - verbs.LIGHT) - GENERAL_NOUNS - times

    def mentions(self, verb: str) -> bool:
        """Whether it makes a noun of a verb, other than in passing: "moved for work" doesn't."""
        return any(
            t.key == verb and (t.role != "context" or self.verb == "use") for t in self.terms
        )

    def same_verb(self, other: "Clause") -> bool:
        """Whether the verbs are one word, even if one clause makes a noun of it."""
        pair = {self.verb, other.verb}
        if len(pair) == 1 or pair == verbs.NAMING:
            return True
        return self.mentions(other.verb) or other.mentions(self.verb)

    def restates(self, other: "Clause") -> bool:
        """Whether it says what the other clause says, in the same words."""
        same_words = (self.verb, self.keys, self.others) == (other.verb, other.keys, other.others)
        same_force = not (self.cues ^ other.cues) & {"negation", "history", "unreal"}
        differs = keys_of(self.former) & other.keys or self.reverses(other)
        return same_words and same_force and not differs

    def reverses(self, other: "Clause") -> bool:
        """Whether it has the same terms, one of them by the opposite link: "without sugar"."""
        if self.keys != other.keys or not (self.verb == other.verb or self.verb in verbs.LIGHT):
            return False
        links = {term.key: term.link for term in other.terms}
        return any({term.link, links[term.key]} in _OPPOSITE_LINKS for term in self.terms)

    def differs_in_sign(self, other: "Clause") -> bool:
        """Whether it has the same terms, one of them with another sign or operator."""
        ours, theirs = ({key.strip(SIGNS) for key in one.keys} for one in (self, other))
        return self.verb == other.verb and self.keys != other.keys and ours == theirs

    def says(self, wording: str) -> bool:
        """Whether it has every word of a wording such as "is assigned to"."""
        said = self.keys | {self.verb, "be"} | {stem(term.link) for term in self.terms}
        return bool(wording.split()) and stems(wording.lower()) <= said
