"""Trains what tells other languages from English, and carries them into an encoder's vectors.

No translations are needed: the multilingual encoder gives an English text nearly the vector of one.
"""

import random
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from keepwell.language.bridges import TO_ENGLISH, TO_MEMORIES, WEIGHTS
from training import corpus
from training.encoder import case_of
from training.vectors import SCALE, Vectors, english, memories, multilingual

WIDTH, EPOCHS, RATE = 768, 10, 7e-4

Weights = dict[str, np.ndarray]


def train(folder: Path) -> None:
    torch.manual_seed(0)
    streams = [*corpus.streams("training"), *corpus.requests()]
    notes = [*corpus.single_notes(), *(note for stream in streams for note in stream.notes)]
    texts = {note.text: note.foreign for note in notes}
    texts |= {one.utterance.text: one.foreign for one in corpus.conversations()}
    texts |= {q.text: False for stream in streams for q in stream.questions if q.type != "cross"}
    texts |= {pair[0]: False for pair in corpus.pairs()}
    plain = [text for text, foreign in texts.items() if not foreign]
    to_memories = _detector(memories, texts) | _map(memories, plain)
    bridges = {
        TO_ENGLISH.name: _detector(english, texts) | _map(english, plain),
        TO_MEMORIES.name: to_memories | _correction(to_memories, streams),
    }
    named = {f"{b}.{name}": w for b, weights in bridges.items() for name, w in weights.items()}
    np.savez(folder / WEIGHTS, **{name: w.astype(np.float16) for name, w in named.items()})


def _detector(encode: Vectors, texts: dict[str, bool]) -> Weights:
    given, foreign = torch.tensor(encode(list(texts))), torch.tensor(list(texts.values()))
    detector = nn.Linear(384, 1)
    optimiser = torch.optim.Adam(detector.parameters(), 0.3)
    for _ in range(300):
        missed = functional.binary_cross_entropy_with_logits(detector(given)[:, 0], foreign.float())
        (missed + 2e-6 * detector.weight.square().sum()).backward()
        optimiser.step()
        optimiser.zero_grad()
    return {f"foreign.{name}": value.numpy() for name, value in detector.state_dict().items()}


def _map(encode: Vectors, texts: Sequence[str]) -> Weights:
    source, target = multilingual(texts), encode(texts)
    centred = source - source.mean(0), target - target.mean(0)
    fitted = np.linalg.solve(centred[0].T @ centred[0] + np.eye(384), centred[0].T @ centred[1])
    # A plain fit draws every vector towards the commonest subjects. A rotation doesn't.
    left, _, right = np.linalg.svd(centred[0].T @ centred[1])
    mapped = (0.6 * fitted + 0.4 * left @ right).astype(np.float32)
    return {"map.weight": mapped.T, "map.bias": target.mean(0) - source.mean(0) @ mapped}


def _correction(mapping: Weights, streams: Sequence[corpus.Stream]) -> Weights:
    """What the memory encoder has learnt of questions, which no linear map can carry."""
    hidden, shift = nn.Linear(384, WIDTH), nn.Linear(WIDTH, 384)
    for weight in shift.parameters():
        nn.init.zeros_(weight)

    def both(texts: Sequence[str]) -> tuple[torch.Tensor, torch.Tensor]:
        """As they are, and as if they had been written in another language."""
        given = torch.tensor(multilingual(texts))
        moved = given @ torch.tensor(mapping["map.weight"]).T + torch.tensor(mapping["map.bias"])
        read = functional.dropout(hidden(functional.dropout(given * SCALE, 0.15)).relu(), 0.3)
        return torch.tensor(memories(texts)), functional.normalize(moved + shift(read) / SCALE)

    cases, chance = [case_of(stream) for stream in streams], random.Random(0)
    trained = [*hidden.parameters(), *shift.parameters()]
    optimiser = torch.optim.AdamW(trained, RATE, weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0.05, EPOCHS)
    for _ in range(EPOCHS):
        for case in chance.sample(cases, len(cases)):
            (asked, translated), (notes, foreign) = both(case.questions), both(case.notes)
            mixed = torch.where(torch.rand(len(notes), 1) < 0.4, foreign, notes)
            apart = (asked - translated).square().sum(1).mean()
            apart += (notes - foreign).square().sum(1).mean()
            (case.loss(asked, mixed) + case.loss(translated, mixed) + 2 * apart).backward()
            optimiser.step()
            optimiser.zero_grad()
        schedule.step()
    return {
        "hidden.weight": hidden.weight.detach().numpy() * SCALE,
        "hidden.bias": hidden.bias.detach().numpy(),
        **{f"shift.{name}": value.numpy() / SCALE for name, value in shift.state_dict().items()},
    }
