"""Tells a sentence that gives another value from one that says the same again."""

import re
from itertools import pairwise

_WORD = re.compile(r"\w+(?:[.:-]\w+)*")


def gives_other_value(statement: str, sentence: str) -> bool:
    """Whether it has its own number or name in place of the statement's: "port 80", "port 443"."""
    return not _own_places(statement, sentence).isdisjoint(_own_places(sentence, statement))


def _own_places(text: str, other: str) -> set[tuple[str, bool]]:
    """For each value that the other lacks: the word before it, and whether it is a number."""
    shared = other.casefold()
    return {
        (before.casefold(), numeric)
        for before, word in pairwise(_WORD.findall(text))
        for numeric in [any(map(str.isdigit, word))]
        if (numeric or word.istitle())
        and word not in ("I", "User")
        and not re.search(rf"(?<!\w){re.escape(word.casefold())}(?!\w)", shared)
    }
