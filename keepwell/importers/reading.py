"""From a path to its records."""

import zipfile
import zlib
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath

from keepwell.domain import InvalidInput
from keepwell.importers import limits
from keepwell.importers.context import Batch, ReaderContext
from keepwell.importers.dates import Dates
from keepwell.importers.detection import FORMATS, detect
from keepwell.importers.files import File, Folder, on_disk, open_zip
from keepwell.importers.formats.claude_memory import in_their_project
from keepwell.importers.records import Detected, Origin, ReadOptions, Record, Skipped, Unreadable
from keepwell.importers.text import as_text
from keepwell.text import fields

Progress = Callable[[int, int], None]
FORMAT_NAMES = tuple(FORMATS)

# zipfile raises the last two for features it lacks and for names that aren't what they claim.
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError)
_FAULTS = (Unreadable, OSError, *_DAMAGE)


def read(path: Path, options: ReadOptions, progress: Progress | None = None) -> Iterator[Record]:
    """The records of a file, gzip, zip or folder: lazily, and always in the same order.

    Iterating raises InvalidInput for an ambiguous date, or if `path` itself can't be read. A
    large file that is damaged part-way gives its earlier records first. An unreadable file
    inside a folder or zip is a Skipped. `progress` hears bytes done and bytes in all.
    """
    _check(options)
    try:
        if path.is_dir():
            folder = Folder(path)
            files = folder.files()
            if not files:
                raise Unreadable("the folder holds no files")
        else:
            # A link that the person names is followed. Others are not.
            folder = Folder(path.parent)
            files = [on_disk(path.resolve(strict=True), PurePosixPath(path.name))]
        walk = _Walk(options, progress, sum(file.packed for file in files))
        yield from walk.batch(Batch(folder), files, "", chosen=not path.is_dir())
        walk.advance(walk.total)
    except _FAULTS as error:
        skipped = _skipped(str(path), error)
        raise InvalidInput(f"Can't import {skipped.origin}: {skipped.reason}") from None


def _check(options: ReadOptions) -> None:
    if options.format is not None and options.format not in FORMATS:
        raise InvalidInput(
            f'--format "{options.format}" is unknown; use one of {", ".join(FORMAT_NAMES)}'
        )
    if options.document and options.format not in (None, "document"):
        raise InvalidInput("--document and --format can't be used together; pass one of them")
    if options.encoding is not None:
        try:
            "a".encode(options.encoding)
        except (LookupError, ValueError):
            raise InvalidInput(
                f'--encoding "{options.encoding}" is unknown; use a name such as utf-8 or cp1251'
            ) from None


def _skipped(name: str, error: Exception) -> Skipped:
    if isinstance(error, Unreadable):
        return Skipped(Origin(name, error.line), error.reason)
    if isinstance(error, OSError) and error.strerror:
        return Skipped(Origin(name), f"it can't be read: {error.strerror}")
    return Skipped(Origin(name), "the archive is damaged or cut short; download it again")


class _Walk:
    def __init__(self, options: ReadOptions, progress: Progress | None, total: int) -> None:
        self.total = total
        self._options = options
        self._progress = progress
        self._done = -1
        self.advance(0)

    def advance(self, done: int) -> None:
        # Some files are read twice, and a progress bar shouldn't go back.
        if (done := min(done, self.total)) > self._done:
            self._done = done
            if self._progress:
                self._progress(done, self.total)

    def batch(self, batch: Batch, files: list[File], prefix: str, chosen: bool) -> Iterator[Record]:
        """`prefix` names the zip that the files are in, if any."""
        known = {file.path for file in files}
        waiting = deque((file, 0) for file in files)
        while waiting:
            file, hops = waiting.popleft()
            name = prefix + fields.text(str(file.path))
            start = self._done
            references: list[File] = []
            try:
                if hops > limits.MAX_REFERENCE_HOPS:
                    raise Unreadable(f"it is more than {hops - 1} references away; import it too")
                if not prefix and not hops and file.is_zip():
                    with open_zip(file) as archive:
                        members = archive.files()
                        if not members:
                            raise Unreadable("the zip holds no files")
                        yield from self.batch(Batch(archive), members, f"{name}/", chosen=False)
                else:
                    yield from self._file(batch, file, name, chosen and not hops, references)
            except _FAULTS as error:
                if chosen and not hops:
                    raise
                yield _skipped(name, error)
            self.advance(start + file.packed)
            for reference in references:
                if reference.path not in known:
                    known.add(reference.path)
                    waiting.append((reference, hops + 1))
        for _, records in batch.newest.values():
            yield from records

    def _file(
        self, batch: Batch, file: File, name: str, chosen: bool, references: list[File]
    ) -> Iterator[Record]:
        options = self._options
        text = as_text(file, options.encoding)
        found = detect(text, options, chosen)
        context = partial(ReaderContext, name, json_lines=found.json_lines, keys=found.keys)
        order = options.date_order
        if found.format.typed_dates and order is None:
            # A rehearsal, since the last date in a file may settle how to read the first.
            dates = Dates(options.zone, None)
            deque(found.format.read(context(found.text, dates, Batch(batch.tree))), maxlen=0)
            order = dates.settled_order()
        start = self._done
        watched = replace(
            found.text, report=lambda share: self.advance(start + int(share * file.packed))
        )
        yield Detected(Origin(name), found.format.name, file.size, text.encoding)
        reading = context(watched, Dates(options.zone, order), batch, references=references)
        yield from in_their_project(reading, found.format.read(reading))
        batch.imported.add(file.path)
