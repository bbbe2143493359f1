"""Where sentences and clauses begin and end."""

from collections.abc import Iterator
from itertools import pairwise

import regex
import sentencex

Span = tuple[int, int]

_LINE = regex.compile(r"[^\n]*\n\s*|[^\n]+")
CONJUNCTIONS = frozenset(
    {"and", "but", "so", "because", "although", "though", "while", "whereas"}
    | {"und", "aber", "weil", "et", "mais", "y", "pero", "porque", "mas", "maar", "и", "но"}
)
_CLAUSE_BREAK = regex.compile(
    r"(?i)(?:[,;:]\s|[，；、]|\s[-–—]{1,2}\s|—)\s*+(?:(?:\L<joining>|then|plus|also)\s)?"
    r'|\s\L<joining>\s|,(?=")|而且|并且|但是|不过|然后|所以|因为',
    joining=CONJUNCTIONS,
)
_MAY_END = regex.compile(r"[\p{Sentence_Terminal}…].")
_FINAL_MARKS = regex.compile(r"(?r)[\s.!?…。！？]*\Z")


def sentences(text: str) -> Iterator[Span]:
    """Spans that cover the text, each with the space that follows it. A line ends a sentence."""
    for line in _LINE.finditer(text):
        said = line[0].rstrip()
        found = sentencex.get_sentence_boundaries("en", said) if _MAY_END.search(said) else []
        starts = [line.start() + one["start_index"] for one in found[1:] if one["text"].strip()]
        yield from pairwise([line.start(), *starts, line.end()])


def sentence_texts(text: str) -> list[str]:
    return [said for start, end in sentences(text) if (said := text[start:end].strip())]


def clauses(text: str) -> Iterator[Span]:
    """The parts of each sentence, without the marks and conjunctions between them."""
    for start, end in sentences(text):
        end = trimmed(text, (start, end))[1]
        for gap in _CLAUSE_BREAK.finditer(text, start, end):
            yield start, gap.start()
            start = gap.end()
        yield start, end


def trimmed(text: str, span: Span) -> Span:
    """Without the space and the full stop at its end."""
    final = _FINAL_MARKS.search(text[span[0] : span[1]])
    return span[0], span[0] + (final.start() if final else 0)
