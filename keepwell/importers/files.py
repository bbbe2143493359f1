"""Files on disk or in a zip, read in place."""

import gzip
import io
import os
import shutil
import stat
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, TYPE_CHECKING, Protocol

from keepwell.importers import limits
from keepwell.importers.records import Unreadable

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

ZIP_MARKS = (b"PK\x03\x04", b"PK\x05\x06")
GZIP_MARK = b"\x1f\x8b"

_CLUTTER = frozenset(
    {".git", ".hg", ".svn", ".venv", "venv", "node_modules", "__pycache__", "__MACOSX"}
    | {".obsidian", ".trash", ".DS_Store", "Thumbs.db"}
    | {"tool-results", "tool-outputs"}  # long output that coding agents save beside a transcript
    | {".system", ".tmp"}  # Codex's own skills, and its copy of the plugin catalogue
)
_TOP = PurePosixPath()
_LINK = "it is a symbolic link, and those aren't followed"
_BOMB = (
    f"it unpacks to more than {limits.MAX_RATIO} times its size; "
    "if you trust it, unpack it yourself and import the result"
)
_TOO_LARGE = f"it is larger than the limit of {limits.MAX_FILE_BYTES:,} bytes; split it"
_TOO_MANY = f"it holds more than the limit of {limits.MAX_FILES:,} files; import part of it"


@dataclass(frozen=True, slots=True)
class File:
    path: PurePosixPath
    """Within its tree."""
    size: int
    packed: int
    """The bytes it takes on disk, against which unpacking and progress are measured."""
    opener: Callable[[], IO[bytes]]
    refusal: str | None = None
    location: Path | None = None
    """None inside a zip."""

    @contextmanager
    def open(self, report: Callable[[float], None] | None = None) -> Iterator[IO[bytes]]:
        """Its bytes, out of their gzip wrapping if any. `report` hears the share read."""
        if self.refusal:
            raise Unreadable(self.refusal)
        if self.size > limits.MAX_FILE_BYTES:
            raise Unreadable(_TOO_LARGE)

        def advance(done: int) -> None:
            if report:
                report(min(1.0, done / max(1, self.size)))

        with ExitStack() as stack:
            stream = io.BufferedReader(_Counted(stack.enter_context(self.opener()), advance))
            if stream.peek(2).startswith(GZIP_MARK):
                unpacked = stack.enter_context(gzip.GzipFile(fileobj=stream))
                stream = io.BufferedReader(_Counted(unpacked, self._check_unpacked))
            yield stream

    def starts_with(self, *marks: bytes) -> bool:
        if self.refusal:
            return False
        with self.opener() as stream:
            return stream.read(max(map(len, marks))).startswith(marks)

    def copy_to(self, target: IO[bytes]) -> None:
        with self.open() as stream:
            shutil.copyfileobj(stream, target)
        target.flush()

    def _check_unpacked(self, done: int) -> None:
        if done > limits.most_unpacked(self.packed):
            raise Unreadable(_BOMB)
        if done > limits.MAX_FILE_BYTES:
            raise Unreadable(_TOO_LARGE)


class _Counted(io.RawIOBase):
    def __init__(self, stream: IO[bytes] | gzip.GzipFile, hear: Callable[[int], None]) -> None:
        self._stream = stream
        self._hear = hear
        self._done = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "WriteableBuffer") -> int:
        view = memoryview(buffer)
        data = self._stream.read(len(view))
        view[: len(data)] = data
        self._done += len(data)
        self._hear(self._done)
        return len(data)


class Tree(Protocol):
    """A folder or a zip. Nothing outside it can be reached through it."""

    def files(self, under: PurePosixPath = _TOP) -> list[File]:
        """The file at that path, or those in the folder there."""

    def find(self, path: PurePosixPath) -> File | None: ...


def _order(file: File) -> tuple[tuple[str, ...], bool, str]:
    # An index comes after the files it lists, so that it is known which of them were read.
    return file.path.parent.parts, file.path.name.lower() == "memory.md", file.path.name


def on_disk(location: Path, path: PurePosixPath) -> File:
    opener = partial(_open_binary, location)
    try:
        status = location.lstat()
    except OSError as error:
        return File(path, 0, 0, opener, f"it can't be read: {error.strerror}")
    if stat.S_ISREG(status.st_mode):
        return File(path, status.st_size, status.st_size, opener, location=location)
    # Opening a pipe or a device could wait for ever.
    refusal = _LINK if stat.S_ISLNK(status.st_mode) else "it isn't an ordinary file"
    return File(path, 0, 0, opener, refusal)


def _open_binary(location: Path) -> IO[bytes]:
    return location.open("rb")


class Folder:
    def __init__(self, root: Path) -> None:
        self._root = root.resolve()

    def files(self, under: PurePosixPath = _TOP) -> list[File]:
        found: list[File] = []
        waiting = [self._root / under] if self.find(under) else []
        while waiting:
            location = waiting.pop()
            if self._is_linked(location):
                found.append(self._refused(location, _LINK))
            elif not os.path.isdir(location):  # noqa: PTH112 (Path.is_dir raises when denied)
                found.append(on_disk(location, self._within(location)))
            else:
                try:
                    waiting += (one for one in location.iterdir() if one.name not in _CLUTTER)
                except OSError as error:
                    found.append(self._refused(location, f"it can't be read: {error.strerror}"))
            if len(found) + len(waiting) > limits.MAX_FILES:
                raise Unreadable(_TOO_MANY)
        return sorted(found, key=_order)

    def find(self, path: PurePosixPath) -> File | None:
        location = self._root / path
        if not os.path.lexists(location):
            return None
        if self._is_linked(location) or not location.is_relative_to(self._root):
            return File(path, 0, 0, io.BytesIO, _LINK)
        return on_disk(location, path)

    @staticmethod
    def _is_linked(location: Path) -> bool:
        # Unlike is_symlink, this also sees Windows junctions and links further up the path.
        return Path(os.path.realpath(location)) != location

    def _within(self, location: Path) -> PurePosixPath:
        return PurePosixPath(location.relative_to(self._root).as_posix())

    def _refused(self, location: Path, reason: str) -> File:
        return File(self._within(location), 0, 0, io.BytesIO, reason)


class Zip:
    def __init__(self, archive: zipfile.ZipFile, size: int, outer: "Zip | None") -> None:
        members = archive.infolist()
        self.outer = outer
        self._files_left, self._bytes_left = limits.MAX_FILES, limits.most_unpacked(size)
        # Members can share their compressed bytes, so each may look harmless by itself.
        (outer or self)._admit(len(members), sum(member.file_size for member in members))
        if "[Content_Types].xml" in archive.NameToInfo or "mimetype" in archive.NameToInfo:
            raise Unreadable("it is an office document; save it as CSV or plain text")
        self._files: dict[PurePosixPath, File] = {}
        self._hidden: list[File] = []
        for member in members:
            path = PurePosixPath(member.filename.replace("\\", "/"))
            if path.name and not member.is_dir() and _CLUTTER.isdisjoint(path.parts):
                opener = partial(archive.open, member)
                refusal = _member_refusal(member)
                if hidden := self._files.get(path):
                    self._hidden.append(replace(hidden, refusal="a later file has the same name"))
                self._files[path] = File(
                    path, member.file_size, member.compress_size, opener, refusal
                )

    def _admit(self, files: int, size: int) -> None:
        """The zips inside a zip share its limits."""
        if files > self._files_left:
            raise Unreadable(_TOO_MANY)
        if size > self._bytes_left:
            raise Unreadable(_BOMB)
        self._files_left -= files
        self._bytes_left -= size

    def files(self, under: PurePosixPath = _TOP) -> list[File]:
        depth = len(under.parts)
        files = (*self._hidden, *self._files.values())
        found = (file for file in files if file.path.parts[:depth] == under.parts)
        return sorted(found, key=_order)

    def find(self, path: PurePosixPath) -> File | None:
        return self._files.get(path)


def _member_refusal(member: zipfile.ZipInfo) -> str | None:
    if stat.S_ISLNK(member.external_attr >> 16):
        return _LINK
    if member.flag_bits & 1:
        return "it is encrypted; unpack it yourself and import the result"
    # zipfile puts no bound on what one read of bzip2 or LZMA unpacks to.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return "its compression method isn't supported; unpack it yourself and import the result"
    if member.file_size > limits.most_unpacked(member.compress_size):
        return _BOMB
    return None


class _BoundedIndex(io.BufferedReader):
    """zipfile loads the whole index in one read, before its members can be counted."""

    def read(self, size: int | None = -1, /) -> bytes:
        if size is not None and size > limits.MAX_ZIP_INDEX_BYTES:
            raise Unreadable(_TOO_MANY)
        return super().read(size)


@contextmanager
def open_zip(file: File, outer: Zip | None) -> Iterator[Zip]:
    # Seeking back in a compressed member unpacks it from its start, so an inner zip is copied.
    # The copy is private and has no name, so nothing is left of it even after a crash.
    with tempfile.TemporaryFile() if outer else file.opener() as stream:
        if outer:
            file.copy_to(stream)
        raw = io.FileIO(stream.fileno(), closefd=False)
        with zipfile.ZipFile(_BoundedIndex(raw)) as archive:
            yield Zip(archive, file.size, outer)
