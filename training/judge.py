"""Fits what the judge makes of its evidence, on the streams that the reader has not seen."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from keepwell.language.classifier import FOREIGN, ONE_AT_A_TIME
from keepwell.language.judge import WEIGHTS, Case, Statement, evidence
from keepwell.service.runtime import Service
from keepwell.service.write.related import worth_judging
from keepwell.settings import ModelSettings, load_settings
from training import corpus
from training.corpus import Note, Stream

DECAY = 0.05


def train(folder: Path) -> None:
    service = Service(load_settings().model_copy(update={"models": ModelSettings()}))
    for model in service.models_in_use:
        model.prepare()
    trained = {}
    writes = [one for stream in corpus.streams("development") for one in _writes(service, stream)]
    for name, foreign in (("english", False), ("foreign", True)):
        some = [(cases, relations) for other, cases, relations in writes if other == foreign]
        given = np.concatenate([evidence(cases) for cases, _ in some])
        wanted = [(r == "replaces", r != "holds") for _, relations in some for r in relations]
        fitted = _fitted(torch.tensor(given), torch.tensor(wanted).float())
        trained |= {f"{name}.{key}": value.numpy() for key, value in fitted.state_dict().items()}
    np.savez(folder / WEIGHTS, **trained)


def _writes(service: Service, stream: Stream) -> Iterator[tuple[bool, list[Case], list[str]]]:
    """The cases that each note would put to the judge, with their true relations."""
    texts = [note.text for note in stream.notes]
    vectors = dict(zip(texts, service.encoder.prepare().encode_passages(texts), strict=True))
    said = {text: _statement(service, text) for text in texts}
    for note, current in stream.history():
        new = said[note.text]
        cosines = {old.id: float(vectors[old.text] @ vectors[note.text]) for old in current}
        ids = worth_judging(cosines)
        for label in new.labels & ONE_AT_A_TIME:
            ids += [old.id for old in current if label in said[old.text].labels][-3:]
        near: dict[bool, list[Note]] = {}
        for old in current:
            if old.id in ids and note.relations.get(old.id) != "repeats":
                near.setdefault(FOREIGN in new.labels | said[old.text].labels, []).append(old)
        for foreign, olds in near.items():
            pairs = [(old.text, note.text) for old in olds]
            read = zip(olds, service.understanding.relate(pairs, foreign=foreign), strict=True)
            cases = [Case(new, said[old.text], chances, cosines[old.id]) for old, chances in read]
            yield foreign, cases, [note.relations.get(old.id, "holds") for old in olds]


def _statement(service: Service, text: str) -> Statement:
    found = service.understanding.classify(text)
    return Statement(text, found.kind, "user", found.labels)


def _fitted(given: torch.Tensor, wanted: torch.Tensor) -> nn.Linear:
    torch.manual_seed(0)
    weigh = nn.Linear(given.shape[1], wanted.shape[1])
    optimiser = torch.optim.LBFGS(weigh.parameters(), max_iter=500, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        missed = functional.binary_cross_entropy_with_logits(weigh(given), wanted, reduction="sum")
        missed = missed + DECAY * weigh.weight.square().sum()
        missed.backward()
        return missed

    optimiser.step(loss)
    return weigh
