"""A Codex rollout."""

from collections.abc import Iterator
from typing import Any

from keepwell.importers.context import ReaderContext
from keepwell.importers.records import Record
from keepwell.importers.transcripts import read_transcript


def is_entry(data: dict[str, Any]) -> bool:
    return data.get("type") in ("session_meta", "event_msg", "response_item") and "payload" in data


def read(context: ReaderContext) -> Iterator[Record]:
    return read_transcript(context, "codex", context.entries())
