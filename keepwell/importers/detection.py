"""Which format a file is in. Content decides; a name only settles what content leaves open."""

import io
import json
import re
from collections.abc import Callable, Iterator, Mapping, Set
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

from keepwell.importers import limits, markdown, shared_section
from keepwell.importers.context import ReaderContext
from keepwell.importers.formats import (
    basic_memory,
    chatgpt,
    claude_ai,
    claude_code,
    claude_mem,
    claude_memory,
    codex,
    document,
    gemini,
    keepwell_export,
    letta,
    mcp_memory,
    mem0,
    memory_service,
    opencode,
    openmemory,
    pasted,
    rules,
    table,
)
from keepwell.importers.front_matter import split_front_matter
from keepwell.importers.json_stream import JsonDocument, JsonEntry, line_entries
from keepwell.importers.records import Edited, ReadOptions, Record, Unreadable
from keepwell.importers.text import DecodedText


@dataclass(frozen=True, slots=True)
class Format:
    name: str
    read: Callable[[ReaderContext], Iterator[Record]]
    is_entry: Callable[[dict[str, Any]], bool] | None = None
    is_wrapper: Callable[[Set[str]], bool] | None = None
    typed_dates: bool = True
    """People may have written its dates, so they are all looked at before any is used."""
    is_database: Callable[[Set[str]], bool] | None = None
    """Given the names of an SQLite file's tables."""
    edited: Edited | None = None

    @property
    def is_json(self) -> bool:
        return bool(self.is_entry or self.is_wrapper)


# Among JSON formats the first match wins, so the least particular come last.
FORMATS = {
    entry.name: entry
    for entry in (
        Format("keepwell", keepwell_export.read, keepwell_export.is_entry, typed_dates=False),
        Format("chatgpt", chatgpt.read, chatgpt.is_entry, typed_dates=False),
        Format("claude-ai", claude_ai.read, claude_ai.is_entry, typed_dates=False),
        Format("claude-code", claude_code.read, claude_code.is_entry, typed_dates=False),
        Format(
            "claude-mem", claude_mem.read, typed_dates=False, is_database=claude_mem.is_database
        ),
        Format("codex", codex.read, codex.is_entry, typed_dates=False),
        Format("gemini", gemini.read, gemini.is_entry, gemini.is_wrapper, typed_dates=False),
        Format("opencode", opencode.read, typed_dates=False, is_database=opencode.is_database),
        Format("letta", letta.read, None, letta.is_wrapper, typed_dates=False),
        Format("openmemory", openmemory.read, openmemory.is_entry, openmemory.is_wrapper),
        Format(
            "mcp-memory-service",
            memory_service.read,
            memory_service.is_entry,
            memory_service.is_wrapper,
        ),
        Format("mem0", mem0.read, mem0.is_entry, mem0.is_wrapper),
        Format(
            "mcp-memory",
            mcp_memory.read,
            mcp_memory.is_entry,
            mcp_memory.is_wrapper,
            edited="table",
        ),
        Format("csv", table.read, edited="table"),
        Format("basic-memory", basic_memory.read, edited="prose"),
        Format("claude-memory", claude_memory.read, typed_dates=False, edited="prose"),
        Format("rules", rules.read, typed_dates=False, edited="prose"),
        Format("pasted", pasted.read, edited="prose"),
        Format("document", document.read, typed_dates=False, edited="prose"),
    )
}

_JSON = re.compile(r'\{\s*(?:["}]|\Z)|\[\s*(?:[{\]]|\[\s*[\[{]|(?:null|"[^\n]*")\s*[,\]]|\Z)')
_QUOTED_JSON = re.compile(r'"\{(?:\s|\\n)*\\"')
_WRAPPED_JSON = re.compile(r'(?:```\w*|//[^\n]*)\n\s*(?:\[\s*)?\{\s*"')
_MARKUP = re.compile(r"<(?:!doctype|\?xml|html|svg)|\{\\rtf", re.IGNORECASE)
_PROSE_NAME = re.compile(
    r".*\.(?:md|mdc|mdx|markdown|txt|text|rst)|\.\w*rules|readme", re.IGNORECASE
)
_SAMPLE = 50
_MOST_KEYS = 200
_UNKNOWN = "it isn't in a format that Keepwell knows; name one with --format, or use --document"


@dataclass(frozen=True, slots=True)
class Detection:
    format: Format
    text: DecodedText
    json_lines: bool = False
    keys: Mapping[str, object] = field(default_factory=dict)
    rules: bool = False
    """Whether more than its being Markdown says that it holds rules."""


def detect_database(tables: Set[str], options: ReadOptions) -> Format:
    for format in FORMATS.values():
        if format.is_database and format.is_database(tables):
            if options.document or options.format not in (None, format.name):
                raise Unreadable(f"it is a database in the {format.name} format")
            return format
    raise Unreadable(
        "it is a database of no tool that Keepwell knows; for a backup, use `keepwell restore`"
    )


def detect(text: DecodedText, options: ReadOptions, chosen: bool) -> Detection:
    """`chosen` says that the person named this very file, and not a folder that holds it."""
    head = text.head()
    if not head.strip():
        raise Unreadable("it is empty")
    name = text.file.path.name.removesuffix(".gz")
    forced = FORMATS.get("document" if options.document else options.format or "")
    path = text.file.location or text.file.path
    # Any text could pass for a list of memories, source code and .env files included.
    prose_name = bool(_PROSE_NAME.fullmatch(name))
    table_name = name.lower().endswith((".csv", ".tsv"))
    if forced and not forced.is_json:
        if forced.is_database:
            raise Unreadable(f"it isn't a database, as the {forced.name} format is")
        if chosen or (table_name or table.is_table(head) if forced.name == "csv" else prose_name):
            return Detection(forced, text, rules=forced.name == "rules")
        raise Unreadable(f"it doesn't look like a file for the {forced.name} format")

    start = head.lstrip("\ufeff \t\n")
    if _WRAPPED_JSON.match(start) and not rules.is_rules(path, {}):
        raise Unreadable("its JSON is inside a code fence or after a comment; delete those lines")
    if _QUOTED_JSON.match(start):
        return _json(_unquoted(text), "{", forced)
    if _JSON.match(start) or (
        start and name.lower().endswith((".json", ".jsonl", ".ndjson", ".af"))
    ):
        try:
            return _json(text, start[0], forced)
        except Unreadable:
            # Some people write their Cursor rules as JSON, and some give a list a wrong name.
            if forced or (_JSON.match(start) and not rules.is_rules(path, {})):
                raise
    if forced:
        raise Unreadable(f"it isn't JSON, as the {forced.name} format is")
    if table.is_table(head):
        return Detection(FORMATS["csv"], text)
    if _MARKUP.match(start) or not (prose_name or table_name or chosen):
        raise Unreadable(_UNKNOWN)
    header, body = split_front_matter("\n".join(line.rstrip() for line in head.split("\n")))
    if claude_memory.is_memory(path, header):
        return Detection(FORMATS["claude-memory"], text)
    named = rules.is_rules(path, header) or rules.is_rules(text.file.path, {})
    if named or shared_section.MARKER.search(body):
        return Detection(FORMATS["rules"], text, rules=named)
    if found := _marked_prose(header, body):
        return Detection(FORMATS[found], text)
    if table_name:
        return Detection(FORMATS["csv"], text)
    if prose_name or "." not in name or re.search(r"^[-*•] \S", head, re.MULTILINE):
        plain = pasted.is_plain_list(head) and not head.lstrip().startswith("---")
        return Detection(FORMATS["pasted" if plain else "rules"], text)
    raise Unreadable(_UNKNOWN)


def _marked_prose(header: dict[str, Any], body: str) -> str | None:
    """The text format whose own marks the file shows, if any."""
    prose = markdown.without_code(body)
    if not header and pasted.is_pasted(body):
        return "pasted"
    if basic_memory.is_note(header, prose):
        return "basic-memory"
    return "rules" if rules.has_references(prose) else None


def _json(text: DecodedText, opening: str, forced: Format | None) -> Detection:
    candidates = [forced] if forced else list(FORMATS.values())
    keys: dict[str, object] = {}
    fault = None
    if opening == "{":
        try:
            keys.update(islice(JsonDocument(text, "").outline(), _MOST_KEYS))
        except Unreadable as error:
            fault = error
        for candidate in candidates:
            if candidate.is_wrapper and candidate.is_wrapper(keys.keys()):
                return Detection(candidate, text, keys=keys)
    json_lines = opening != "[" and _has_json_lines(text)
    if fault and not json_lines:
        raise fault
    entries = line_entries(text, "") if json_lines else JsonDocument(text, "").entries()
    empty = True
    for entry in islice(entries, _SAMPLE):
        empty = False
        if not isinstance(entry, JsonEntry):
            continue
        for candidate in candidates:
            if candidate.is_entry and candidate.is_entry(entry.data):
                return Detection(candidate, text, json_lines)
    if forced and not empty:
        return Detection(forced, text, json_lines)
    raise fault or Unreadable("it holds no entries" if empty else _UNKNOWN)


def _has_json_lines(text: DecodedText) -> bool:
    """Whether an early line is an object by itself, unindented and with no list around it."""
    for _, line in islice(text.lines(), _SAMPLE):
        if line is None:
            continue
        if line.rstrip().endswith("[") or line.strip() == "{":
            return False
        with suppress(ValueError, RecursionError):
            if line.lstrip().startswith("{") and line.count("[") <= limits.MAX_ENTRY_VALUES:
                json.JSONDecoder(strict=False).raw_decode(line.lstrip())
                return True
    return False


def _unquoted(text: DecodedText) -> DecodedText:
    """Older Letta agent files are JSON that was encoded a second time, as one string."""
    with text.open() as stream:
        quoted = stream.read(limits.MAX_LINE)
    try:
        inner = json.loads(quoted).encode(errors="replace")
    except ValueError:
        reason = f"its quoted JSON is invalid or over the limit of {limits.MAX_LINE:,} characters"
        raise Unreadable(reason) from None
    return DecodedText(replace(text.file, opener=lambda: io.BytesIO(inner)), "utf-8")
