"""A Claude Code transcript."""

from collections.abc import Iterator
from typing import Any

from keepwell.importers.context import ReaderContext
from keepwell.importers.records import Record
from keepwell.importers.transcripts import read_transcript


def is_entry(data: dict[str, Any]) -> bool:
    if isinstance(data.get("message"), str):  # Gemini CLI's logs.json
        return False
    return "type" in data and ("sessionId" in data or "leafUuid" in data)


def read(context: ReaderContext) -> Iterator[Record]:
    return read_transcript(context, "claude-code", context.entries())
