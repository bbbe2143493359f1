"""Markdown cut into pieces that each make sense alone."""

import re
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from keepwell.domain import MAX_NAME

BARE_HEADINGS = "headings with nothing under them"

# Pieces keep their source text, so inline markup needn't be parsed.
_PARSER = MarkdownIt("commonmark").disable("inline")
_LISTS = ("bullet_list", "ordered_list")
_MARKER = re.compile(r"\s*(?:[-*+]|\d+[.)])(?:\s+|$)")
_BOLD_HEADING = re.compile(r"(\*\*|__)([^*_\n]{1,80}?):?\1:?(?:\n|\Z)")
_ITALIC_HEADING = re.compile(r"([*_])([^*_\n]{1,60})\1(?:\n|\Z)")
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_WORD = re.compile(r"\w")
_SENTENCE_WORDS = 4


@dataclass(slots=True)
class Piece:
    """A bullet with its sub-bullets, or a paragraph, and the code that follows it."""

    line: int
    headings: tuple[str, ...]
    lead_in: str
    """The line that introduces its list, such as "Never do these:"."""
    words: str
    bullet: bool = False
    code: list[str] = field(default_factory=list)
    end: int = 0
    """The number of its last line."""

    @property
    def body(self) -> str:
        return "\n".join(filter(None, [self.words, *self.code]))

    def trail(self, title: str = "") -> str:
        return " > ".join(dict.fromkeys(filter(None, [title, *self.headings, self.lead_in])))

    def in_context(self, title: str = "") -> str:
        trail = self.trail(title)
        if not trail:
            return self.body
        return f"{trail}: {self.body}" if self.words else f"{trail}:\n{self.body}"


def blocks(text: str) -> list[SyntaxTreeNode]:
    return SyntaxTreeNode(_PARSER.parse(text)).children


def span(node: SyntaxTreeNode) -> tuple[int, int]:
    return node.map or (0, 0)


def heading(node: SyntaxTreeNode) -> tuple[int, str] | None:
    if node.type != "heading":
        return None
    title = node.children[0].content
    # A rule of dashes straight under a paragraph makes all of it a heading.
    if "\n" in title or len(title) > MAX_NAME:
        return None
    return int(node.tag[1]), title.strip("*: ")


def pieces(
    text: str, leave_out: Callable[[str], None], apart: re.Pattern[str] | None = None
) -> list[Piece]:
    """Sub-bullets stay with their parent, unless one of them matches `apart`."""
    cutter = _Cutter(text.split("\n"), apart)
    for node in blocks(text):
        cutter.add(node)
    cutter.close_heading(0)
    for what in cutter.left_out:
        leave_out(what)
    return cutter.pieces


class _Cutter:
    def __init__(self, lines: list[str], apart: re.Pattern[str] | None) -> None:
        self.pieces: list[Piece] = []
        self.left_out: list[str] = []
        self._lines = lines
        self._apart = apart
        self._headings: list[tuple[int, str]] = []
        self._heading_line = 0
        self._last: Piece | None = None

    def add(self, node: SyntaxTreeNode) -> None:
        line = span(node)[0] + 1
        if found := heading(node):
            self._open_heading(line, *found)
        elif node.type in _LISTS:
            lead_in = self._take_lead_in()
            for item in node.children:
                self._add_item(item, lead_in)
        elif node.type in ("fence", "code_block"):
            last = self._last or self._emit(line, "")
            last.code.append(self._source(node))
            self._reach(node)
        elif node.type in ("paragraph", "heading"):
            self._add_paragraph(line, node.children[0].content)
            self._reach(node)
        elif _WORD.search(words := _COMMENT.sub("", self._source(node)).strip()):
            self._emit(line, words)
            self._reach(node)
        if node.type == "html_block":
            self.left_out += ["comments" for _ in _COMMENT.finditer(node.content)]

    def close_heading(self, next_level: int) -> None:
        """People write whole rules as headings. One with nothing under it is kept as a piece."""
        if self._last is None and self._headings and self._headings[-1][0] >= next_level:
            title = self._headings.pop()[1]
            if len(title.split()) >= _SENTENCE_WORDS:
                self._emit(self._heading_line, title)
            else:
                self.left_out.append(BARE_HEADINGS)

    def _open_heading(self, line: int, level: int, title: str) -> None:
        self.close_heading(level)
        self._headings = [*(outer for outer in self._headings if outer[0] < level), (level, title)]
        self._heading_line = line
        self._last = None

    def _add_paragraph(self, line: int, words: str) -> None:
        for level, pattern in ((7, _BOLD_HEADING), (8, _ITALIC_HEADING)):
            found = pattern.match(words)
            if found and not found[2].endswith((".", "!")):
                self._open_heading(line, level, found[2].strip())
                line, words = line + 1, words[found.end() :]
        if _WORD.search(words):
            self._emit(line, words)

    def _take_lead_in(self) -> str:
        last = self._last
        if last is None or last.bullet or last.code:
            return ""
        rest, _, final = last.words.rpartition("\n")
        if not final.rstrip("*").endswith(":") or len(final) > MAX_NAME:
            return ""
        if not rest:
            self.pieces.pop()
            self._last = None
        return final.strip("*: ")

    def _add_item(self, item: SyntaxTreeNode, lead_in: str) -> None:
        line = span(item)[0] + 1
        if self._apart and any(map(self._apart.match, _paragraphs(item))):
            for child in item.children:
                if child.type == "paragraph":
                    self._emit(span(child)[0] + 1, child.children[0].content, lead_in, True)
                else:
                    self.add(child)
            return
        first, _, rest = self._source(item).partition("\n")
        marker = _MARKER.match(first)
        words = f"{first[marker.end() if marker else 0 :]}\n{textwrap.dedent(rest)}".strip()
        if _WORD.search(words):
            self._emit(line, words, lead_in, True)
            self._reach(item)

    def _reach(self, node: SyntaxTreeNode) -> None:
        start, end = span(node)
        while end > start and not self._lines[end - 1]:
            end -= 1
        if self._last:
            self._last.end = end

    def _emit(self, line: int, words: str, lead_in: str = "", bullet: bool = False) -> Piece:
        titles = tuple(title for _, title in self._headings)
        self._last = Piece(line, titles, lead_in, words, bullet, end=line)
        self.pieces.append(self._last)
        return self._last

    def _source(self, node: SyntaxTreeNode) -> str:
        start, end = span(node)
        return textwrap.dedent("\n".join(self._lines[start:end])).strip("\n")


def _paragraphs(node: SyntaxTreeNode) -> Iterator[str]:
    return (inner.content for inner in node.walk() if inner.type == "inline")


def without_code(text: str) -> str:
    """Only what the author says: fenced and inline code is blanked, line for line."""
    kept = []
    fence = ""
    for line in text.split("\n"):
        mark = re.match(r"\s*(`{3,}(?!.*`)|~{3,})", line)
        kept.append("" if fence or mark else re.sub(r"`[^`]*`", "", line))
        if mark and not fence:
            fence = mark[1]
        elif mark and mark[1].startswith(fence):
            fence = ""
    return "\n".join(kept)
