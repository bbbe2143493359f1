"""Puts different encoders' cosines on one scale."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, slots=True)
class Calibration:
    """The cosine of loosely related text, and its spread."""

    mean: float
    deviation: float

    def standard(self, cosines: NDArray[np.float32]) -> NDArray[np.float32]:
        return (cosines - np.float32(self.mean)) / np.float32(self.deviation)

    def as_reference(self, cosines: NDArray[np.float32]) -> NDArray[np.float32]:
        """The cosines that the reference encoder would give, agreeing at the mean and at 1."""
        scale = (1 - REFERENCE.mean) / max(1 - self.mean, 1e-4)
        return 1 - (1 - cosines) * np.float32(scale)


REFERENCE = Calibration(0.10, 0.10)
"""all-MiniLM-L6-v2's, on which every threshold was chosen."""
TRAINED = Calibration(0.01, 0.10)
"""The memory encoder's. It puts likely answers where the reference has them."""
KNOWN = {
    "sentence-transformers/all-MiniLM-L6-v2": REFERENCE,
    "intfloat/e5-small-v2": Calibration(0.75, 0.022),
}

# For any other encoder: each question has nothing to do with any of the statements.
QUESTIONS = (
    "What is the capital of Peru?",
    "When did Maria start her pottery class?",
    "How do I fix a leaking tap?",
    "Which book did he recommend last spring?",
    "Can you suggest a good board game?",
    "Why did the deployment fail?",
    "Where does my cousin keep her bicycle?",
    "What time does the pharmacy close?",
)
STATEMENTS = (
    "I prefer window seats on long flights.",
    "The invoice is sent on the first of each month.",
    "I don't like spicy food at all.",
    "Our cat sleeps on the radiator in winter.",
    "We decided to paint the hallway green.",
    "I run five kilometres every Sunday morning.",
    "The choir is rehearsing a requiem.",
    "I only wear clothes made of natural fibres.",
    "Tomatoes need at least six hours of sun.",
    "My grandfather served in the navy.",
    "I dislike horror films and avoid them.",
    "Interest rates rose again this quarter.",
)
_REFERENCE_PROBE = Calibration(0.036, 0.070)
"""What all-MiniLM-L6-v2 gives for those pairs."""


def from_probe(questions: NDArray[np.float32], statements: NDArray[np.float32]) -> Calibration:
    cosines = questions @ statements.T
    scale = max(float(cosines.std()), 1e-4) / _REFERENCE_PROBE.deviation
    mean = float(cosines.mean()) + (REFERENCE.mean - _REFERENCE_PROBE.mean) * scale
    return Calibration(mean, REFERENCE.deviation * scale)
