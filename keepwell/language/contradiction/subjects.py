"""Reads whom or what a clause is about, and compares two clauses on that."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from keepwell.language.contradiction import verbs
from keepwell.language.contradiction.attributes import holdings
from keepwell.language.contradiction.classes import CHOICES
from keepwell.language.contradiction.clause import Clause, Party, Term, keys_of
from keepwell.language.contradiction.lexer import Lexeme
from keepwell.language.contradiction.phrases import Phrase, content, terms
from keepwell.language.contradiction.predicates import VerbChain
from keepwell.language.contradiction.senses import SENSES
from keepwell.language.contradiction.sentences import is_verb
from keepwell.language.contradiction.stems import stems, words
from keepwell.language.contradiction.values import Verdict
from keepwell.language.contradiction.vocabulary import (
    ARTICLES,
    ATTRIBUTE_NOUNS,
    COMPONENTS,
    DEFINITES,
    DIMENSIONS,
    GENERAL_NOUNS,
    GROUP_NOUNS,
    PEOPLE,
    PLURAL_NOUNS,
    PROJECT_NOUNS,
)

_PARTIES: dict[str, Party] = {"i": "user", "user": "user", "my": "user", "we": "we", "our": "we"}
_REFERRING = words("he she it they this that his her their its these those")
_MANAGERS = stems("manager boss supervisor")
_EVERYDAY = (COMPONENTS | DIMENSIONS | SENSES.keys() | verbs.KNOWN) - PEOPLE | stems(
    "anyone everyone nobody home authentication configuration"
)
_ALSO_NAMES = words("bill max mark chase grant hope drew wade miles page rose park cook price lee")
_NO_NAMES = ATTRIBUTE_NOUNS | GENERAL_NOUNS
_DETERMINERS = ARTICLES | DEFINITES


@dataclass(frozen=True, slots=True)
class Subject:
    """What stands before the verb."""

    party: Party
    tokens: tuple[Lexeme, ...] = ()
    others: frozenset[str] = frozenset()
    partner: tuple[Lexeme, ...] = ()
    """The "Sam" of "Sam and I"."""

    def terms(self) -> list[Term]:
        """Its terms. The capital that starts a sentence doesn't make a name."""
        tokens = self.tokens
        if tokens and not self.others and tokens[0].word.isalpha():
            tokens = (replace(tokens[0], capital=False), *tokens[1:])
        return terms(Phrase("-", tokens), "subject", 1)


def is_name(tokens: Sequence[Lexeme]) -> bool:
    """Whether the tokens could be somebody's name and nothing else."""
    return bool(tokens) and all(
        token.capital and token.word not in _DETERMINERS and token.key not in _NO_NAMES
        for token in tokens
    )


def read_subject(
    tokens: Sequence[Lexeme], previous: Subject | None = None, predicate: VerbChain | None = None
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
        return Subject("we", partner=tuple(tokens[:-2]))
    if first == "user" and len(tokens) > 2 and tokens[1].word == "and":
        return Subject("we", partner=tuple(tokens[2:]))
    party = _PARTIES.get(first, "unknown" if first in ARTICLES else "unstated")
    if party == "user" and first != "my":
        tokens = tokens[1:]
    segments = _segments(tokens)
    owner = {token.key for token in content(segments[0])}
    if owner and owner <= PROJECT_NOUNS | GROUP_NOUNS:
        party = "project"
    if owner <= PROJECT_NOUNS:
        segments = segments[1:]
        tokens = [token for segment in segments for token in segment]
    plural = predicate is not None and predicate.plural
    return Subject(party, tuple(tokens), frozenset() if plural else _others(segments))


def _segments(tokens: Sequence[Lexeme]) -> list[list[Lexeme]]:
    """Cuts "my sister's car" at its possessives."""
    segments: list[list[Lexeme]] = [[]]
    for token in tokens:
        if token.word == "'s":
            segments.append([])
        else:
            segments[-1].append(token)
    return segments


def _others(segments: list[list[Lexeme]]) -> frozenset[str]:
    """The person named last. "Sister's husband" has one key, so as to match neither of them."""
    found: frozenset[str] = frozenset()
    for segment in segments:
        named = is_name(segment) and not any(_is_common(token) for token in segment)
        nouns = [token for token in content(segment) if not token.capital] or content(segment)
        if named or (nouns and nouns[-1].key in PEOPLE):
            owner = ">".join(sorted(found))
            keys = {token.key for token in content(segment) if named or token not in nouns}
            # A product manager and an engineering manager are two people.
            role = [token.key for token in nouns if token.word not in ("new", "current")]
            keys |= set() if named else {" ".join(role)}
            found = frozenset(f"{owner}>{key}" if owner else key for key in keys)
    return found


def _is_common(token: Lexeme) -> bool:
    """Whether a capitalised word is too unlike a personal name to be one."""
    if token.classes & (CHOICES | {"environment"}):
        return True
    if token.key in _EVERYDAY and token.word not in _ALSO_NAMES:
        return True
    return (
        len(token.word) < 3
        or token.word.endswith(("ing", "tion", "ment"))
        or (is_verb(token) and token.word.endswith("s"))
    )


def agreement(new: Clause, old: Clause) -> Verdict:
    """The most that `new` can do to `old`, going only by whom they are about."""
    if not _same_people(new, old):
        return "compatible"
    parties = {new.party, old.party}
    people = new.others | old.others
    one_of_several = people and people <= PLURAL_NOUNS
    if "unknown" in parties or parties == {"user", "project"} or one_of_several:
        return "conflicts"
    return "supersedes"


def _same_people(new: Clause, old: Clause) -> bool:
    if new.others == old.others or _introduces(old, new) or _reports_to(new, old):
        return True
    if new.others and old.others:
        return new.others <= old.others or old.others <= new.others
    about, other = (new, old) if new.others else (old, new)
    if not {key for path in about.others for key in path.split()} <= other.keys | {other.verb}:
        return False
    # "Therapy moved to Monday" is about "I have therapy"; "Ana left" isn't about "I work with Ana".
    mentions = [term for term in other.terms if term.key in about.others]
    is_person = about.others & PEOPLE or any(term.named for term in mentions)
    return not is_person or any(term.role == "subject" for term in mentions) or about.verb == "be"


def _introduces(old: Clause, new: Clause) -> bool:
    """Whether the old clause says who Sam is, and the new one ends things with Sam."""
    names = keys_of(term for term in old.terms if term.role == "value" and term.named)
    return old.verb in ("be", "call") and bool(
        old.others & PEOPLE and names & new.keys and new.ending
    )


def _reports_to(one: Clause, other: Clause) -> bool:
    """Both "my manager is Ana" and "I report to Ana" are about the user."""
    both = "manager" in holdings(one) and "manager" in holdings(other)
    return both and one.others | other.others <= _MANAGERS
