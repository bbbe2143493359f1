"""Groups texts that are about one subject, from the cosine of each pair."""

import numpy as np
from numpy.typing import NDArray

RELATED = 0.42
SMALLEST = 3
LARGEST = 8


def clusters(cosines: NDArray[np.float32]) -> list[list[int]]:
    """Disjoint groups of row numbers, each around the row with the most close neighbours."""
    free = np.ones(len(cosines), bool)
    groups: list[list[int]] = []
    while True:
        close = (cosines >= RELATED) & free & free[:, None]
        centre = int(close.sum(axis=1).argmax())
        members = np.flatnonzero(close[centre])
        if len(members) < SMALLEST:
            return groups
        groups.append(members[np.argsort(-cosines[centre, members])][:LARGEST].tolist())
        free[members] = False
