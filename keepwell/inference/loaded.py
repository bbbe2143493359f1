"""A loaded model as callers see it, whichever runtime does the arithmetic."""

import threading
from collections.abc import Sequence
from concurrent.futures import Future
from typing import Literal, Protocol

import numpy as np
from numpy.typing import NDArray

from keepwell.domain import ModelError
from keepwell.inference.cache import Description

Matrix = NDArray[np.float32]
Task = Literal["query", "passage", "pair"]
Input = str | tuple[str, str]

# A runtime is handed this many inputs at a time. That bounds memory, and lets a query
# reach the torch worker between the slices of a long job.
SLICE = 64
# Far above any tokenizer's average, so the cut only spares tokenizing what would be truncated.
CHARACTERS_PER_TOKEN = 32
# The steps of one call often want the same answers, and one may have asked for them ahead.
# Pairs also recur between calls, as when a project's rule outranks the user's.
RECENT: dict[Task, int] = {"query": 16, "passage": 16, "pair": 512}


class Encoder(Protocol):
    """Turns texts into unit vectors. Thread-safe. A failure raises `ModelError`."""

    identity: str
    """The same on every machine, and different whenever vectors would not be comparable."""
    dimensions: int

    def encode_queries(self, texts: Sequence[str]) -> Matrix:
        """One row a text, with the model's query prompt."""

    def encode_passages(self, texts: Sequence[str]) -> Matrix:
        """One row a text, with the model's passage prompt."""


class PairScorer(Protocol):
    """A cross-encoder. Thread-safe. A failure raises `ModelError`."""

    labels: tuple[str, ...]

    def score(self, pairs: Sequence[tuple[str, str]]) -> Matrix:
        """Raw logits: one row a pair, one column a label."""


class ModelBackend(Protocol):
    """What a runtime supplies."""

    @property
    def alive(self) -> bool:
        """False once it can no longer run and has to be loaded again."""

    def run(self, task: Task, inputs: Sequence[Input]) -> Matrix:
        """The model's output for at least one input, in order."""

    def close(self) -> None:
        """Release any process that it holds."""


class LoadedModel:
    """An `Encoder` or a `PairScorer`, according to what was prepared."""

    def __init__(self, description: Description, backend: ModelBackend) -> None:
        self.identity = description.identity
        self.dimensions = description.width
        self.labels = description.labels
        self.backend = backend
        self._max_characters = description.max_tokens * CHARACTERS_PER_TOKEN
        self._recent: dict[int, tuple[Future[Matrix], int]] = {}
        self._lock = threading.Lock()

    def encode_queries(self, texts: Sequence[str]) -> Matrix:
        return unit_length(self._answers("query", [*map(self._clean, texts)]))

    def encode_passages(self, texts: Sequence[str]) -> Matrix:
        return unit_length(self._answers("passage", [*map(self._clean, texts)]))

    def score(self, pairs: Sequence[tuple[str, str]]) -> Matrix:
        return self._answers("pair", [(self._clean(a), self._clean(b)) for a, b in pairs])

    def _answers(self, task: Task, inputs: Sequence[Input]) -> Matrix:
        """Runs only those that are neither recent nor under way. No text is kept."""
        keys = [hash((task, one)) for one in inputs]
        run: Future[Matrix] = Future()
        with self._lock:
            new = {
                key: one for key, one in zip(keys, inputs, strict=True) if key not in self._recent
            }
            self._recent |= {key: (run, row) for row, key in enumerate(new)}
            places = [self._recent[key] for key in keys]
            for oldest in list(self._recent)[: -RECENT[task]]:
                del self._recent[oldest]
        try:
            run.set_result(self._run(task, list(new.values())))
        except BaseException as error:
            with self._lock:
                self._recent = {key: at for key, at in self._recent.items() if key not in new}
            run.set_exception(error)
            raise
        rows = [
            # Another caller's run may have failed on a text that is not among these.
            self._run(task, [one])[0] if its.exception() else its.result()[row]
            for one, (its, row) in zip(inputs, places, strict=True)
        ]
        return np.array(rows, np.float32).reshape(len(rows), self.dimensions)

    def _clean(self, text: str) -> str:
        # JSON can carry a lone surrogate, which tokenizers reject.
        return text.strip()[: self._max_characters].encode("utf-8", "replace").decode()

    def _run(self, task: Task, inputs: Sequence[Input]) -> Matrix:
        order = sorted(range(len(inputs)), key=lambda row: _length(inputs[row]))
        output = np.empty((len(inputs), self.dimensions), np.float32)
        for start in range(0, len(order), SLICE):
            rows = order[start : start + SLICE]
            output[rows] = self.backend.run(task, [inputs[row] for row in rows])
        if not np.isfinite(output).all():
            raise ModelError("the model gave values that are not numbers; choose another model")
        return output


def unit_length(vectors: Matrix) -> Matrix:
    """Each row scaled to length one. A row of zeros stays as it is."""
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-12), np.float32)


def _length(item: Input) -> int:
    return len(item) if isinstance(item, str) else len(item[0]) + len(item[1])
