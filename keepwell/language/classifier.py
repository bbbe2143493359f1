"""From a model's chances to what a memory is taken for.

In doubt it stays in the narrower scope, and fades the more slowly.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import cast

from keepwell.domain import CONSTRAINT, Kind
from keepwell.language.outputs import FLAGS, Chances, likeliest

READ = "@read"
"""The classifier has seen the memory."""
KINDLESS = "@kindless"
"""It hasn't, and nobody gave a kind, so it is a fact for now."""
PERSONAL = "@personal"
"""It says who the person is, and so may be seen in every project."""
OF_OTHERS = "@others"
SEVERAL = "@several"
FOREIGN = "@foreign"
ONE_AT_A_TIME = frozenset(f"@profile:{field}" for field in ("name", "location", "occupation"))

LONGEST_STATEMENT = 1_000
"""Beyond this a memory is a note, which may quote or describe anybody."""

# Chosen on the development streams.
_SHORT_LIVED = {"state": 0.8, "episode": 0.55}
_CONSTRAINT, _ANY_TOPIC = 0.37, 0.25
_GRAVE = dict.fromkeys(("health", "food", "beliefs", "self", "family", "partner"), 1.0)
_GRAVE["assistant"] = 0.4  # a painful subject to avoid, but more often just a way of working
_OF_THE_USER = 0.7
_NOT_OF_A_PROJECT = 0.9
_OWN = re.compile(r"(?i)\b(?:my|our|user)\b")
_UNREAL = re.compile(r"(?i)\b(?:not|no longer|used to|lived|worked|former|might|would)\b|n't|\?")


@dataclass(frozen=True, slots=True)
class Classified:
    kind: Kind
    labels: frozenset[str]
    sensitive: tuple[str, ...] = ()


UNREAD = Classified("fact", frozenset())


def classified(text: str, chances: Chances, *, constraint: bool | None = None) -> Classified:
    """`constraint` is whether it is one, if the caller has said."""
    kinds = (
        kind for kind, share in likeliest(chances, "kind") if share >= _SHORT_LIVED.get(kind, 0)
    )
    labels = {READ, topic_label(likeliest(chances, "topic")[0][0])}
    labels |= {FOREIGN} if is_foreign(chances) else set()
    labels |= {SEVERAL} if chances["flag:several"] > 0.3 else set()
    labels |= {OF_OTHERS} if chances["about:others"] > 0.5 else set()
    of_a_life = 1 - chances["about:project"]
    kind = cast(Kind, next(kinds))
    episode, state = chances["kind:episode"], chances["kind:state"]
    if episode + state >= _SHORT_LIVED["state"] and 2 * episode > state:
        kind = "episode"  # it is surely one of the two, and this fades the more slowly
    if len(text) <= LONGEST_STATEMENT:
        # However strongly a taste in cars or films is put, no harm comes of it.
        grave = sum(chances[f"topic:{topic}"] * weight for topic, weight in _GRAVE.items())
        if chances["flag:constraint"] * of_a_life * min(_ANY_TOPIC + grave, 1) > _CONSTRAINT:
            labels.add(CONSTRAINT)
            kind = "fact" if kind in _SHORT_LIVED else kind
        if chances["about:user"] > _OF_THE_USER:
            labels |= {profile_label(f) for f in FLAGS["profile"] if _gives(f, text, chances)}
        kin = chances["topic:family"] + chances["topic:partner"]
        lasting = chances["kind:identity"] + chances["kind:fact"]
        binds = CONSTRAINT in labels if constraint is None else constraint
        who = max(chances["kind:identity"], binds, kin * lasting)
        if OF_OTHERS in labels and FOREIGN not in labels and not _OWN.search(text):
            who = 0
        labels |= {PERSONAL} if of_a_life > _NOT_OF_A_PROJECT and who > 0.5 else set()
    sensitive = (
        name for name in FLAGS["sensitive"] if chances[f"sensitive:{name}"] * of_a_life > 0.9
    )
    return Classified(kind, frozenset(labels), tuple(sensitive))


def _gives(field: str, text: str, chances: Chances) -> bool:
    """An embedding is blind to "not" and to tense."""
    unreal = field in ("name", "location", "occupation", "interests") and _UNREAL.search(text)
    return chances[f"profile:{field}"] > 0.35 and not unreal


def is_foreign(chances: Chances) -> bool:
    return chances["flag:foreign"] > 0.5


def profile_label(field: str) -> str:
    return f"@profile:{field}"


def topic_label(topic: str) -> str:
    return f"@topic:{topic}"


def topic_of(labels: Collection[str]) -> str:
    return min((label[7:] for label in labels if label.startswith("@topic:")), default="other")
