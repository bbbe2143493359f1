"""The one place where bytes become text."""

import codecs
import io
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO

from charset_normalizer import from_bytes

from keepwell.importers import limits
from keepwell.importers.files import GZIP_MARK, ZIP_MARKS, File
from keepwell.importers.records import Unreadable
from keepwell.text.private import emptied

_BLOCK = 1 << 20
_HEAD = 64_000
_HIGH_BYTES = bytes(range(0x80, 0x100))
_FIRST_SURROGATE_BYTE = 0xD8
_WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_WIDE_ENCODINGS = ["utf_16", "utf_32", "utf_16_le", "utf_16_be"]
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_NOT_TEXT = "it isn't text in UTF-8, UTF-16 or Windows-1252; if it is text, pass --encoding"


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
        """All of it, without the spaces that editors leave at the ends of lines."""
        with self.open() as stream:
            text = stream.read(limits.MAX_PROSE + 1)
        if len(text) > limits.MAX_PROSE or text.count("\n") > limits.MAX_PROSE_LINES:
            raise Unreadable(
                f"it is longer than the limit for text and Markdown, {limits.MAX_PROSE:,} "
                f"characters or {limits.MAX_PROSE_LINES:,} lines; split it"
            )
        lines = text.removeprefix("\ufeff").replace("\xa0", " ").replace("\0", "").split("\n")
        return public("\n".join(line.rstrip() for line in lines))


def as_text(file: File, encoding: str | None) -> DecodedText:
    with file.open() as stream:
        block = stream.read(_BLOCK)
        _refuse_containers(block)
        if encoding is None:
            # Plain ASCII says nothing, and the first accent may be far into the file.
            while block.isascii() and b"\0" not in block and (following := stream.read(_BLOCK)):
                block = following
            encoding = _encoding_of(block)
    return DecodedText(file, codecs.lookup(encoding).name)


def _refuse_containers(start: bytes) -> None:
    if start.startswith((*ZIP_MARKS, GZIP_MARK)):
        raise Unreadable("it is an archive inside an archive; unpack the outer one first")
    if start[257:263] in (b"ustar\0", b"ustar "):
        raise Unreadable("it is a tar archive; unpack it and import the folder")
    if start.startswith(b"%PDF-"):
        raise Unreadable("it is a PDF; save it as plain text or Markdown")


def _encoding_of(sample: bytes) -> str:
    wide = sample.startswith(_WIDE_MARKS) or sample.count(0) > len(sample) // 10
    if len(sample) == _BLOCK:
        sample = _whole_characters(sample, wide)
    # Left to choose among all code pages, the library misreads short Western text.
    if wide:
        candidates = _WIDE_ENCODINGS
    else:
        # UTF-8 with one bad byte would otherwise pass for Windows-1252, every accent garbled.
        candidates = ["utf_8", "cp1252"] if sample.decode(errors="ignore").isascii() else ["utf_8"]
    best = from_bytes(
        sample, cp_isolation=candidates, preemptive_behaviour=False, threshold=1
    ).best()
    if best is None:
        raise Unreadable(_NOT_TEXT)
    return best.encoding


def _whole_characters(block: bytes, wide: bool) -> bytes:
    """A block may end in the middle of a character."""
    if not wide:
        return block.rstrip(_HIGH_BYTES)
    end = len(block)
    while end > 4 and max(block[end - 2 : end]) >= _FIRST_SURROGATE_BYTE:
        end -= 4
    return block[:end]


def public(prose: str) -> str:
    """Cutting prose in pieces would part a private passage from its tags, so it goes first."""
    prose, unclosed = emptied(prose)
    if unclosed:
        raise Unreadable("a <private> tag is never closed; add </private>", unclosed)
    return prose
