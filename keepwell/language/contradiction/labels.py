"""Reads the label before a colon: a key, a speaker, a heading, or a word such as "Update"."""

from dataclasses import replace

from keepwell.language.contradiction.classes import SHAPES
from keepwell.language.contradiction.lexer import Lexeme, plain
from keepwell.language.contradiction.phrases import content
from keepwell.language.contradiction.sentences import (
    PRONOUNS,
    find_verb,
)
from keepwell.language.contradiction.subjects import is_name
from keepwell.language.contradiction.vocabulary import (
    ATTRIBUTE_NOUNS,
    CHANGE_LABELS,
    CUES,
    DEFINITES,
    FILLERS,
    PEOPLE,
    PLAIN_LABELS,
    PLURAL_NOUNS,
    UNIQUE_MODIFIERS,
    Cue,
)

_LONGEST_LABEL = 6
_LONGEST_VALUE = 5


def unlabelled(
    sentence: list[Lexeme], heading: list[Lexeme], cues: set[Cue], *, chatty: bool
) -> list[Lexeme]:
    """Reads "Key: value" as "key is value". Any other label goes into `heading` or `cues`.

    `chatty` is whether the text exclaims, asks or runs to several sentences.
    """
    marks = [at for at, t in enumerate(sentence[: _LONGEST_LABEL + 1]) if t.word in (":", "=")]
    if not marks:
        return sentence
    label, rest = sentence[: marks[0]], sentence[marks[0] + 1 :]
    keys = {token.key for token in content(label) if token.word not in CUES}
    if keys <= CHANGE_LABELS | PLAIN_LABELS:
        if keys & CHANGE_LABELS or any("change" in CUES.get(t.word, ()) for t in label):
            cues.add("change")
        return unlabelled(rest, heading, cues, chatty=chatty)
    has_pronoun = any(token.word in PRONOUNS or token.word == "my" for token in rest)
    if is_name(label) and (chatty or has_pronoun):
        cues.add("quoted")
    elif _is_value(rest) and not has_pronoun:
        if not _has_one_value(keys, rest):
            cues.add("shared")
        return [*_as_subject(label), plain("is"), *rest]
    heading.extend(label)
    return rest


def _is_value(tokens: list[Lexeme]) -> bool:
    bare = [token for token in tokens if token.word not in CUES and token.word not in FILLERS]
    return len(content(tokens)) <= _LONGEST_VALUE and not find_verb(bare)


def _has_one_value(keys: set[str], value: list[Lexeme]) -> bool:
    """True of "Editor: Zed" and "Base image: alpine", but not of "Hobby: chess"."""
    if keys & (ATTRIBUTE_NOUNS | UNIQUE_MODIFIERS):
        return True
    typed = any(token.classes - SHAPES for token in value)
    compound = len(keys) > 1 and all(map(str.isalpha, keys))
    return not keys & PLURAL_NOUNS and bool(typed or compound or keys & PEOPLE)


def _as_subject(label: list[Lexeme]) -> list[Lexeme]:
    first, *others = label
    if first.word in DEFINITES:
        return label
    if others and not others[0].capital and others[0].word != "'s":
        first = replace(first, capital=False)
    return [plain("the"), first, *others]
