"""The sentences that a turn's author wrote, apart from whatever they pasted in."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from keepwell.language.extraction.wording import any_of, either, opens, pattern, says
from keepwell.text.folding import fold

LONGEST_SENTENCE = 500
# People seldom type more than this, so a longer run of prose is a document.
_LONGEST_MESSAGE = 3_000
_LONGEST_INTRODUCTION = 600
_EDGE = 200

_LINE = r"[^\n]+"
_FENCE = r"\s*(?:```|~~~|\"\"\")"
_TAG = r"\s*<([a-z][\w-]*)[^<>]*>"
_BULLET = r"\s*(?:[-*•]|\d{1,2}[.)])\s+"
_MACHINE_LINE = either(
    r"\s*(?:[>$#|{}\[<@+]|//|/\*|--|\d{4}-\d\d-\d\d[T ]\d|\d\d:\d\d:\d\d)",
    r"(?: {4}|\t)(?!\s*[-*•] )",
    r"\s*(?-i:ERROR|WARN|WARNING|INFO|DEBUG|FATAL|FAILED|Traceback|[\w.]+(?:Error|Exception):)",
    r"\s*(?-i:def|class|import|const|let|function|return|from) .*[=(:;]",
)
_LETTER = either(
    r"(?:from|to|subject|sent|cc): ",
    r"dear [^,\n]{1,40}[,:]",
    r"(?:hi|hello|hey) (?!there|again|claude|chatgpt|assistant)[\w .]{1,30},\s*$",
    r"on .{5,80} wrote:",
    r"(?:-+ ?|begin )(?:forwarded|original) message",
)
_LABEL = r"((?-i:[A-Z])\w{0,20}(?: (?-i:[A-Z])\w{1,20})?): \S"
_OWN_LABELS = any_of(
    """note fyi btw ps also update correction decision rule important remember context background
    question goal result cause fix problem reminder edit"""
)
_MATERIAL = any_of(
    """e-?mails? messages? texts? letters? paragraphs? sentences? essays? articles? posts? reviews?
    drafts? transcripts? logs? output errors? documents? docs? bio story poem lyrics passage excerpt
    comments? tweets? readme prompt resume cv quote snippet following examples?"""
)
_HANDLING = any_of(
    """translate proofread rewrite rephrase paraphrase summari[sz]e edit correct polish classify
    critique analy[sz]e continue wrote writes said says sent reads replied"""
)
# What follows one of these is somebody's material, even if it says "I".
_HANDOVER = either(
    rf"\b(?:{_HANDLING}|{_MATERIAL})[^.!?:\n]{{0,60}}:(?:\s|$)",
    rf"\b{_HANDLING} (?:this|these|the following|the \w+ below)\b[^.!?\n]{{0,60}}[.?]?\s*$",
    rf"\b(?:here(?:'s| is| are)|below is|i pasted) [^.!?\n]{{0,30}}{_MATERIAL}"
    r"[^.!?\n]{0,40}\.\s*$",
)
_QUOTED = r"\"[^\"\n]{1,2000}\"|`[^`\n]{1,300}`|(?<!\w)'(?=\w)(?:[^'\n]|'(?=\w)){1,300}'(?!\w)"
_ABBREVIATIONS = "mr mrs ms dr st mt vs jr sr prof e\\.g i\\.e approx"
_SENTENCE_END = (
    "".join(rf"(?<!\b{word})" for word in _ABBREVIATIONS.split())
    + r"(?<!\b(?-i:[A-Z]))(?<![.!?])[.!?]++[)*]*+(?=\s|$)|(?<=\b(?-i:[A-Z]))[!?]++(?=\s|$)"
    + r"|(?<=\b(?-i:[A-Z]))\.(?= (?-i:I|My|We|The|It|Can|What|How)\b)|(?<=[.!?]\")(?= (?-i:[A-Z]))"
)


@dataclass(frozen=True, slots=True)
class Sentence:
    start: int
    end: int
    text: str
    """`content[start:end]` on one line, with plain punctuation."""


def masked(text: str) -> str:
    """The same length, with the inside of quotations and inline code blanked out."""

    def blank(found: re.Match[str]) -> str:
        return found[0][0] + "x" * (len(found[0]) - 3) + found[0][-2:]

    return pattern(_QUOTED).sub(blank, text)


def sentences(content: str) -> list[Sentence]:
    """Every sentence of prose, in order: no code, logs or block quotations."""
    return [each for start, line in _prose_lines(content) for each in _split(start, line)]


def own_sentences(content: str) -> list[Sentence]:
    """The sentences before any letter, transcript or document that the turn hands over."""
    lines = list(_prose_lines(content))
    labelled = [start for start, line in lines if _is_dialogue(line)]
    own: list[tuple[int, str]] = []
    for start, line in lines:
        if opens(_LETTER, line.lstrip()[:_EDGE]) or (len(labelled) > 1 and start == labelled[0]):
            break
        if handover := pattern(_HANDOVER).search(masked(line[:_LONGEST_MESSAGE])):
            own.append((start, line[: handover.end()]))
            # A fence marks where the material ends, so the author's words go on after it.
            if not opens(_FENCE, content[start + handover.end() :][:_EDGE]):
                break
        else:
            own.append((start, line))
    if sum(len(line) for _, line in own) > _LONGEST_MESSAGE:
        first = own[0][1]
        introduces = len(first) <= _LONGEST_INTRODUCTION and says(r"[?:]\s*$|\bplease\b", first)
        own = own[:1] if introduces else []
    return [each for start, line in own for each in _split(start, line)]


def _is_dialogue(line: str) -> bool:
    return opens(_LABEL, line) and not opens(rf"(?:\w+ )?{_OWN_LABELS}", line)


def _prose_lines(content: str) -> Iterator[tuple[int, str]]:
    """Each line with its offset. A line that was only wrapped stays joined to the next."""
    unwrapped = pattern(r"(?<=[a-z,])(?<=[^\n]{60})\n(?=(?-i:[a-z]))").sub(" ", content)
    closing: tuple[str, ...] = ()
    for found in pattern(_LINE).finditer(unwrapped):
        line, head = found[0], found[0][:_EDGE]
        if closing:
            closing = () if any(mark in line for mark in closing) else closing
        elif fence := pattern(_FENCE).match(head):
            mark = fence[0].strip()
            closing = (mark,) if line.count(mark) == 1 else ()
        elif tag := pattern(_TAG).match(head):
            closing = () if f"</{tag[1]}>" in line else (f"</{tag[1]}>",)
        elif head.startswith(('"', "“")) and sum(map(line.count, '"“”')) == 1:
            closing = ('"', "”")
        elif not opens(_MACHINE_LINE, head) and not line.rstrip().endswith(("{", "}", ");")):
            bullet = pattern(_BULLET).match(head)
            skipped = bullet.end() if bullet else 0
            yield found.start() + skipped, line[skipped:]


def _split(offset: int, line: str) -> Iterator[Sentence]:
    shape = masked(line.translate(str.maketrans("“”‘’", "\"\"''")))
    ends = [found.end() for found in pattern(_SENTENCE_END).finditer(shape)]
    for start, end in zip([0, *ends], [*ends, len(line)], strict=True):
        written = line[start:end]
        if written.strip() and len(written) <= LONGEST_SENTENCE:
            text = " ".join(fold(written.replace("—", " - ")).replace("**", "").split())
            padding = len(written) - len(written.lstrip())
            yield Sentence(offset + start + padding, offset + start + len(written.rstrip()), text)
