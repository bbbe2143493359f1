"""Keepwell's own export. Its lines are passed on untouched."""

from collections.abc import Iterator
from typing import Any

from keepwell.importers.context import ReaderContext
from keepwell.importers.json_stream import JsonEntry
from keepwell.importers.records import ExportLine, Record


def is_entry(data: dict[str, Any]) -> bool:
    return "keepwell_export" in data


def read(context: ReaderContext) -> Iterator[Record]:
    for entry in context.entries():
        yield ExportLine(entry.origin, entry.data) if isinstance(entry, JsonEntry) else entry
