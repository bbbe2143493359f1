"""Builds patterns from tables of words, and gives a clause the one wording that they read."""

import re
from functools import cache

CAPITAL = r"(?-i:[^\W\d_a-z])"
FEW_WORDS = r"(?:[\w'-]+ ){0,3}"


def any_of(table: str) -> str:
    """A pattern for one of the words. An underscore joins the words of a phrase."""
    return "(?:" + "|".join(table.split()).replace("_", "[ -]") + r")\b"


def either(*patterns: str) -> str:
    return "(?:" + "|".join(patterns) + ")"


@cache
def pattern(source: str) -> re.Pattern[str]:
    """Ignores case. Compiled on first use, to keep it off the start-up path."""
    return re.compile(source, re.IGNORECASE)


def says(source: str, text: str) -> bool:
    return pattern(source).search(text) is not None


def opens(source: str, text: str) -> bool:
    return pattern(source).match(text) is not None


ADVERB = any_of(
    """really actually absolutely definitely totally truly genuinely honestly just also still much
    quite very so super pretty kind_of sort_of personally particularly especially strongly simply
    strictly
    completely recently lately finally already currently now generally mostly mainly primarily
    seriously literally basically increasingly officially even far"""
)
_BEFORE_ADVERB = any_of("i we am are is was have been not to myself would do never and but")
_PLAIN = (
    (r"(?:\bthe |^)user's\b", "my"),
    (r"(?:\bthe |^)user\b:?", "I"),
    (r"\b(?:i'm|im|i is)\b", "I am"),
    (r"\bi has\b", "I have"),
    (r"\b(?:can'?t|cannot)\b", "can not"),
    (r"\bwon't\b", "will not"),
    (r"(?<=\w)n't\b|(?<=\bdo)nt\b", " not"),
    (r"'ve\b|(?<=\bi)ve\b", " have"),
    (r"'re\b", " are"),
    (r"'ll\b", " will"),
    (r"'d\b", " would"),
    (r"\b(it|that|he|she|there|what|here)'s\b", r"\1 is"),
    (r"\bi does\b", "I do"),
    (r"\bhave got (?=an? |two |three |\d)", "have "),
    # Only before the verb, so that a value such as "Just Dance" keeps its words.
    (rf"\b({_BEFORE_ADVERB})(?: (?!{CAPITAL}){ADVERB})+", r"\1"),
    (r"\bi do (?=like|love|enjoy|prefer|have)", "I "),
)


def plain(clause: str) -> str:
    """In the first person, without contractions or the adverbs that pad a verb."""
    for wording, replacement in _PLAIN:
        clause = pattern(wording).sub(replacement, clause)
    return clause
