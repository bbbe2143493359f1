"""What an edit changed, and two edits of one text put together."""

import re
from collections import defaultdict
from difflib import SequenceMatcher
from typing import NamedTuple

from keepwell.text.budget import shorten

CONTEXT = 80
"""Characters kept on each side of a change."""
LONGEST_CHANGE = 600
MOST_ALIGNED = 1_000
"""Aligning is quadratic, so a changed stretch of more words and gaps counts as one change."""
MOST_LINES = 2_000

_WORDS = re.compile(r"\w+|\s+|\W")


class Stretch(NamedTuple):
    before: str
    after: str
    changed: bool


def difference(before: str, after: str) -> list[Stretch]:
    """Word by word. Long stretches are cut short, but never so as to hide a change."""
    old, new = _WORDS.findall(before), _WORDS.findall(after)
    start = _shared_start(old, new)
    end = _shared_start(old[start:][::-1], new[start:][::-1])
    head, tail = "".join(old[:start]), "".join(old[len(old) - end :])
    old, new = old[start : len(old) - end], new[start : len(new) - end]
    found = [_unchanged(head, first=True)]
    for same, was, now in _aligned(old, new, MOST_ALIGNED):
        texts = (shorten("".join(words), LONGEST_CHANGE) for words in (was, now))
        found.append(_unchanged("".join(was)) if same else Stretch(next(texts), next(texts), True))
    return [one for one in (*found, _unchanged(tail, last=True)) if one.before or one.after]


def merged(base: str, mine: str, theirs: str) -> str:
    """With each side's changes, line by line. Where both changed a line, both versions stay."""
    old = base.splitlines()
    gone: set[int] = set()
    added: dict[int, list[str]] = defaultdict(list)
    for side in (mine, theirs):
        at = 0
        for same, was, now in _aligned(old, side.splitlines(), MOST_LINES):
            if not same:
                gone.update(range(at, at + len(was)))
                known = set(added[at])
                added[at] += [line for line in now if line not in known]
            at += len(was)
    kept = ([] if at in gone else old[at : at + 1] for at in range(len(old) + 1))
    return "\n".join(line for at, own in enumerate(kept) for line in added[at] + own)


def _shared_start(old: list[str], new: list[str]) -> int:
    shorter = min(len(old), len(new))
    return next((at for at in range(shorter) if old[at] != new[at]), shorter)


def _aligned(old: list[str], new: list[str], most: int) -> list[tuple[bool, list[str], list[str]]]:
    if max(len(old), len(new)) > most:
        return [(False, old, new)]
    opcodes = SequenceMatcher(None, old, new).get_opcodes()
    return [(tag == "equal", old[a:b], new[c:d]) for tag, a, b, c, d in opcodes]


def _unchanged(text: str, *, first: bool = False, last: bool = False) -> Stretch:
    if len(text) > 3 * CONTEXT:
        text = f"{'' if first else text[:CONTEXT]}…{'' if last else text[-CONTEXT:]}"
    return Stretch(text, text, False)
