"""From the data to what a model is shown, and the loss by which it learns."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import torch
from torch.nn import functional

from keepwell.language.outputs import CHOICES, COLUMNS, OUTPUTS
from training.corpus import Note, Stream
from training.vectors import Vectors

NEAREST = 8
WEIGHTS = {"relation": 2.0, "flag": 1.5, "steering": 2.0, "turn": 1.5}


@dataclass(frozen=True)
class Example:
    first: str
    second: str
    groups: tuple[str, ...]
    """The groups of outputs that it teaches."""
    truths: frozenset[str]


def of_pair(earlier: str, later: str, relation: str) -> Example:
    return Example(earlier, later, ("relation",), frozenset({f"relation:{relation}"}))


def of_note(note: Note) -> Example:
    return Example(note.text, "", note.groups, note.truths)


def neighbours(stream: Stream, encode: Vectors) -> Iterator[tuple[Note, list[Note], list[Note]]]:
    """Each note with those that it outdates or repeats, and its nearest others, closest first."""
    vectors = encode([note.text for note in stream.notes])
    vector = dict(zip((note.id for note in stream.notes), vectors, strict=True))
    for note, current in stream.history():
        ranked = sorted(current, key=lambda old: -float(vector[old.id] @ vector[note.id]))
        related = [old for old in ranked if old.id in note.relations]
        yield note, related, [old for old in ranked[:NEAREST] if old.id not in note.relations]


def drawn(near: Sequence[Note], chance: random.Random) -> Note:
    """The closer it is, the likelier."""
    return chance.choices(near, [1 / (rank + 1) for rank in range(len(near))])[0]


def loss(logits: torch.Tensor, batch: Sequence[Example]) -> torch.Tensor:
    wanted = torch.tensor([[name in one.truths for name in OUTPUTS] for one in batch]).float()
    total = logits.new_zeros(())
    for group, columns in COLUMNS.items():
        if rows := [row for row, one in enumerate(batch) if group in one.groups]:
            given, truth = logits[rows, columns], wanted[rows, columns]
            if group in CHOICES:
                part = functional.cross_entropy(
                    given, truth, reduction="sum", label_smoothing=0.001
                )
            else:
                part = functional.binary_cross_entropy_with_logits(given, truth, reduction="sum")
            total = total + WEIGHTS.get(group, 1.0) * part
    return total / len(batch)
