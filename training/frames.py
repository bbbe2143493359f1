"""The plainest pairs, which are made from `data/frames` and not written out."""

import random
import re
from collections.abc import Iterator
from pathlib import Path

from training.corpus import DATA

_SUBJECT, _VALUE = re.compile(r"{([A-Z]\w*)}"), re.compile(r"{([a-z]\w*)}")
PRONOUNS = 3
"""So many of a list's first subjects may all mean the user."""


def framed_pairs(chance: random.Random, count: int) -> Iterator[tuple[str, str, str]]:
    """The earlier text, the later, and their relation. Each file gives up to `count`."""
    for path in sorted((DATA / "frames").glob("*.txt")):
        yield from _from_file(path, chance, count)


def _from_file(path: Path, chance: random.Random, count: int) -> Iterator[tuple[str, str, str]]:
    lines = path.read_text("utf-8").splitlines()
    rows = [line.split("|") for line in lines if line]
    frames = [row for row in rows if row[0] in ("one", "many")]
    lists = {name: words.split(",") for name, words in rows}

    def said(frame: str, subject: str, value: int) -> str:
        values = lists[_VALUE.findall(frame)[0]]
        text = _VALUE.sub(values[value % len(values)], _SUBJECT.sub(subject, frame))
        return text.replace("(s)", "" if subject == "I" else "s") + chance.choice(["", "."])

    for _ in range(count):
        (type, frame), value = chance.choice(frames), chance.randrange(1000)
        subjects = _SUBJECT.findall(frame)[0]
        subject, other = chance.choice(lists[subjects]), chance.choice(lists[subjects][PRONOUNS:])
        earlier = said(frame, subject, value)
        choices = len(lists[_VALUE.findall(frame)[0]])
        later, luck = value + min(chance.randint(1, 4), choices - 1), chance.random()
        unlike = [
            one
            for _, one in frames
            if f"{{{subjects}}}" in one and (one[-7:] != frame[-7:] or "GB" in one) and one != frame
        ]
        if luck < 0.62:
            yield earlier, said(frame, subject, later), "replaces" if type == "one" else "holds"
        elif luck < 0.85 and other != subject:
            yield earlier, said(frame, other, later), "holds"
        elif unlike and "work" not in frame:
            yield earlier, said(chance.choice(unlike), subject, later), "holds"
