"""Readings of what is said in a software project, each by one trained layer."""

from collections.abc import Sequence
from typing import Literal, TypeVar, get_args

import numpy as np

from keepwell.language import purposes
from keepwell.language.heads import layer, shipped_terms, weights
from keepwell.language.outputs import Matrix

WEIGHTS, ASKING = "coding.npz", "asking.txt"
DIMENSIONS = 384

About = Literal["progress", "files", "commands", "attempts", "to do", "this", "other"]
"""Of a question or prompt. One about "this" points at the screen, and names nothing to look for."""
Stage = Literal["to do", "under way", "done", "lasting"]
"""Of a note. Under way is any news of something that isn't finished."""
Span = Literal["for now", "lasting"]
"""Of a sentence in a prompt: whether it still holds once the request is met."""
Deed = Literal["build", "fix", "remove", "test", "describe", "rework", "other", "finish"]
"""What a task asks for, or what news says was done. To finish is to do whatever was left."""
LAYERS: dict[str, tuple[str, ...]] = {
    "asked": get_args(About),
    "stages": get_args(Stage),
    "said": get_args(Span),
    "deeds": get_args(Deed),
}

Sort = TypeVar("Sort", bound=str)


def about(text: str, vector: Matrix | None) -> dict[About, float]:
    return _chances("asked", get_args(About), text, vector)


def stage(text: str, vector: Matrix | None) -> dict[Stage, float]:
    return _chances("stages", get_args(Stage), text, vector)


def span(text: str, vector: Matrix | None) -> dict[Span, float]:
    return _chances("said", get_args(Span), text, vector)


def deed(text: str) -> Deed:
    chances: dict[Deed, float] = _chances("deeds", get_args(Deed), text, None)
    return max(chances, key=chances.__getitem__)


def asking_terms() -> frozenset[str]:
    """Those with which people ask about the work, whatever its subject."""
    return shipped_terms(ASKING)


def features(texts: Sequence[str], vectors: Matrix | None) -> Matrix:
    """`vectors` are the default encoder's. Without them, the words alone count."""
    blank = np.zeros((len(texts), DIMENSIONS), np.float32)
    notes = [purposes.Note(text) for text in texts]
    both = purposes.features(notes, blank if vectors is None else vectors, blank)
    return both[:, : purposes.BUCKETS + (0 if vectors is None else DIMENSIONS)]


def _chances(
    name: str, sorts: Sequence[Sort], text: str, vector: Matrix | None
) -> dict[Sort, float]:
    given = features([text], None if vector is None else vector[None])
    logits = layer(weights(WEIGHTS), f"{name}.words" if vector is None else name, given)[0]
    powers = np.exp(logits - logits.max())
    return dict(zip(sorts, (powers / powers.sum()).tolist(), strict=True))
