"""Whether two texts say the same thing. This never rejects or merges a write."""

from collections.abc import Iterable
from functools import lru_cache

import regex

from keepwell.text.signs import signs
from keepwell.text.terms import query_terms

SAME_MEANING = 0.85
SAME_WORDS = 0.8
OTHER_MEANING = 0.5
LONGEST = 2_000

# Names, numbers and negations: texts that differ in one of these are different, however alike.
_PARTICULAR = regex.compile(
    r"\b[\w.]*\d\w*|(?<=[\w,] )\p{Lu}\w+|\w+_\w+|\b(?i:not|no|never)\b|(?i:n['’]t)\b"
)
_OPENING = regex.compile(r"\p{Lu}\w+")
_SELF = {"user", "users"}
_VOICE = _SELF | {"i", "my", "the", "an", "am", "is", "has", "have"}


def restates(one: str, other: str, cosine: float | None = None) -> bool:
    if max(len(one), len(other)) > LONGEST or (cosine or 1) < OTHER_MEANING:
        return False
    these, those = wording(one), wording(other)
    overlap = len(these & those) / max(len(these | those), 1)
    if overlap < SAME_WORDS and (cosine or 0) < SAME_MEANING:
        return False
    if signs(one) != signs(other):
        return False
    return _particulars(one) == _particulars(other) and (
        these == those or _opening(one) <= those or _opening(other) <= these
    )


def gist(terms: Iterable[str]) -> tuple[str, ...]:
    """Equal for texts that differ only in spelling, articles, or "I" against "the user"."""
    return tuple(term for term in terms if term not in _VOICE)


@lru_cache(maxsize=64)
def wording(text: str) -> frozenset[str]:
    """The terms that carry the meaning, whether it is put as "I" or as "the user"."""
    return frozenset(query_terms(text)) - _SELF


def _particulars(text: str) -> set[str]:
    found = {word.lower() for word in _PARTICULAR.findall(text)} - _SELF
    return {"not" if word in ("n't", "n’t", "no", "never") else word for word in found}


def _opening(text: str) -> frozenset[str]:
    """The first word, which may be a name although its capital doesn't show it."""
    first = _OPENING.match(text)
    return wording(text) & wording(first[0]) if first else frozenset()
