"""Trains the reader: low-rank changes to an NLI model, and a head for all its outputs."""

import random
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import nn
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from keepwell.inference.revisions import REVISIONS
from keepwell.inference.worker.adapters import WEIGHTS
from keepwell.language.outputs import COLUMNS, OUTPUTS
from training import lessons
from training.adapters import adapt, quickly, save
from training.examples import Example, loss

BASE = "cross-encoder/nli-deberta-v3-xsmall"
REVISION = REVISIONS[BASE]
RANK, BATCH, RATE = 24, 24, 9e-4
FROZEN_LAYERS = 2
MAX_TOKENS = 160
# The base model tells distances apart up to 512 tokens, which costs a third of its time.
DISTANCE = 48
CONFIG = {
    "position_buckets": -1,
    "max_relative_positions": DISTANCE,
    "id2label": dict(enumerate(OUTPUTS)),
    "label2id": {name: column for column, name in enumerate(OUTPUTS)},
}


def train(folder: Path) -> None:
    torch.manual_seed(0)
    model, chance = _adaptable(), random.Random(0)
    epochs = lessons.epochs(chance)
    _fit(model, [batch for epoch in epochs for batch in _batches(epoch, chance)], RATE)
    _save(model, folder)
    revise(folder, lessons.revision, RATE / 2)
    revise(folder, lessons.last_round, RATE / 4)


def revise(folder: Path, lesson: Callable[[random.Random], list[Example]], rate: float) -> None:
    model, chance = _adaptable(), random.Random(1)
    model.load_state_dict(load_file(folder / WEIGHTS), strict=False)
    _fit(model, _batches(lesson(chance), chance), rate)
    _save(model, folder)


def _save(model: Any, folder: Path) -> None:
    model.deberta.encoder.rel_embeddings.requires_grad_(True)  # cut to `DISTANCE`, so to be saved
    save(model, folder, base=BASE, max_tokens=MAX_TOKENS, config=CONFIG)


def _fit(model: Any, batches: Sequence[Sequence[Example]], rate: float) -> None:
    tokenizer = AutoTokenizer.from_pretrained(BASE, revision=REVISION)
    trained = [weight for weight in model.parameters() if weight.requires_grad]
    head = {"params": trained[-2:], "lr": 4 * rate}
    optimiser = torch.optim.AdamW(
        [{"params": trained[:-2]}, head], rate, betas=(0.9, 0.98), weight_decay=0.01
    )
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / 60, 1 - step / len(batches))
    )
    recent = []
    for step, batch in enumerate(batches, 1):
        texts = [one.first for one in batch], [one.second for one in batch]
        inputs = tokenizer(
            *texts, padding=True, truncation=True, max_length=MAX_TOKENS, return_tensors="pt"
        )
        with quickly():
            logits = model(**inputs).logits
        missed = loss(logits.float(), batch)
        missed.backward()
        nn.utils.clip_grad_norm_(trained, 1.0)
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
        recent.append(missed.item())
        if step % 100 == 0:
            print(f"step {step} of {len(batches)}: loss {sum(recent[-100:]) / 100:.3f}", flush=True)


def _adaptable() -> Any:
    original = AutoModelForSequenceClassification.from_pretrained(
        BASE, revision=REVISION, dtype=torch.float32
    )
    model = AutoModelForSequenceClassification.from_pretrained(
        BASE, revision=REVISION, dtype=torch.float32, ignore_mismatched_sizes=True, **CONFIG
    )
    model.eval().requires_grad_(False)  # dropout takes a quarter of the time on a CPU
    distances = original.deberta.encoder.rel_embeddings.weight
    middle = len(distances) // 2
    model.deberta.encoder.rel_embeddings.weight.copy_(
        distances[middle - DISTANCE : middle + DISTANCE].detach()
    )
    head, known = model.classifier, original.config.label2id
    rows = [known[name] for name in ("contradiction", "contradiction", "entailment", "neutral")]
    head.weight[COLUMNS["relation"]] = original.classifier.weight[rows].detach() / 2
    head.bias[COLUMNS["flag"].start :] = -3
    head.requires_grad_(True)
    adapt([*model.deberta.encoder.layer[FROZEN_LAYERS:], model.pooler], RANK)
    return model


def _batches(examples: list[Example], chance: random.Random) -> list[Sequence[Example]]:
    """Of like length, so that little is padding."""
    examples.sort(key=lambda one: (len(one.first) + len(one.second)) * chance.uniform(0.93, 1.07))
    batches = [examples[start : start + BATCH] for start in range(0, len(examples), BATCH)]
    chance.shuffle(batches)
    return batches
