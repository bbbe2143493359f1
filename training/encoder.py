"""Trains the memory encoder: the default one, changed so that questions lie near their answers."""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch.nn import functional
from transformers import AutoModel, AutoTokenizer

from keepwell.inference.revisions import REVISIONS
from keepwell.retrieval.bm25 import BM25
from keepwell.retrieval.calibration import REFERENCE
from keepwell.retrieval.matching import KEYWORD_SHARE
from keepwell.settings import ENGLISH_ENCODER
from keepwell.text.terms import index_terms, query_terms
from training import corpus
from training.adapters import adapt, save
from training.corpus import Note, Question, Stream

RANK, EPOCHS, RATE = 32, 4, 1.2e-3
BATCH = 32
RELEVANT = 3.2
"""The score that answers are to pass, and other notes not."""

Encode = Callable[[Sequence[str]], torch.Tensor]


@dataclass(frozen=True)
class Case:
    """A store and its questions. The matrices have a row for each question."""

    questions: Sequence[str]
    notes: Sequence[str]
    keywords: torch.Tensor
    allowed: torch.Tensor
    answers: torch.Tensor

    def loss(self, questions: torch.Tensor, notes: torch.Tensor) -> torch.Tensor:
        """Each answer must beat all other notes, and a bar that only answers pass."""
        meaning = (questions @ notes.T - REFERENCE.mean) / REFERENCE.deviation
        scores = (meaning + KEYWORD_SHARE * self.keywords - RELEVANT) * 1.5
        answers = self.answers & self.allowed
        wrong = scores.masked_fill(answers | ~self.allowed, -60).logsumexp(1, keepdim=True)
        behind = functional.softplus(wrong - scores) + 0.3 * functional.softplus(-scores)
        ranked = (behind * answers).sum(1) / answers.sum(1).clamp(min=1)
        return (ranked + 0.3 * functional.softplus(wrong[:, 0])).mean()


def train(folder: Path) -> None:
    torch.manual_seed(0)
    chance, (model, encode) = random.Random(0), adaptable()
    cases = [case_of(stream) for stream in (*corpus.streams("training"), *corpus.requests())]
    steps = [case for _ in range(EPOCHS) for case in chance.sample(cases, len(cases))]
    optimiser = torch.optim.AdamW([w for w in model.parameters() if w.requires_grad], RATE)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / 4, 1 - step / len(steps))
    )
    for step, case in enumerate(steps, 1):
        missed = case.loss(encode(case.questions), encode(case.notes))
        missed.backward()
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
        if step % 20 == 0:
            print(f"step {step} of {len(steps)}: loss {missed.item():.3f}", flush=True)
    save(model, folder, base=ENGLISH_ENCODER)


def adaptable() -> tuple[Any, Encode]:
    revision = REVISIONS[ENGLISH_ENCODER]
    tokenizer = AutoTokenizer.from_pretrained(ENGLISH_ENCODER, revision=revision)
    model = AutoModel.from_pretrained(ENGLISH_ENCODER, revision=revision)
    adapt(model.eval().requires_grad_(False).encoder.layer, RANK)

    def encode(texts: Sequence[str]) -> torch.Tensor:
        order, vectors = torch.tensor([len(text) for text in texts]).argsort(stable=True), []
        for rows in order.split(BATCH):
            inputs = tokenizer([texts[row] for row in rows], padding=True, return_tensors="pt")
            states = model(**inputs).last_hidden_state * inputs["attention_mask"][..., None]
            vectors.append(functional.normalize(states.sum(1)))
        return torch.cat(vectors)[order.argsort()]

    return model, encode


def case_of(stream: Stream) -> Case:
    """Its English part."""
    notes = [note for note in stream.notes if not note.foreign]
    ids = {note.id for note in notes}
    asked = [
        question
        for question in stream.questions
        if question.type == "none"
        or (question.type not in ("time", "cross") and question.answers & ids)
    ]
    ended = {id for note in stream.notes for id, to in note.relations.items() if to == "replaces"}
    return Case(
        [question.text for question in asked],
        [note.text for note in notes],
        torch.tensor(list(_keywords(asked, notes))),
        torch.tensor([[q.type == "past" or n.id not in ended for n in notes] for q in asked]),
        torch.tensor([[note.id in question.answers for note in notes] for question in asked]),
    )


def _keywords(asked: Sequence[Question], notes: Sequence[Note]) -> Iterator[list[float]]:
    terms = [index_terms(note.text) for note in notes]
    for wanted in (query_terms(question.text) for question in asked):
        counts = {term: count for term in wanted if (count := sum(term in some for some in terms))}
        scorer = BM25(wanted, counts, (len(terms), sum(map(len, terms))))
        yield [float(sum(scorer.parts(some).values())) for some in terms]
