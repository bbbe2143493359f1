"""A Gemini CLI chat: JSON lines, or the one object that earlier versions wrote."""

from collections.abc import Iterator, Set
from itertools import chain
from typing import Any

from keepwell.importers.context import ReaderContext
from keepwell.importers.json_stream import JsonEntry
from keepwell.importers.records import Record
from keepwell.importers.transcripts import read_transcript

_LONGEST_PATH = 4096


def is_entry(data: dict[str, Any]) -> bool:
    return {"sessionId", "projectHash"} <= data.keys()


def is_wrapper(keys: Set[str]) -> bool:
    return {"sessionId", "projectHash", "messages"} <= keys


def read(context: ReaderContext) -> Iterator[Record]:
    header = [JsonEntry(context.origin(), dict(context.keys))] if context.keys else []
    context.keys_read.update(context.keys)
    rows = chain(header, context.entries("messages"))
    return read_transcript(context, "gemini", rows, _project_root(context))


def _project_root(context: ReaderContext) -> str:
    """It is named in a file beside the folder of chats."""
    path = context.resolve("../.project_root")
    if not (file := path and context.batch.tree.find(path)) or file.refusal:
        return ""
    with file.open() as stream:
        return stream.read(_LONGEST_PATH).decode(errors="replace").strip()
