"""Cuts what follows a verb into phrases, and turns phrases into terms."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from keepwell.language.contradiction import verbs
from keepwell.language.contradiction.classes import CALENDAR, UNITS
from keepwell.language.contradiction.clause import Role, Term
from keepwell.language.contradiction.lexer import SIGNS, Lexeme
from keepwell.language.contradiction.sentences import PRONOUNS
from keepwell.language.contradiction.stems import words
from keepwell.language.contradiction.vocabulary import (
    ARTICLES,
    CONDITIONS,
    CONJUNCTIONS,
    DEFINITES,
    NUMBERED_NOUNS,
    PREPOSITIONS,
    SUBORDINATORS,
)

_EMPTY = (
    (ARTICLES | DEFINITES | CONJUNCTIONS | PREPOSITIONS | PRONOUNS | SUBORDINATORS)
    | verbs.AUXILIARIES
    | words("'s , : ( ) - – — = me us him them myself up out back down being")
)
_SAME_LINK = {"into": "to", "onto": "to", "->": "to", "→": "to", "each": "every", "per": "every"}
_QUANTITIES = CALENDAR | {"measure"}


@dataclass(frozen=True, slots=True)
class Phrase:
    """A preposition, or "-" for the direct object, and the words that it governs."""

    link: str
    tokens: tuple[Lexeme, ...]

    def has(self, classes: frozenset[str]) -> bool:
        """Whether one of its words is in one of these classes."""
        return any(token.classes & classes for token in self.tokens)

    def opens_with(self, table: frozenset[str]) -> bool:
        """Whether its first word is one of these."""
        return bool(self.tokens) and self.tokens[0].word in table


def phrases(tokens: Sequence[Lexeme]) -> list[Phrase]:
    """The phrases of a run of tokens. One that starts with "of" stays with its noun."""
    found: list[tuple[str, list[Lexeme]]] = [("-", [])]
    for at, token in enumerate(tokens):
        link, run = found[-1]
        rate = token.word in ("a", "an") and run and _is_period(tokens[at + 1 : at + 2])
        if link in CONDITIONS - {"for"} and token.word != "instead-of":
            run.append(token)
        elif rate:
            found.append(("every", []))
        elif token.word != "of" and (token.word in PREPOSITIONS or token.word in _SAME_LINK):
            found.append((_SAME_LINK.get(token.word, token.word), []))
        else:
            run.append(token)
    return [Phrase(link, tuple(run)) for link, run in found if content(run)]


def _is_period(tokens: Sequence[Lexeme]) -> bool:
    return any(UNITS.get(token.key) == "duration" for token in tokens)


def content(tokens: Iterable[Lexeme]) -> list[Lexeme]:
    """The tokens that aren't function words."""
    return [token for token in tokens if token.word not in _EMPTY or token.classes]


def role_of(phrase: Phrase, verb: str, *, first: bool) -> Role:
    """Whether a phrase gives the verb's value, or only the circumstances in which it holds."""
    if phrase.link in CONDITIONS and not (first and phrase.link == "for" and verb != "be"):
        lone_quantity = all(token.classes & _QUANTITIES for token in content(phrase.tokens))
        is_value = lone_quantity and (first or phrase.has(frozenset({"duration"})))
        return "value" if is_value else "context"
    if first or phrase.link in ("-", "every") or phrase.has(_QUANTITIES | {"number"}):
        return "value"
    return "value" if verb in verbs.PLACING | verbs.SWITCHING else "context"


def terms(phrase: Phrase, role: Role, number: int) -> list[Term]:
    """The terms of a phrase."""
    tokens = content(phrase.tokens)
    found = []
    for at, token in enumerate(tokens):
        classes = token.classes
        if classes == {"number"}:
            classes = frozenset({_number_class(tokens, at, phrase.link)})
        elif UNITS.get(token.key) == "duration" and (
            phrase.link == "every" or token.word.endswith("ly")
        ):
            classes = frozenset({"period"})
        elif "duration" in classes and phrase.link == "every":
            classes |= {"period"}
        named = (token.capital and not classes & CALENDAR) or "literal" in classes
        found.append(Term(token.key, classes, named, role, phrase.link, number))
    return found


def _number_class(tokens: Sequence[Lexeme], at: int, link: str) -> str:
    """Tells a quantity ("3 replicas", "port 80", "Node 20") from a label ("ticket 80")."""
    if at == 0:
        if len(tokens) == 1 and link == "at" and len(tokens[0].key.lstrip(SIGNS)) <= 2:
            return "time"
        is_ordinal = tokens[0].word.endswith(("st", "nd", "rd", "th"))
        return "date" if is_ordinal and (len(tokens) == 1 or tokens[1].key == "month") else "number"
    before = tokens[at - 1]
    if before.key in NUMBERED_NOUNS or "number" in before.classes:
        return "number"
    return "version" if before.capital or before.classes or "." in tokens[at].word else "label"
