"""Whether a project's name is a slip for another's, or a name of its own."""

import re
import unicodedata

# Shorter words are often one letter from another word: app and api, test and text.
LONG_WORD = 5


def is_slip(typed: str, name: str) -> bool:
    """True of `garden_planner` and `garden-planer` for `garden-planner`, not of another number."""
    if re.findall(r"\d+", typed) != re.findall(r"\d+", name):
        return False
    ours, theirs = _words(typed), _words(name)
    if len(ours) != len(theirs):
        ours, theirs = ["".join(ours)], ["".join(theirs)]
    return "".join(ours) == "".join(theirs) or all(map(_same_word, ours, theirs))


def _words(name: str) -> list[str]:
    unaccented = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", name))
    return re.findall(r"[^-_.]+", unicodedata.normalize("NFC", unaccented))


def _same_word(one: str, other: str) -> bool:
    if one == other:
        return True
    short, long = sorted((one, other), key=len)
    at = next((at for at, letter in enumerate(short) if letter != long[at]), len(short))
    # Another first letter makes another word, and so does any sign of a script without case.
    if at == 0 or not long[at].islower():
        return False
    if len(short) < len(long):
        return len(long) >= LONG_WORD and short[at:] == long[at + 1 :]
    if short[at : at + 2] == long[at : at + 2][::-1]:
        return len(long) >= LONG_WORD - 1 and short[at + 2 :] == long[at + 2 :]
    # Another last letter tells siblings apart: clienta and clientb.
    return len(long) >= LONG_WORD and at < len(long) - 1 and short[at + 1 :] == long[at + 1 :]
