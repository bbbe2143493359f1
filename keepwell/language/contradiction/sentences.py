"""Cuts a text's tokens into runs that each hold one clause, and finds a clause's verb."""

from collections.abc import Iterator, Sequence
from typing import Literal

from keepwell.language.contradiction import verbs
from keepwell.language.contradiction.lexer import Lexeme
from keepwell.language.contradiction.stems import PAST_FORMS, stem, words
from keepwell.language.contradiction.vocabulary import (
    ARTICLES,
    CONDITIONS,
    CUES,
    DEFINITES,
    FILLERS,
    PREPOSITIONS,
    SUBORDINATORS,
)

Form = Literal["base", "s", "past", "ing"]

PRONOUNS = words("i we you he she it they user")
_UNCHANGED_PAST = words("quit shut cut split sunset")
_SAME_IN_THE_PAST = words("set put hit read")
# The stemmer also strips the endings that make nouns and adjectives of verbs.
_DERIVED = (
    "ment",
    "ion",
    "ance",
    "ly",
    "ive",
    "al",
    "ity",
    "er",
    "or",
    "able",
    "ful",
    "encie",
    "ency",
)
_LONGEST_SUBJECT = 5
_STOPS = words(". ! ? ;") | {"\n"}
_ALWAYS_JOINING = words("but although though however whereas who which")
_MAYBE_JOINING = words(", and so - – — ( )")
_BEFORE_NOUNS = ARTICLES | DEFINITES | PREPOSITIONS | {"'s"}


def form(token: Lexeme) -> Form:
    """How a verb is inflected."""
    word = token.word
    if (
        word in PAST_FORMS
        or word in _UNCHANGED_PAST
        or (word.endswith("ed") and not word.endswith("eed"))
    ):
        return "past"
    if word.endswith("ing") and word not in ("sing", "bring"):
        return "ing"
    return "s" if word.endswith("s") and not word.endswith(("ss", "us")) else "base"


def is_verb(token: Lexeme) -> bool:
    """Whether the token could be a verb."""
    if token.word in verbs.AUXILIARIES or token.word == "upped":
        return True
    singular = token.word.removesuffix("s")
    key = stem(token.word)
    is_derived = singular.endswith(_DERIVED) and len(singular) - len(key) > 1
    return key in verbs.KNOWN and not is_derived


def sentences(tokens: Sequence[Lexeme]) -> Iterator[tuple[list[Lexeme], bool]]:
    """Each sentence, and whether it is a question."""
    run: list[Lexeme] = []
    for token in tokens:
        if token.word not in _STOPS:
            run.append(token)
        elif run:
            yield run, token.word == "?"
            run = []
    if run:
        yield run, False


def clause_runs(sentence: Sequence[Lexeme]) -> Iterator[list[Lexeme]]:
    """The clauses of a sentence. Reasons are left out, since they assert nothing new."""
    run: list[Lexeme] = []
    in_reason = False
    for at, token in enumerate(sentence):
        joins = token.word in _ALWAYS_JOINING or (
            token.word in _MAYBE_JOINING and _is_whole(run) and _opens_clause(sentence[at + 1 :])
        )
        if joins or token.word == "because":
            if run and not in_reason:
                yield run
            run, in_reason = [], token.word == "because"
        else:
            run.append(token)
    if run and not in_reason:
        yield run


def _bare(tokens: Sequence[Lexeme]) -> list[Lexeme]:
    return [t for t in tokens if t.word not in CUES and t.word not in FILLERS and t.word != ","]


def _is_whole(run: Sequence[Lexeme]) -> bool:
    bare = _bare(run)
    if bare and (bare[0].word in CONDITIONS or bare[0].word in SUBORDINATORS):
        return False
    return find_verb(bare) is not None


def _opens_clause(rest: Sequence[Lexeme]) -> bool:
    end = next((at for at, token in enumerate(rest) if token.word in _MAYBE_JOINING), len(rest))
    bare = _bare(rest[:end])
    if len(bare) < 2 or bare[0].word in PREPOSITIONS:
        return False
    at = find_verb(bare)
    return at is not None and (at > 0 or not bare[0].capital)


def find_verb(tokens: Sequence[Lexeme]) -> int | None:
    """Where the subject ends and the verb begins, in a clause without adverbs."""
    if not tokens:
        return None
    first = tokens[0]
    if first.word in PRONOUNS and len(tokens) > 1 and (first.word != "user" or _follows(tokens[1])):
        return 1
    if first.word in verbs.AUXILIARIES:
        return 0
    if first.word.endswith("ed") and len(tokens) > 2 and tokens[1].word in ARTICLES | DEFINITES:
        return 0
    if is_verb(first):
        leads_object = len(tokens) == 1 or tokens[1].word in _BEFORE_NOUNS - {"'s", "of", "for"}
        if leads_object or (first.key in verbs.PLAIN and form(first) in ("base", "s")):
            return 0
    later = _later_verb(tokens, cautious=is_verb(first) and first.key not in verbs.MOSTLY_NOUNS)
    if later is not None:
        return later
    return 0 if is_verb(first) else _unlisted_verb(tokens)


def _unlisted_verb(tokens: Sequence[Lexeme]) -> int | None:
    """In "the page shows totals", only its place and its ending tell that "shows" is the verb."""
    if tokens[0].word not in DEFINITES and not tokens[0].capital:
        return None
    start = 2 if tokens[0].word in DEFINITES else 1
    for at in range(start, min(len(tokens) - 1, _LONGEST_SUBJECT)):
        token = tokens[at]
        if token.word in PREPOSITIONS:
            break
        if form(token) in ("s", "past") and token.word.isalpha() and not token.capital:
            return at
    return None


def _follows(token: Lexeme) -> bool:
    return form(token) != "base" or token.word in verbs.AUXILIARIES | _SAME_IN_THE_PAST


def _later_verb(tokens: Sequence[Lexeme], *, cautious: bool) -> int | None:
    """An auxiliary or a plain verb wins over a word that could be a noun, as "tests" could."""
    doubtful: int | None = None
    for at, token in enumerate(tokens[1:], 1):
        before = tokens[at - 1]
        if token.word in SUBORDINATORS or token.word in PRONOUNS - {"i", "user"}:
            break
        if token.word == "got" and not token.capital:
            return at
        if before.word in _BEFORE_NOUNS - {"this", "that"} or not is_verb(token):
            continue
        if token.word in verbs.AUXILIARIES:
            return at
        agrees = form(token) in ("s", "past") or (
            form(token) == "base" and (form(before) == "s" or before.word == "i")
        )
        targets = at + 1 < len(tokens) and tokens[at + 1].word in ("to", "from")
        if token.key in verbs.CHANGING and form(token) == "past" and targets:
            return at
        if token.capital or not agrees or (cautious and token.key in verbs.MOSTLY_NOUNS):
            continue
        if token.key in verbs.PLAIN and form(token) != "past":
            return at
        has_object = at + 1 < len(tokens)
        if (doubtful == at - 1 and form(before) == "s" and has_object) or (
            doubtful is None and (not cautious or (at <= 2 and has_object))
        ):
            doubtful = at
    return doubtful
