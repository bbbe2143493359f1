"""From a path to its records."""

import re
import zipfile
import zlib
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path, PurePosixPath

from keepwell.domain import InvalidInput
from keepwell.importers import database, limits
from keepwell.importers.context import Batch, ReaderContext
from keepwell.importers.dates import Dates
from keepwell.importers.detection import FORMATS, Detection, detect, detect_database
from keepwell.importers.files import ZIP_MARKS, File, Folder, Zip, on_disk, open_zip
from keepwell.importers.formats.claude_memory import in_their_project
from keepwell.importers.records import (
    Detected,
    LeftOut,
    Origin,
    ReadOptions,
    Record,
    Remark,
    Skipped,
    Unreadable,
)
from keepwell.importers.text import DecodedText, as_text
from keepwell.text import fields

Progress = Callable[[int, int], None]
FORMAT_NAMES = tuple(FORMATS)

# zipfile raises the last two for features it lacks and for names that aren't what they claim.
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError)
_FAULTS = (Unreadable, OSError, *_DAMAGE)
# In the export of OpenAI's privacy portal. They would pass for the person's own notes.
_UPLOADS = re.compile(r"Files_.*-files-\d+\.zip")


def read(path: Path, options: ReadOptions, progress: Progress | None = None) -> Iterator[Record]:
    """The records of a file, gzip, zip or folder: lazily, and always in the same order.

    Iterating raises NeedsChoice, or InvalidInput if `path` itself can't be read. A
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
        batch = Batch(folder)
        yield from walk.batch(batch, files, "", chosen=not path.is_dir())
        yield from chain(*batch.deferred, *(records for _, records in batch.newest.values()))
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
        return Skipped(Origin(name, error.line), error.reason, damaged=True)
    if isinstance(error, OSError) and error.strerror:
        return Skipped(Origin(name), f"it can't be read: {error.strerror}", damaged=True)
    return Skipped(
        Origin(name), "the archive is damaged or cut short; download it again", damaged=True
    )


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
        cited: set[PurePosixPath] = set()
        waiting = deque((file, 0) for file in files)
        while waiting:
            file, hops = waiting.popleft()
            name = prefix + fields.text(str(file.path))
            start = self._done
            references: list[File] = []
            referred = file.path in cited
            try:
                if hops > limits.MAX_REFERENCE_HOPS:
                    raise Unreadable(f"it is more than {hops - 1} references away; import it too")
                yield from self._opened(
                    batch, file, name, chosen and not hops, references, referred
                )
            except _FAULTS as error:
                if chosen and not hops:
                    raise
                yield _skipped(name, error)
            self.advance(start + file.packed)
            cited.update(reference.path for reference in references)
            for reference in references:
                if reference.path not in known:
                    known.add(reference.path)
                    waiting.append((reference, hops + 1))
                    self.total += 0 if prefix else reference.packed

    def _opened(
        self,
        batch: Batch,
        file: File,
        name: str,
        chosen: bool,
        references: list[File],
        referred: bool,
    ) -> Iterator[Record]:
        options = self._options
        outer = batch.tree if isinstance(batch.tree, Zip) else None
        if file.starts_with(*ZIP_MARKS) and not (outer and outer.outer):
            if not chosen and _UPLOADS.fullmatch(file.path.name):
                raise Unreadable("it holds files that you uploaded; import those with --document")
            self._require_own(file, chosen)
            with open_zip(file, outer) as archive:
                if not (members := archive.files()):
                    raise Unreadable("the zip holds no files")
                inner = replace(batch, tree=archive, imported=set(), working_folders={})
                yield from self.batch(inner, members, f"{name}/", chosen=False)
        elif file.starts_with(database.MARK):
            with database.open_database(file, batch.tree) as tables:
                format = detect_database(tables.tables, options)
                self._require_own(file, chosen)
                found = Detection(format, DecodedText(file, "utf-8"))
                yield from self._records(batch, found, name, references, tables)
        elif chosen or not _is_companion(batch, file):
            found = detect(as_text(file, options.encoding), options, chosen)
            if referred and found.format.name in ("rules", "pasted"):
                found = replace(found, format=FORMATS["rules"], rules=True)
            if not found.format.edited:
                self._require_own(file, chosen)
            yield from self._records(batch, found, name, references)

    def _require_own(self, export: File, chosen: bool) -> None:
        """An export has the person's own voice, and so reaches their user scope and blocks."""
        if not chosen and export.location and self._options.is_committed(export.location):
            raise Unreadable("it is an export that a repository holds; if it is yours, name it")

    def _records(
        self,
        batch: Batch,
        found: Detection,
        name: str,
        references: list[File],
        tables: database.Database | None = None,
    ) -> Iterator[Record]:
        options, file, origin = self._options, found.text.file, Origin(name)
        context = partial(
            ReaderContext,
            name,
            json_lines=found.json_lines,
            keys=found.keys,
            database=tables,
            from_user=options.from_user,
        )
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
        encoding = None if tables else found.text.encoding
        yield Detected(
            origin,
            found.format.name,
            file.size,
            encoding,
            file.location,
            found.format.edited,
            found.rules,
        )
        if encoding and not (options.encoding or encoding.startswith("utf")):
            guess = f"it seems to be in {encoding}; if its accents come out wrong, pass --encoding"
            yield Remark(origin, guess)
        reading = context(watched, Dates(options.zone, order), batch, references=references)
        yield from in_their_project(reading, found.format.read(reading))
        lists = {key: value for key, value in found.keys.items() if value is ...}
        reading.leave_fields(lists, reading.keys_read)
        if left_out := +reading.left_out:
            yield LeftOut(origin, left_out)
        batch.imported.add(file.path)


def _is_companion(batch: Batch, file: File) -> bool:
    """Whether it is part of a database that has been read."""
    name = file.path.name
    return name.endswith(database.COMPANIONS) and file.path.parent / name[:-4] in batch.imported
