"""The one place where bytes become text."""

import codecs
import io
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import IO

import chardet

from keepwell.importers import limits
from keepwell.importers.files import GZIP_MARK, ZIP_MARKS, File
from keepwell.importers.records import Unreadable
from keepwell.text.private import emptied

_BLOCK = 1 << 20
_HEAD = 64_000
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_NOT_TEXT = "it isn't text; if it is, name its encoding with --encoding"


@dataclass(frozen=True, slots=True)
class DecodedText:
    """A file as text with plain line ends. It can be read any number of times."""

    file: File
    encoding: str
    report: Callable[[float], None] | None = None

    @contextmanager
    def open(self) -> Iterator[IO[str]]:
        encoding = "utf-8-sig" if self.encoding == "utf-8" else self.encoding
        with self.file.open(self.report) as stream:
            try:
                yield io.TextIOWrapper(stream, encoding)
            except UnicodeError:
                raise Unreadable(
                    f"part of it isn't valid {self.encoding}; "
                    "save it as UTF-8, or name its encoding with --encoding"
                ) from None

    def head(self) -> str:
        with self.open() as stream:
            head = stream.read(_HEAD)
        if len(_CONTROL.findall(head)) > 2 + len(head) // 50:
            raise Unreadable(_NOT_TEXT)
        return head

    def lines(self) -> Iterator[tuple[int, str | None]]:
        """Numbered lines, with None for one that is past the limit."""
        with self.open() as stream:
            number = 0
            while line := stream.readline(limits.MAX_LINE + 1):
                number += 1
                if len(line) <= limits.MAX_LINE or line.endswith("\n"):
                    # Files joined end to end keep a byte-order mark at each seam.
                    yield number, line.removeprefix("\ufeff")
                    continue
                yield number, None
                while line and not line.endswith("\n"):
                    line = stream.readline(_BLOCK)

    def prose(self) -> str:
        with self.open() as stream:
            text = stream.read(limits.MAX_PROSE + 1)
        if len(text) > limits.MAX_PROSE or text.count("\n") > limits.MAX_PROSE_LINES:
            raise Unreadable(
                f"it is longer than the limit for text and Markdown, {limits.MAX_PROSE:,} "
                f"characters or {limits.MAX_PROSE_LINES:,} lines; split it"
            )
        return tidied(text)


def as_text(file: File, encoding: str | None) -> DecodedText:
    with file.open() as stream:
        start = stream.read(_BLOCK)
        _refuse_containers(start)
        if encoding is None:
            sample = _telling(chain([start], iter(partial(stream.read, _BLOCK), b"")))
            era = chardet.EncodingEra.MODERN_WEB  # not those of DOS or mainframes
            encoding = chardet.detect(sample, encoding_era=era, max_bytes=_BLOCK)["encoding"]
    if encoding is None:
        raise Unreadable(_NOT_TEXT)
    return DecodedText(file, codecs.lookup(encoding).name.removesuffix("-sig"))


def _telling(blocks: Iterator[bytes]) -> bytes:
    """Lines of plain ASCII say nothing of the encoding, and outweigh the few that do."""
    for block in blocks:
        if b"\0" in block:  # UTF-16, whose lines don't end at a byte
            return block
        if not block.isascii():
            return b"\n".join(line for line in block.splitlines() if not line.isascii())
    return b""


def _refuse_containers(start: bytes) -> None:
    if start.startswith((*ZIP_MARKS, GZIP_MARK)):
        raise Unreadable("it lies too deep in archives; unpack the outer one first")
    if start[257:263] in (b"ustar\0", b"ustar "):
        raise Unreadable("it is a tar archive; unpack it and import the folder")
    if start.startswith(b"%PDF-"):
        raise Unreadable("it is a PDF; save it as plain text or Markdown")


def tidied(prose: str) -> str:
    """Without the spaces that editors leave at the ends of lines, or private passages."""
    lines = prose.removeprefix("\ufeff").replace("\xa0", " ").replace("\0", "").split("\n")
    return public("\n".join(line.rstrip() for line in lines))


def public(prose: str) -> str:
    """Cutting prose in pieces would part a private passage from its tags, so it goes first."""
    prose, unclosed = emptied(prose)
    if unclosed:
        raise Unreadable("a <private> tag is never closed; add </private>", unclosed)
    return prose
