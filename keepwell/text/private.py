"""Finds private passages, and tells their tags from types and mentions that are spelled alike."""

import re
from bisect import bisect_right
from typing import NamedTuple

from keepwell.text.folding import fold, origins
from keepwell.text.sentences import Span

# Attributes need a value, so that `ssh -i <private key>` opens nothing.
_TAG = re.compile(r"(?i)<(/?)private(?:\s{1,8}[\w-]{1,40}=[^<>]{0,200}+)?\s{0,8}>")
_CODE = r"(?s)(?<!`)```++.*?```++|(?<!`)``[^`\n]++``|`[^`\n]++`"
_TYPE_NAME = (
    r"(?a)(?:(?P<sure>[a-z]*[A-Z_\d]\w*|::|\b(?:vec|vector|list|array|set|map|optional|option|impl))"
    r"|[a-z]\w*)\Z"
)
_CALLED_A_TAG = r"(?i) (?:tags?|elements?|markers?)\b"
_NEARBY = 40


class PrivateSpans(NamedTuple):
    closed: list[Span]
    """In order, and apart from each other."""
    unclosed: int | None
    """Where the first tag stands that is meant to open a passage and is never closed."""


def private_passages(text: str) -> PrivateSpans:
    tags = list(_TAG.finditer(text))
    code = [found.span() for found in re.finditer(_CODE, text)] if tags else []
    opened: list[re.Match[str]] = []
    types: list[re.Match[str]] = []
    closed: list[Span] = []
    for tag in tags:
        if _is_quoted(tag, _around(tag, code)):
            continue
        if not tag[1]:
            (types if _is_type(tag) else opened).append(tag)
        # What looks like a type opens a passage only if nothing else accounts for the closing tag.
        elif waiting := opened or types:
            start = waiting.pop().start()
            while closed and closed[-1][1] > start:
                start = min(start, closed.pop()[0])
            closed.append((start, tag.end()))
    meant = (tag.start() for tag in opened if not (_around(tag, code) or _is_spoken_of(tag)))
    return PrivateSpans(closed, next(meant, None))


def emptied(text: str) -> tuple[str, int | None]:
    """With nothing between the tags of each passage, for text that is about to be cut in pieces.

    Lines keep their numbers. Also gives the line of a tag that is never closed, if there is one.
    """
    folded = fold(text)
    closed, unclosed = private_passages(folded)
    if not closed and unclosed is None:
        return text, None
    places, pieces, copied = origins(text), [], 0
    for first, end in closed:
        start, stop = places[first], places[end - 1] + 1
        pieces += [text[copied:start], "<private></private>", "\n" * text.count("\n", start, stop)]
        copied = stop
    line = None if unclosed is None else text.count("\n", 0, places[unclosed]) + 1
    return "".join([*pieces, text[copied:]]), line


def _around(tag: re.Match[str], code: list[Span]) -> Span | None:
    index = bisect_right(code, tag.span()) - 1
    return code[index] if index >= 0 and code[index][1] > tag.start() else None


def _sides(tag: re.Match[str]) -> tuple[str, str]:
    start, end = tag.span()
    return tag.string[max(0, start - _NEARBY) : start], tag.string[end : end + _NEARBY]


def _is_quoted(tag: re.Match[str], code: Span | None) -> bool:
    """Whether the tag stands alone between backticks or quotes."""
    before, after = _sides(tag)
    if code and before.endswith("`") and after.startswith("`"):
        return True
    quote = re.search(r"(?<![^\s(\[=,])[\"']\Z", before)
    return bool(quote and re.match(rf"{quote[0]}(?![^\s.,;:!?)\]])", after))


def _is_type(tag: re.Match[str]) -> bool:
    """As in `Key<Private>`, but not in `my code is<private>4711`."""
    before, after = _sides(tag)
    name = re.search(_TYPE_NAME, before)
    if not name or "=" in tag[0] or re.match(r"(?a)(?!s\b)\w", after):
        return False
    return bool(name["sure"] or "Private" in tag[0] or re.match(r"[(),;>.\[]| ?[{=]|::", after))


def _is_spoken_of(tag: re.Match[str]) -> bool:
    """As in "the <private> tag", or with nothing after it to hide."""
    after = _sides(tag)[1]
    ends = len(after) < _NEARBY and not re.search(r"\w", after)
    return ends or bool(re.match(_CALLED_A_TAG, after))
