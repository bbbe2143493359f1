"""Reads whom or what a clause is about, and compares two clauses on that."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from keepwell.policies.contradiction.clause import Clause, Party, Term
from keepwell.policies.contradiction.phrases import Phrase, content, terms
from keepwell.policies.contradiction.predicates import Predicate
from keepwell.policies.contradiction.sentences import is_verb
from keepwell.policies.contradiction.stems import words
from keepwell.policies.contradiction.tokens import Token
from keepwell.policies.contradiction.values import Verdict
from keepwell.policies.contradiction.vocabulary import (
    ARTICLES,
    ATTRIBUTE_NOUNS,
    DEFINITES,
    GENERAL_NOUNS,
    PEOPLE,
    PLURAL_NOUNS,
    PROJECT_NOUNS,
    UNIQUE_MODIFIERS,
)

_PARTIES: dict[str, Party] = {"i": "user", "user": "user", "my": "user", "we": "we", "our": "we"}
_REFERRING = words("he she it they this that his her their its these those")
_DETERMINERS = ARTICLES | DEFINITES


@dataclass(frozen=True, slots=True)
class Subject:
    """What stands before the verb."""

    party: Party
    tokens: tuple[Token, ...] = ()
    others: frozenset[str] = frozenset()

    def terms(self) -> list[Term]:
        """Its terms. The capital that starts a sentence doesn't make a name."""
        tokens = self.tokens
        if tokens and not self.others and tokens[0].word.isalpha():
            tokens = (replace(tokens[0], capital=False), *tokens[1:])
        return terms(Phrase("-", tokens), "subject", 1)


def is_name(tokens: Sequence[Token]) -> bool:
    """Whether the tokens could be somebody's name and nothing else."""
    return bool(tokens) and all(
        token.capital
        and token.word not in _DETERMINERS
        and token.key not in ATTRIBUTE_NOUNS | GENERAL_NOUNS
        for token in tokens
    )


def read_subject(
    tokens: Sequence[Token], previous: Subject | None = None, predicate: Predicate | None = None
) -> Subject:
    """The subject that the tokens name. A missing one, or a pronoun, refers to `previous`."""
    if not tokens:
        return previous or Subject("unstated")
    first = tokens[0].word
    if first in _REFERRING and (len(tokens) == 1 or first not in ("this", "that")):
        if previous is None:
            return Subject("unknown", tuple(tokens[1:]))
        return replace(previous, tokens=(*previous.tokens, *tokens[1:]))
    if tokens[-1].word in ("i", "user") and any(token.word == "and" for token in tokens):
        return Subject("we")
    party = _PARTIES.get(first, "unknown" if first in ARTICLES else "unstated")
    if party == "user" and first != "my":
        tokens = tokens[1:]
    segments = _segments(tokens)
    if segments and {token.key for token in content(segments[0])} <= PROJECT_NOUNS:
        if content(segments[0]):
            party = "project"
        segments = segments[1:]
        tokens = [token for segment in segments for token in segment]
    plural = predicate is not None and predicate.order
    return Subject(party, tuple(tokens), frozenset() if plural else _others(segments))


def _segments(tokens: Sequence[Token]) -> list[list[Token]]:
    """Cuts "my sister's car" at its possessives."""
    segments: list[list[Token]] = [[]]
    for token in tokens:
        if token.word == "'s":
            segments.append([])
        else:
            segments[-1].append(token)
    return segments


def _others(segments: list[list[Token]]) -> frozenset[str]:
    """The person named last. "Sister's husband" has one key, so as to match neither of them."""
    found: frozenset[str] = frozenset()
    for segment in segments:
        named = is_name(segment) and not any(_is_common(token) for token in segment)
        nouns = [token for token in content(segment) if not token.capital] or content(segment)
        if named or (nouns and nouns[-1].key in PEOPLE):
            owner = "+".join(sorted(found))
            keys = {token.key for token in content(segment)} - GENERAL_NOUNS
            found = frozenset(f"{owner}>{key}" if owner else key for key in keys)
    return found


def _is_common(token: Token) -> bool:
    """Whether a capitalised word is too unlike a personal name to be one."""
    return (
        len(token.word) < 3
        or token.word.endswith(("ing", "tion", "ment"))
        or (is_verb(token) and token.word.endswith("s"))
    )


def agreement(new: Clause, old: Clause) -> Verdict:
    """The most that `new` can do to `old`, going only by whom they are about."""
    if new.others and old.others:
        if not (new.others <= old.others or old.others <= new.others):
            return "compatible"
    elif new.others or old.others:
        about, other = (new, old) if new.others else (old, new)
        # "The standup" and "Standup" are one thing; "I work with Ana" isn't about Ana.
        is_person = about.verb != "be" or about.others & PEOPLE
        speaks_of_self = other.party == "user" and not other.subject
        if not about.others <= other.keys or (
            is_person and speaks_of_self and not _is_event(about)
        ):
            return "compatible"
    parties = {new.party, old.party}
    named = new.others | old.others
    one_of_several = named and named <= PLURAL_NOUNS and not named & UNIQUE_MODIFIERS
    if "unknown" in parties or parties == {"user", "project"} or one_of_several:
        return "conflicts"
    return "supersedes"


def _is_event(clause: Clause) -> bool:
    return clause.changed and not any(term.named for term in clause.terms if term.role != "subject")
