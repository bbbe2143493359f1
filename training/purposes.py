"""Trains the one layer that tells a project's rules and decisions from its other notes."""

import random
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch

from keepwell.language.purposes import BUCKETS, LONGEST, PURPOSES, WEIGHTS, Note, features
from keepwell.policies.safety.quarantine import gives_instruction
from training import corpus
from training.vectors import english

MARKS = dict(zip("rcdfpm", PURPOSES, strict=True))
# What the streams' notes about a project may be, by their kind.
BY_KIND = {"procedure": "rc", "state": "p", "episode": "p", "fact": "fp"}
MAY_DECIDE = re.compile(
    r"(?i)because|since|decid|decis|chose|agreed|instead of|switch|replac|moved"
)
SUBJECTS = re.split(
    r",\s+",
    """Testing, Database, API, Frontend, Backend, Git, General, Notes, Components, Authentication,
    Caching, Logging, Routing, Forms, Data handling, Python, TypeScript, React, Docker, CI,
    Performance, Security, Payments, Search, Mobile app, Storage, Module structure, Messaging,
    Working with the server, Development, Tooling, Internationalisation, Miscellaneous, Workflow""",
)
OF_STREAMS = 0.3
"""The weight of a stream's note, since they are many and their labels are loose."""

Example = tuple[Note, str, float]
"""With the marks of the purposes that it may have, and its weight."""


def train(folder: Path) -> None:
    torch.manual_seed(0)
    plain, marks, shares = zip(*_written(), *_of_streams(), strict=True)
    notes = [note._replace(imperative=gives_instruction(note.text)) for note in plain]
    texts = english([note.text[:LONGEST] for note in notes])
    headings = english([note.heading for note in notes])
    given = torch.tensor(features(notes, texts, headings))
    words, vectors = given[:, :BUCKETS].to_sparse(), given[:, BUCKETS:].clone()
    wrong = torch.tensor([[mark not in allowed for mark in MARKS] for allowed in marks])
    layer = torch.nn.Linear(given.shape[1], len(PURPOSES))
    optimiser = torch.optim.Adam(layer.parameters(), 0.05)

    def missed(logits: torch.Tensor) -> torch.Tensor:
        return -logits.log_softmax(1).masked_fill(wrong, -1e4).logsumexp(1) @ torch.tensor(shares)

    for _ in range(300):
        wordless = vectors @ layer.weight[:, BUCKETS:].T + layer.bias  # as in another language
        whole = wordless + words @ layer.weight[:, :BUCKETS].T
        (missed(whole) + 0.1 * missed(wordless) + 0.2 * layer.weight.square().sum()).backward()
        optimiser.step()
        optimiser.zero_grad()
    trained = {f"purpose.{name}": one.half().numpy() for name, one in layer.state_dict().items()}
    np.savez_compressed(folder / WEIGHTS, **trained)


def _written() -> Iterator[Example]:
    """What is clear without a heading is also put under some that only name a subject."""
    heading, chance = "", random.Random(0)
    lines = (corpus.DATA / "purposes.txt").read_text("utf-8").splitlines()
    for line in lines:
        if line.startswith("#"):
            heading = line[1:]
            continue
        mark, text = line[0], line[2:].replace("\\n", "\n")
        yield Note(text, heading), mark.lower(), 2 if mark.isupper() else 1
        if not heading:
            yield from ((Note(text, one), mark, 0.4) for one in chance.sample(SUBJECTS, 3))


def _of_streams() -> Iterator[Example]:
    notes = [note for stream in corpus.streams("training") for note in stream.notes]
    for number, note in enumerate(note for note in notes if not note.foreign):
        kind = next(truth[5:] for truth in note.truths if truth.startswith("kind:"))
        if "about:project" in note.truths and kind in BY_KIND:
            yield (
                Note(note.text),
                BY_KIND[kind] + "d" * bool(MAY_DECIDE.search(note.text)),
                OF_STREAMS,
            )
        elif "about:project" not in note.truths and number % 3 == 0:
            yield Note(note.text), "m", OF_STREAMS
