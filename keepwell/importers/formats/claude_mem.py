"""claude-mem's database. Its columns vary by version, so any of them may be missing."""

import json
from collections.abc import Iterator, Set
from typing import Any

from keepwell.domain import Kind
from keepwell.importers.context import ReaderContext
from keepwell.importers.records import Origin, Record
from keepwell.text import fields

TAG = "claude-mem"

# Its other types, such as bugfix and refactor, tell of work that was done.
_LASTING = ("decision", "discovery")
_SUMMARY = ("request", "investigated", "learned", "completed", "next_steps", "notes")
_FILE_LISTS = ("files_read", "files_modified", "files_edited")

Row = dict[str, Any]


def is_database(tables: Set[str]) -> bool:
    return "observations" in tables and not tables.isdisjoint({"session_summaries", "sdk_sessions"})


def read(context: ReaderContext) -> Iterator[Record]:
    assert context.database
    for table, describe in (("observations", _observation), ("session_summaries", _summary)):
        for number, row in enumerate(context.database.rows(table), 1):
            lines, kind, tags = describe(row)
            context.leave_out("lists of files", sum(bool(_list(row, key)) for key in _FILE_LISTS))
            project = fields.name(row.get("merged_into_project")) or fields.name(row.get("project"))
            yield from context.memory(
                Origin(context.name, entry=f"{table} row {number}"),
                "\n".join(dict.fromkeys(filter(None, lines))),
                at=row.get("created_at") or row.get("created_at_epoch"),
                kind=kind,
                tags=fields.tags([TAG, *tags]),
                # A worktree's is named as in shop/branch.
                project=project.strip("/").partition("/")[0],
                source="assistant",
                ordered=False,
                local=True,
            )
    context.leave_out("prompts", context.database.count("user_prompts"))


def _observation(row: Row) -> tuple[list[str], Kind, list[str]]:
    lines = [fields.text(row.get(key)) for key in ("title", "subtitle", "narrative", "text")]
    lines += (f"- {fact}" for fact in _list(row, "facts"))
    type = fields.keyword(row.get("type"))
    return lines, "fact" if type in _LASTING else "episode", [type, *_list(row, "concepts")]


def _summary(row: Row) -> tuple[list[str], Kind, list[str]]:
    parts = {fields.predicate(key).capitalize(): fields.text(row.get(key)) for key in _SUMMARY}
    return [f"{name}: {words}" for name, words in parts.items() if words], "episode", ["summary"]


def _list(row: Row, key: str) -> list[str]:
    """A column that holds a JSON list. Whatever else it holds is one item."""
    value = fields.text(row.get(key))
    try:
        items = fields.items(json.loads(value))
    except (ValueError, RecursionError):
        items = [value]
    texts = (item if isinstance(item, str) else json.dumps(item) for item in items if item)
    return list(filter(None, map(fields.text, texts)))
