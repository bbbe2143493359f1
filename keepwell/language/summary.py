"""A summary made of a thread's own sentences, for use until somebody writes a better one."""

import heapq
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, islice

from keepwell.domain import Role, Turn
from keepwell.language.contradiction.stems import stem, words
from keepwell.language.extraction import extract_memories
from keepwell.language.extraction.prose import Sentence, own_sentences, sentences
from keepwell.language.extraction.references import content_words, dangling
from keepwell.language.extraction.wording import CAPITAL, plain, says
from keepwell.text.framing import unframe

# What the person said can't be worked out again, as most of what the assistant said can.
_ROLE_WEIGHTS: dict[Role, float] = {"user": 1.0, "assistant": 0.6}
_MEMORABLE = 2.5
_SPECIFIC = 1.3
_QUESTION = 0.6
_DANGLING = 0.5
_SENTENCES_PER_TURN = 20
# At 1 only density would count, and the summary would be all short sentences.
_BREVITY = 0.4
_FEWEST_TERMS = 2
_OPENING = 1_000
_PLEASANTRIES = words("""thanks thank welcome glad happy help helpful sure sounds sense makes hello
    goodbye bye nice cool awesome perfect interesting let know else question questions hope doing
    appreciate certainly course day morning got need like think feel free ask""")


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
    quotes = [candidate.quote for candidate in extract_memories(turn, None)]
    content = unframe(turn.content).text
    for sentence in islice(own_sentences(content) or _opening(content), _SENTENCES_PER_TURN):
        worded = plain(sentence.text)
        terms = frozenset(stem(word) for word in content_words(worded) if word not in _PLEASANTRIES)
        memorable = any(content[sentence.start : sentence.end] in quote for quote in quotes)
        if memorable or len(terms) >= _FEWEST_TERMS:
            factors = (
                (memorable, _MEMORABLE),
                (says(rf"\d|`| (?!I\b){CAPITAL}", worded), _SPECIFIC),
                (worded.endswith(("?", ":")), _QUESTION),
                (dangling(worded) is not None, _DANGLING),
            )
            weight = _ROLE_WEIGHTS[turn.role] * math.prod(by for holds, by in factors if holds)
            yield _Line(at, speaker, sentence.text, terms, weight)


def _opening(content: str) -> list[Sentence]:
    """A long answer or a document is known by how it starts."""
    return sentences(content[:_OPENING])[:-1]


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
