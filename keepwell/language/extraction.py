"""Finding what is worth remembering in a turn, in its author's own words."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice

from keepwell.domain import Kind, Turn
from keepwell.language.utterances import Utterance, parts, prose, utterance
from keepwell.text.framing import unframe

KEPT, PLAIN = 0.65, 0.9
FINDING = 0.995
"""For an assistant's sentence, which is far more often general knowledge."""
MOST_SENTENCES = 16
LONGEST_MESSAGE = 3_000
"""People seldom type more prose than this, so a longer run of it is a document."""
_ASKS = ("?", "？", "؟")
_UNNAMED = ("", "user", "the user", "human", "me", "you", "assistant")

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
        if chance >= (FINDING if turn.role == "assistant" else KEPT)
    ]


def weighed(turn: Turn, earlier: Sequence[Turn], weigh: Weigh) -> list[tuple[str, float]]:
    """Each sentence, or its best part if the whole is not worth keeping."""
    if turn.role not in ("user", "assistant") or turn.source == "external" or turn.held:
        return []
    if turn.role == "assistant" and not turn.scope.project:  # elsewhere it only gives advice
        return []
    content, before = unframe(turn.content).text, [(one.role, one.content) for one in earlier]
    if ":\n" in content:  # it may hand text over, which earlier turns would only obscure
        before = []
    spans = list(islice(prose(content), 200))
    if turn.role == "assistant":  # it gives a finding first or last, around its explanation
        spans = list(dict.fromkeys([*spans[:2], *spans[-2:]]))
    elif sum(end - start for start, end in spans) > LONGEST_MESSAGE:
        spans = spans[:1]
    whole = [utterance(content, span, turn.role, before) for span in spans[:MOST_SENTENCES]]
    found = []
    for sentence, chance in zip(whole, weigh(whole), strict=True):
        options = [(sentence, chance)]
        if (chance < KEPT or sentence.text.endswith(_ASKS)) and turn.role == "user":
            some = [utterance(content, p, turn.role, before) for p in parts(content, sentence.span)]
            options += zip(some, weigh(some), strict=True)
        options = [(one, 0 if one.text.endswith(_ASKS) else chance) for one, chance in options]
        best, chance = max(options, key=lambda one: (min(one[1], PLAIN), len(one[0].text)))
        found.append((best.text, chance))
    return found


def speaker_name(turn: Turn) -> str:
    """Empty unless the turn is by someone with a name, who may well not be the user."""
    name = " ".join((turn.speaker or "").split())
    return "" if name.casefold() in _UNNAMED or turn.role != "user" else name
