"""A summary made of a thread's own sentences, for use until somebody writes a better one."""

import heapq
import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, islice

from keepwell.domain import Role, Turn
from keepwell.language.duplicates import wording
from keepwell.language.utterances import prose
from keepwell.text.framing import unframe

# What the person said can't be worked out again, as most of what the assistant said can.
_ROLE_WEIGHTS: dict[Role, float] = {"user": 1.0, "assistant": 0.6}
_SPECIFIC = 1.3
_QUESTION = 0.6
_SENTENCES_PER_TURN = 20
# At 1 only density would count, and the summary would be all short sentences.
_BREVITY = 0.4
_FEWEST_TERMS = 2
_PARTICULAR = re.compile(r"\d|`| (?!I\b)[A-Z]")
_PLEASANTRIES = wording(
    "thanks thank welcome glad happy help helpful sure sounds sense makes hello goodbye bye nice "
    "cool awesome perfect interesting let know else question hope doing appreciate certainly "
    "course day morning got need like think feel free ask"
)


@dataclass(frozen=True, slots=True)
class _Line:
    turn: int
    speaker: str
    text: str
    terms: frozenset[str]
    weight: float


def extractive_summary(turns: Sequence[Turn], characters: int) -> str:
    """Whole sentences in order, as a "Speaker: ..." line a turn, in at most `characters`.

    Tool output, system turns, held turns and pasted text are left out.
    """
    lines = [line for at, turn in enumerate(turns) for line in _lines(at, turn)]
    chosen = [lines[at] for at in sorted(_choose(lines, characters))]
    return "\n".join(
        f"{speaker}: " + " ".join(line.text for line in group)
        for (_, speaker), group in groupby(chosen, lambda line: (line.turn, line.speaker))
    )


def _lines(at: int, turn: Turn) -> Iterator[_Line]:
    if turn.role not in _ROLE_WEIGHTS or turn.held:
        return
    speaker = " ".join((turn.speaker or "").split()) or turn.role.capitalize()
    content = unframe(turn.content).text
    for place, (start, end) in enumerate(islice(prose(content), _SENTENCES_PER_TURN)):
        text = " ".join(content[start:end].split())
        terms = wording(text) - _PLEASANTRIES
        if len(terms) >= _FEWEST_TERMS:
            weight = _ROLE_WEIGHTS[turn.role] * (_SPECIFIC if _PARTICULAR.search(text) else 1)
            weight /= 1 + min(place, 3) / 4  # a long answer is known by how it starts
            yield _Line(at, speaker, text, terms, weight * (_QUESTION if text[-1] in "?:" else 1))


def _choose(lines: Sequence[_Line], characters: int) -> Iterator[int]:
    """Takes the line that adds the most for its length, again and again, so nothing repeats."""
    spread = Counter(term for _, term in {(ln.turn, term) for ln in lines for term in ln.terms})
    covered: set[str] = set()
    opened: set[int] = set()

    def gain(line: _Line) -> float:
        # fsum, since a plain sum would depend on the order of the set.
        new = math.fsum(1 + math.log(spread[term]) for term in line.terms - covered)
        return line.weight * new / math.pow(len(line.text), _BREVITY)

    # A gain only falls as more is covered, so a stale one is an upper bound. Later lines win ties.
    queue = [(-gain(line), -at) for at, line in enumerate(lines)]
    heapq.heapify(queue)
    room = characters + 1  # The first line needs no separator.
    while queue:
        bound, place = heapq.heappop(queue)
        line = lines[-place]
        cost = len(line.text) + 1 + (0 if line.turn in opened else len(line.speaker) + 2)
        if cost > room or not (current := gain(line)):
            continue
        if current < -bound:
            heapq.heappush(queue, (-current, place))
            continue
        room -= cost
        covered |= line.terms
        opened.add(line.turn)
        yield -place
