"""Finding what is worth remembering in a turn, in its author's own words."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice

from keepwell.domain import Kind, Turn
from keepwell.language.utterances import Utterance, parts, prose, utterance
from keepwell.text.framing import unframe

KEPT, PLAIN = 0.4, 0.9
MOST_SENTENCES = 16
LONGEST_MESSAGE = 3_000
"""People seldom type more prose than this, so a longer run of it is a document."""
_UNNAMED = ("", "user", "the user", "human", "me", "you", "assistant")
_LEANING = re.compile(r"^(It|That|There)\b|[?？]\s*$")
"""Points back at what was said before, or asks."""

Weigh = Callable[[Sequence[Utterance]], Sequence[float]]
"""The chance of each that it is worth keeping."""


@dataclass(frozen=True, slots=True)
class Keepable:
    content: str
    confidence: float
    kind: Kind | None = None


def extract_memories(turn: Turn, earlier: Sequence[Turn], weigh: Weigh) -> list[Keepable]:
    name = speaker_name(turn)
    return [
        Keepable(
            f"{name}: {said}" if name else said,
            0.6 if turn.role == "assistant" else 0.8 if chance >= PLAIN else 0.7,
        )
        for said, chance in weighed(turn, earlier, weigh)
        if chance >= KEPT
    ]


def weighed(turn: Turn, earlier: Sequence[Turn], weigh: Weigh) -> list[tuple[str, float]]:
    """Each sentence, or its best part if the whole is not worth keeping."""
    if turn.role not in ("user", "assistant") or turn.source == "external" or turn.held:
        return []
    if turn.role == "assistant" and not turn.scope.project:  # elsewhere it only gives advice
        return []
    content, before = unframe(turn.content).text, [(one.role, one.content) for one in earlier]
    spans = list(islice(prose(content), 200))
    if turn.role == "assistant":  # it gives a finding first or last, around its explanation
        spans = list(dict.fromkeys([*spans[:2], *spans[-2:]]))
    elif sum(end - start for start, end in spans) > LONGEST_MESSAGE:
        spans = spans[:1]
    whole = [utterance(content, span, turn.role, before) for span in spans[:MOST_SENTENCES]]
    found = []
    if turn.role == "user":
        weigh = partial(_standing_alone, weigh)
    for sentence, chance in zip(whole, weigh(whole), strict=True):
        options = [(sentence, chance)]
        if chance < KEPT and turn.role == "user":
            some = [utterance(content, p, turn.role, before) for p in parts(content, sentence.span)]
            options += zip(some, weigh(some), strict=True)
        best, chance = max(options, key=lambda one: (min(one[1], PLAIN), len(one[0].text)))
        found.append((best.text, chance))
    return found


def _standing_alone(weigh: Weigh, said: Sequence[Utterance]) -> list[float]:
    """A memory is read without its conversation, so a likely one is weighed that way as well."""
    chances = [
        0.0 if _LEANING.search(one.text) else chance
        for one, chance in zip(said, weigh(said), strict=True)
    ]
    likely = [at for at, chance in enumerate(chances) if chance >= KEPT]
    bare = [utterance(said[at].text, (0, len(said[at].text)), "user", []) for at in likely]
    for at, alone in zip(likely, weigh(bare), strict=True):
        chances[at] = (chances[at] * alone) ** 0.5
    return chances


def speaker_name(turn: Turn) -> str:
    """Empty unless the turn is by someone with a name, who may well not be the user."""
    name = " ".join((turn.speaker or "").split())
    return "" if name.casefold() in _UNNAMED or turn.role != "user" else name
