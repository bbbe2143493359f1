"""What a project's note is for: a rule to follow, a decision, a description, and so on."""

import zlib
from collections.abc import Sequence
from itertools import pairwise
from typing import Literal, NamedTuple, get_args

import numpy as np
import regex

from keepwell.language.heads import layer, weights
from keepwell.language.outputs import Matrix

WEIGHTS = "purposes.npz"
BUCKETS = 16_384
PLAIN = 0.8
LONGEST = 400
"""How much of a note is read. Its opening says what it is for."""

Purpose = Literal["rule", "command", "decision", "description", "progress", "personal"]
"""Progress is a task, a bug, an attempt or other news. Personal is about one person."""
PURPOSES: tuple[Purpose, ...] = get_args(Purpose)

_TOKEN = regex.compile(r"```|`[^`\n]*`|[\w']+|[:;?]")


class Note(NamedTuple):
    text: str
    heading: str = ""
    """The nearest above it, which can make a rule of a bare "Global state"."""
    imperative: bool = False
    """Whether it has a clause in the form of a command."""


def purpose(note: Note, text: Matrix, heading: Matrix) -> dict[Purpose, float]:
    """The chance of each, given the default encoder's vectors for both parts of the note."""
    given = features(
        [note, note._replace(heading="")], np.stack([text] * 2), np.stack([heading] * 2)
    )
    powers = np.exp(layer(weights(WEIGHTS), "purpose", given))
    headed, alone = powers / powers.sum(axis=1, keepdims=True)
    # A plain order is one under any heading, even "Architecture".
    chances = alone if alone[PURPOSES.index("rule")] > PLAIN else headed
    return dict(zip(PURPOSES, chances.tolist(), strict=True))


def features(notes: Sequence[Note], texts: Matrix, headings: Matrix) -> Matrix:
    """A vector has the subject, but little of the mood or tense. The words themselves have that."""
    words = np.zeros((len(notes), BUCKETS), np.float32)
    for row, note in zip(words, notes, strict=True):
        for cue, weight in _cues(note).items():
            row[zlib.crc32(cue.encode(errors="replace")) % BUCKETS] += weight
    headed = np.array([[bool(note.heading)] for note in notes], np.float32)
    return np.concatenate([words, 3 * texts, 1.5 * headings * headed], axis=1)


def _cues(note: Note) -> dict[str, float]:
    words = _words(note.text[:LONGEST])
    spread = [*words, *map(" ".join, pairwise(words))]
    cues = dict.fromkeys(spread, 2 / max(len(spread), 6) ** 0.5)
    for place, word in enumerate(words[:2]):
        cues |= {f"{place}:{word}": 0.8, f"{place}-{word[-2:]}": 0.4, f"{place}-{word[-1]}": 0.4}
    # What follows a label, as in "Errors: raise them early", opens a clause too.
    cues |= {f"0:{word}": 0.6 for mark, word in pairwise(words[:8]) if mark == ":"}
    cues["!"] = note.imperative
    return cues | {f"#{word}": 0.7 for word in _words(note.heading)[:6]}


def _words(text: str) -> list[str]:
    tokens = _TOKEN.findall(text.lower().replace("’", "'"))
    return [f"`{' ' in token}" if token[0] == "`" != token[1:2] else token for token in tokens]
