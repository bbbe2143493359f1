"""Trains the heads on the memory encoder and the multilingual one, which stay as they are."""

import random
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import nn

from keepwell.language.heads import WEIGHTS, pair_features
from keepwell.language.outputs import OUTPUTS
from training import corpus
from training.examples import Example, loss, neighbours, of_note, of_pair
from training.frames import framed_pairs
from training.vectors import SCALE, memories, multilingual


def train(folder: Path) -> None:
    torch.manual_seed(0)
    streams = corpus.streams("training")
    notes = [*corpus.single_notes(), *(note for stream in streams for note in stream.notes)]
    notes += corpus.single_notes(corpus.REVISION) + corpus.single_notes(corpus.LAST) * 3
    texts = [of_note(note) for note in notes for _ in range(1 + note.foreign)]
    texts += [
        Example(one.utterance.text, "", ("turn",), frozenset({"turn:keep"} if one.keep else ()))
        for one in (*corpus.conversations(), *corpus.conversations(corpus.REVISION))
    ]
    pairs = [of_pair(*pair) for pair in (*corpus.pairs(), *framed_pairs(random.Random(0), 450))]
    pairs += [of_pair(*pair) for pair in corpus.pairs(corpus.REVISION)]
    pairs += [
        of_pair(old.text, note.text, note.relations.get(old.id, "holds"))
        for stream in streams
        for note, related, others in neighbours(stream, multilingual)
        for old in (*related, *others[:4])
    ]
    earlier, later = multilingual([p.first for p in pairs]), multilingual([p.second for p in pairs])
    weights = _fitted("text", multilingual([one.first for one in texts]), texts, 384, 24)
    read = [of_note(note) for note in notes if not note.foreign]
    weights |= _fitted("english", memories([one.first for one in read]), read, 384, 16)
    weights |= _fitted("pair", pair_features(earlier, later), pairs, 96, 6)
    np.savez(folder / WEIGHTS, **weights)


def _fitted(
    name: str, features: np.ndarray, examples: Sequence[Example], width: int, epochs: int
) -> dict[str, np.ndarray]:
    given = torch.tensor(features) * SCALE
    layers = nn.Linear(given.shape[1], width), nn.ReLU(), nn.Dropout(0.3)
    network = nn.Sequential(*layers, nn.Linear(width, len(OUTPUTS)))
    optimiser = torch.optim.AdamW(network.parameters(), 2e-3, weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0.02, epochs)
    for _ in range(epochs):
        for rows in torch.randperm(len(examples)).split(128):
            noisy = nn.functional.dropout(given[rows], 0.15)
            loss(network(noisy), [examples[row] for row in rows]).backward()
            optimiser.step()
            optimiser.zero_grad()
        schedule.step()
    network[0].weight.data *= SCALE
    return {f"{name}.{key}": value.half().numpy() for key, value in network.state_dict().items()}
