"""Trains the reader: low-rank changes to an NLI model, and a head for all its outputs."""

import json
import random
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save
from torch import nn
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from keepwell.inference.cache import ADAPTER
from keepwell.inference.revisions import REVISIONS
from keepwell.inference.worker.adapters import WEIGHTS
from keepwell.language.outputs import COLUMNS, OF_SUBJECT, OUTPUTS
from training import corpus
from training.examples import Example, drawn, loss, neighbours, of_pair
from training.vectors import english

BASE = "cross-encoder/nli-deberta-v3-xsmall"
REVISION = REVISIONS[BASE]
RANK, EPOCHS, BATCH, RATE = 24, 2, 24, 9e-4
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
_STATEMENT = re.compile(r"(?:I|I'm|My|We) [^.?]{5,70}\.?")
_LASTING = {"kind:identity", "kind:preference", "flag:constraint"}
_SELF = re.compile(r"(?:I|I'm|My) ")
_HANDOVER = re.compile(r"(?i)role|pretend|play|character|proofread|translate|story|wrote|example")


class LowRank(nn.Module):
    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self.layer = layer
        self.down = nn.Parameter(torch.randn(RANK, layer.in_features) * layer.in_features**-0.5)
        self.up = nn.Parameter(torch.zeros(layer.out_features, RANK))

    def forward(self, given: torch.Tensor) -> torch.Tensor:
        return self.layer(given) + given @ self.down.T @ self.up.T


def train(folder: Path) -> None:
    chance = random.Random(0)
    torch.manual_seed(0)
    tokenizer, model = AutoTokenizer.from_pretrained(BASE, revision=REVISION), _adaptable()
    batches = [batch for epoch in _epochs(chance) for batch in _batches(epoch, chance)]
    trained = [weight for weight in model.parameters() if weight.requires_grad]
    head = {"params": trained[-2:], "lr": 4 * RATE}
    optimiser = torch.optim.AdamW(
        [{"params": trained[:-2]}, head], RATE, betas=(0.9, 0.98), weight_decay=0.01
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
        missed = loss(model(**inputs).logits, batch)
        missed.backward()
        nn.utils.clip_grad_norm_(trained, 1.0)
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
        recent.append(missed.item())
        if step % 100 == 0:
            print(f"step {step} of {len(batches)}: loss {sum(recent[-100:]) / 100:.3f}", flush=True)
    _save(model, folder)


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
    for part in [*model.deberta.encoder.layer[FROZEN_LAYERS:], model.pooler]:
        for parent in list(part.modules()):
            for name, child in list(parent.named_children()):
                if isinstance(child, nn.Linear):
                    setattr(parent, name, LowRank(child))
    return model


def _epochs(chance: random.Random) -> Iterator[list[Example]]:
    """Each has all that is rare, and a fresh draw of what is common."""
    streams = corpus.streams("training")
    mined = [found for stream in streams for found in neighbours(stream, english)]
    notes = [note for stream in streams for note in stream.notes]
    said = [one for one in corpus.conversations() if not one.foreign]
    singles = corpus.single_notes()
    steering = [note for note in singles if note.groups == ("steering",)]
    statements = [
        n.text for n in (*singles, *notes) if _STATEMENT.fullmatch(n.text) and n.truths & _LASTING
    ]
    own = [one.utterance.context for one in said if one.keep]
    own += ["user: "] * len(own)
    borrowed = [
        one.utterance.context
        for one in said
        if not one.keep
        and _SELF.match(one.utterance.text)
        and _HANDOVER.search(one.utterance.context)
    ]
    for _ in range(EPOCHS):
        epoch = [of_pair(*pair) for pair in (*corpus.pairs(), *corpus.framed_pairs(chance, 900))]
        for note, related, others in mined:
            near = [old for old in others if not old.foreign]
            olds = [*related, *([drawn(near, chance)] if near and chance.random() < 0.8 else [])]
            epoch += [
                of_pair(old.text, note.text, note.relations.get(old.id, "holds"))
                for old in olds
                if not (old.foreign or note.foreign)
            ]
        # A stream's notes are many and alike, so each epoch takes only some.
        for note in [*chance.sample(notes, len(notes) * 2 // 3), *singles, *steering]:
            groups = tuple(group for group in note.groups if group not in OF_SUBJECT)
            if not note.foreign:
                epoch.append(Example(note.text, "", groups, note.truths))
            elif chance.random() < 0.3:
                epoch.append(Example(note.text, "", ("flag",), frozenset({"flag:foreign"})))
        epoch += [
            _of_turn(*one.utterance[:2], one.keep)
            for one in said
            if one.keep or chance.random() < 0.6
        ]
        # The same plain statement is kept or not by what was said before it.
        for text in chance.choices(statements, k=600):
            keep = chance.random() < 0.7
            epoch.append(_of_turn(chance.choice(own if keep else borrowed), text, keep))
        yield epoch


def _of_turn(context: str, text: str, keep: bool) -> Example:
    return Example(context, text, ("turn",), frozenset({"turn:keep"} if keep else ()))


def _batches(examples: list[Example], chance: random.Random) -> list[Sequence[Example]]:
    """Of like length, so that little is padding."""
    examples.sort(key=lambda one: (len(one.first) + len(one.second)) * chance.uniform(0.93, 1.07))
    batches = [examples[start : start + BATCH] for start in range(0, len(examples), BATCH)]
    chance.shuffle(batches)
    return batches


def _save(model: Any, folder: Path) -> None:
    weights = {
        name: weight.detach().half()
        for name, weight in model.named_parameters()
        if weight.requires_grad or "rel_embeddings" in name
    }
    folder.mkdir(parents=True, exist_ok=True)
    (folder / WEIGHTS).write_bytes(save(weights))
    settings = {"base": BASE, "max_tokens": MAX_TOKENS, "config": CONFIG}
    (folder / ADAPTER).write_text(json.dumps(settings) + "\n", encoding="utf-8")
