"""Saving a file and reading it back, for the tests in this folder."""

import io
import zipfile
from collections import Counter
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from keepwell.importers.reading import read
from keepwell.importers.records import (
    Detected,
    ImportedBlock,
    ImportedMemory,
    ImportedTurn,
    LeftOut,
    ReadOptions,
    Remark,
    Skipped,
)


class Result:
    def __init__(self, records):
        self.records = list(records)
        self.memories = self._of(ImportedMemory)
        self.turns_and_notes = self._of(ImportedTurn)
        self.turns = [turn for turn in self.turns_and_notes if turn.role != "system"]
        self.blocks = self._of(ImportedBlock)
        self.skipped = self._of(Skipped)
        self.contents = [memory.content for memory in self.memories]
        self.said = [(turn.role, turn.content) for turn in self.turns]
        self.formats = [found.format for found in self._of(Detected)]
        self.remarks = " ".join(remark.message for remark in self._of(Remark))
        self.left_out = sum((Counter(one.counts) for one in self._of(LeftOut)), Counter())
        self.reasons = {skipped.origin.file: skipped.reason for skipped in self.skipped}

    def _of(self, record_type):
        return [record for record in self.records if isinstance(record, record_type)]


def options(zone="UTC", **rest):
    return ReadOptions(ZoneInfo(zone), **rest)


def read_all(path, **settings):
    return Result(read(path, options(**settings)))


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def zipped(members, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def utc(*parts):
    return datetime(*parts, tzinfo=UTC)
