"""Trains the networks that make the default encoder better at questions, and at other languages."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from keepwell.language.questions import INTENTS, WEIGHTS
from keepwell.retrieval.bm25 import BM25
from keepwell.retrieval.calibration import REFERENCE
from keepwell.retrieval.matching import KEYWORD_SHARE
from keepwell.text.terms import index_terms, query_terms
from training import corpus
from training.corpus import Note, Question, Stream
from training.vectors import english, multilingual

WIDTH, EPOCHS, RATE = 768, 14, 1e-3
RELEVANT = 3.2
"""The score that answers are to pass, and other notes not."""
SCALE = 10
"""A unit vector's numbers are small. This is folded into the first layer when it is saved."""


@dataclass(frozen=True)
class Case:
    """A store and its questions. A text has its own vector, and one as if it were translated."""

    asked: Sequence[Question]
    queries: torch.Tensor
    notes: torch.Tensor
    keywords: torch.Tensor
    allowed: torch.Tensor
    answers: torch.Tensor


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.hidden, self.shift = nn.Linear(384, WIDTH), nn.Linear(WIDTH, 384)
        self.intent = nn.Linear(WIDTH, len(INTENTS))
        for weight in self.shift.parameters():
            nn.init.zeros_(weight)

    def read(self, queries: torch.Tensor) -> torch.Tensor:
        given = functional.dropout(queries * SCALE, 0.15, self.training)
        return functional.dropout(self.hidden(given).relu(), 0.3, self.training)

    def scores(self, case: Case, translated: bool = False) -> torch.Tensor:
        queries, notes = case.queries[int(translated)], case.notes[0]
        if self.training:  # a few notes are in other languages
            notes = torch.where(torch.rand(len(notes), 1) < 0.1, case.notes[1], notes)
        hidden = self.read(queries)
        moved = functional.normalize(queries + self.shift(hidden) / SCALE)
        meaning = (moved @ notes.T - REFERENCE.mean) / REFERENCE.deviation
        keywords = 0 if translated else KEYWORD_SHARE * case.keywords
        return (meaning + keywords).masked_fill(~case.allowed, -30)


def train(folder: Path) -> None:
    torch.manual_seed(0)
    chance, weights = random.Random(0), languages()
    streams = corpus.streams("training")
    cases = [case_of(stream, weights) for stream in (*streams, *corpus.requests())]
    intents = [
        *corpus.intents(),
        *((_intent(q), q.text) for s in streams for q in s.questions[::2]),
    ]
    intents = [(intent, text) for intent, text in intents if intent]
    asked, wanted = (
        _vectors([t for _, t in intents], weights),
        [INTENTS.index(i) for i, _ in intents],
    )

    network = Network()
    optimiser = torch.optim.AdamW(network.parameters(), RATE, weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0.05, EPOCHS)
    for _ in range(EPOCHS):
        for case in chance.sample(cases * 2, 2 * len(cases)):
            translated, rows = chance.random() < 0.25, torch.randint(len(intents), (96,))
            guessed = network.intent(network.read(asked[int(translated), rows]))
            missed = functional.cross_entropy(guessed, torch.tensor(wanted)[rows])
            (missed + _loss(network.scores(case, translated), case)).backward()
            optimiser.step()
            optimiser.zero_grad()
        schedule.step()
    network.hidden.weight.data *= SCALE
    for weight in network.shift.parameters():
        weight.data /= SCALE
    weights |= {name: value.numpy() for name, value in network.state_dict().items()}
    np.savez(
        folder / WEIGHTS, **{name: value.astype(np.float16) for name, value in weights.items()}
    )


def languages() -> dict[str, np.ndarray]:
    """What tells other languages from English, and the map between the two encoders."""
    streams = corpus.streams("training")
    texts = {
        n.text: n.foreign for n in (*corpus.single_notes(), *(n for s in streams for n in s.notes))
    }
    texts |= {one.utterance.text: one.foreign for one in corpus.conversations()}
    texts |= {
        q.text: False
        for s in (*streams, *corpus.requests())
        for q in s.questions
        if q.type != "cross"
    }
    texts |= {pair[0]: False for pair in corpus.pairs()}
    given, foreign = torch.tensor(english(list(texts))), torch.tensor(list(texts.values()))
    detector = nn.Linear(384, 1)
    optimiser = torch.optim.Adam(detector.parameters(), 0.3)
    for _ in range(300):
        missed = functional.binary_cross_entropy_with_logits(detector(given)[:, 0], foreign.float())
        (missed + 2e-6 * detector.weight.square().sum()).backward()
        optimiser.step()
        optimiser.zero_grad()

    source, target = multilingual(list(texts))[~foreign], given[~foreign].numpy()
    centred = source - source.mean(0), target - target.mean(0)
    fitted = np.linalg.solve(centred[0].T @ centred[0] + np.eye(384), centred[0].T @ centred[1])
    # A plain fit draws every vector towards the commonest subjects. A rotation doesn't.
    left, _, right = np.linalg.svd(centred[0].T @ centred[1])
    bridge = (0.6 * fitted + 0.4 * left @ right).astype(np.float32)
    found = {f"foreign.{name}": value.numpy() for name, value in detector.state_dict().items()}
    return found | {
        "bridge.weight": bridge.T,
        "bridge.bias": target.mean(0) - source.mean(0) @ bridge,
    }


def case_of(stream: Stream, weights: dict[str, np.ndarray]) -> Case:
    notes, asked = stream.notes, [q for q in stream.questions if q.type != "time"]
    ended = {id for note in notes for id, to in note.relations.items() if to == "replaces"}
    return Case(
        asked,
        _vectors([question.text for question in asked], weights),
        _vectors([note.text for note in notes], weights),
        torch.tensor(list(_keywords(asked, notes))),
        torch.tensor([[q.type == "past" or n.id not in ended for n in notes] for q in asked]),
        torch.tensor([[note.id in question.answers for note in notes] for question in asked]),
    )


def _vectors(texts: Sequence[str], weights: dict[str, np.ndarray]) -> torch.Tensor:
    own = english(texts)
    bridged = multilingual(texts) @ weights["bridge.weight"].T + weights["bridge.bias"]
    foreign = own @ weights["foreign.weight"].T + weights["foreign.bias"] > 0
    return functional.normalize(
        torch.tensor(np.stack([np.where(foreign, bridged, own), bridged])), dim=2
    )


def _keywords(asked: Sequence[Question], notes: Sequence[Note]) -> Iterator[list[float]]:
    terms = [index_terms(note.text) for note in notes]
    for wanted in (query_terms(question.text) for question in asked):
        counts = {term: count for term in wanted if (count := sum(term in some for some in terms))}
        scorer = BM25(wanted, counts, (len(terms), sum(map(len, terms))))
        yield [float(sum(scorer.parts(some).values())) for some in terms]


def _intent(question: Question) -> str | None:
    return {"past": "past", "time": "time", "many": None}.get(question.type, "plain")


def _loss(scores: torch.Tensor, case: Case) -> torch.Tensor:
    """Each answer must beat all other notes, and a bar that only answers pass."""
    scores, answers = (scores - RELEVANT) * 1.5, case.answers & case.allowed
    wrong = scores.masked_fill(answers, -60).logsumexp(1, keepdim=True)
    behind = functional.softplus(wrong - scores) + 0.3 * functional.softplus(-scores)
    ranked = (behind * answers).sum(1) / answers.sum(1).clamp(min=1)
    return (ranked + 0.3 * functional.softplus(wrong[:, 0])).mean()
