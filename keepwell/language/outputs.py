"""What the trained models put out, in the order of their columns. `training/` reads this too."""

from collections.abc import Mapping, Sequence
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float32]
Chances = Mapping[str, float]
"""By output, such as "kind:state" or "flag:constraint"."""

PERSONAL_TOPICS = (
    *("self", "home", "work", "education", "family", "partner", "friends", "pets", "health"),
    *("food", "money", "travel", "transport", "hobbies", "fitness", "beliefs", "legal", "devices"),
    *("shopping", "assistant"),
)
PROJECT_TOPICS = (
    *("architecture", "conventions", "tooling", "testing", "deployment", "data", "security"),
    *("bugs", "plans", "team"),
)

# Exactly one output of each of these groups is true.
CHOICES = {
    "relation": ("replaces", "changes", "repeats", "holds"),
    "kind": ("identity", "preference", "fact", "state", "episode", "procedure"),
    "about": ("user", "others", "project"),
    "topic": (*PERSONAL_TOPICS, *PROJECT_TOPICS),
}
# Any number of these may be.
FLAGS = {
    "flag": ("constraint", "several", "foreign"),
    "profile": (
        *("name", "location", "occupation", "diet", "communication_style", "interests"),
        "current_projects",
    ),
    "sensitive": (
        *("health", "finance", "politics", "religion", "sexuality", "ethnicity", "legal"),
        "immigration",
    ),
    "turn": ("keep",),
    "steering": ("steers",),
}
GROUPS = CHOICES | FLAGS
# The reader is better at how a thing is said, and an embedding at what it is about.
OF_SUBJECT = ("topic", "profile", "sensitive")
OUTPUTS = tuple(f"{group}:{name}" for group, names in GROUPS.items() for name in names)
COLUMNS = {
    group: slice(end - len(names), end)
    for (group, names), end in zip(
        GROUPS.items(), accumulate(map(len, GROUPS.values())), strict=True
    )
}


def chances(logits: Matrix) -> list[Chances]:
    powers = np.exp(np.clip(logits, -30, 30))
    shares = powers / (1 + powers)
    for group in CHOICES:
        rivals = powers[:, COLUMNS[group]]
        shares[:, COLUMNS[group]] = rivals / rivals.sum(axis=1, keepdims=True)
    return [dict(zip(OUTPUTS, row, strict=True)) for row in shares.tolist()]


def joined(read: Chances, embedded: Chances) -> Chances:
    """The reader's opinion of a text, with that of the heads on its embedding."""
    shares = dict.fromkeys(GROUPS, 0.6) | dict.fromkeys(OF_SUBJECT, 0.0)
    mixed = {
        name: share * read[name] + (1 - share) * embedded[name]
        for name in OUTPUTS
        for share in [shares[name.partition(":")[0]]]
    }
    return mixed | {"flag:foreign": read["flag:foreign"]}


def likeliest(given: Chances, group: str) -> Sequence[tuple[str, float]]:
    return sorted(((name, given[f"{group}:{name}"]) for name in GROUPS[group]), key=lambda p: -p[1])
