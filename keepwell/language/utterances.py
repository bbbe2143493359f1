"""The parts of a turn that could be worth keeping, and what was said before each."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import regex

from keepwell.text.sentences import Span, clauses, sentences

LONGEST = 400
BEFORE_A_TURN, BEFORE_A_SENTENCE = 110, 140
"""How many characters of each earlier turn, and of its own, a sentence is read with."""

_LINE = regex.compile(r"[^\n]+")
_FENCE = regex.compile(r"\s*(```|~~~|\"\"\")")
_TAG = regex.compile(r"\s*<([a-z][\w-]*)[^<>]*>")
_BULLET = regex.compile(r"\s*(?:[-*•]|\d{1,2}[.)])\s+")
_WRAPPED = regex.compile(r"(?<=[a-z,])(?<=[^\n]{60})\n(?=[a-z])")
_MACHINE_LINE = regex.compile(
    r"\s*(?:[>$#|{}\[<@+]|//|/\*|--|\d{4}-\d\d-\d\d[T ]\d|\d\d:\d\d:\d\d)|(?: {4}|\t)(?!\s*[-*•] )"
    r"|\s*(?:ERROR|WARN|WARNING|INFO|DEBUG|FATAL|FAILED|Traceback|[\w.]+(?:Error|Exception):)"
    r"|\s*(?:def|class|import|const|let|function|return|from) .*[=(:;]"
)


class Utterance(NamedTuple):
    context: str
    text: str
    span: Span


def prose(content: str) -> Iterator[Span]:
    """The sentences outside code, logs, markup and quoted mail."""
    unwrapped, closing = _WRAPPED.sub(" ", content), ""
    for found in _LINE.finditer(unwrapped):
        line, head = found[0], found[0][:200]
        if closing:
            closing = "" if closing in line else closing
        elif fence := _FENCE.match(head):
            closing = fence[1] if line.count(fence[1]) == 1 else ""
        elif tag := _TAG.match(head):
            closing = "" if f"</{tag[1]}>" in line else f"</{tag[1]}>"
        elif not _MACHINE_LINE.match(head) and not line.rstrip().endswith(("{", "}", ");")):
            bullet = _BULLET.match(head)
            start = found.start() + (bullet.end() if bullet else 0)
            for first, last in sentences(unwrapped[start : found.end()]):
                length = len(unwrapped[start + first : start + last].rstrip())
                if 0 < length <= LONGEST:
                    yield start + first, start + first + length


def parts(content: str, sentence: Span) -> list[Span]:
    """Its opening and its closing clauses, as in "I'm vegan, so what can I eat?"."""
    start, text = sentence[0], content[sentence[0] : sentence[1]]
    breaks = [*pairwise(clauses(text))][:3]
    found = [span for left, right in breaks for span in ((0, left[1]), (right[0], len(text)))]
    return [(start + a, start + b) for a, b in found if len(text[a:b].encode()) > 6]


def utterance(content: str, span: Span, role: str, earlier: Sequence[tuple[str, str]]) -> Utterance:
    """`earlier` has the role and text of the turns before, in order."""
    turns = [f"{who}: {_shortened(text, BEFORE_A_TURN)}" for who, text in earlier[-2:]]
    # The reader has learnt from people who take turns, so a missing turn is given as empty.
    if turns and not turns[0].startswith(role):
        turns.insert(0, f"{role}:")
    if role == "user" and turns and turns[-1].startswith(role):
        turns.append("assistant:")
    context = " ".join([*turns, f"{role}:", _shortened(content[: span[0]], BEFORE_A_SENTENCE)])
    return Utterance(context, " ".join(content[span[0] : span[1]].split()), span)


def _shortened(text: str, most: int) -> str:
    """A turn's opening says what it hands over, and its end what it asks."""
    if len(text) > most:
        text = f"{text[: most * 2 // 3]} … {text[-most // 3 :]}"
    return " ".join(text.replace("\n", " / ").split())
