"""CSV and TSV, as spreadsheets save them."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from keepwell.importers import limits
from keepwell.importers.context import ReaderContext
from keepwell.importers.records import Record, Remark, Skipped, Unreadable
from keepwell.text import fields

# Within a column, earlier names win.
_COLUMNS = {
    "text": "text|content|memory|memories|fact|facts|observation|note|notes|body|message",
    "date": "date|created at|created|created on|date created|timestamp|datetime|at|when|time",
    "tags": "tags|tag|labels|label|categories|category",
    "kind": "kind|type|memory type",
    "project": "project",
    "expires": "expires at|expires|expiry|expiry date|expiration date",
}
_DELIMITERS = ",;\t|"
# No text holds this, so a table of one column keeps the commas in its cells.
_NO_DELIMITER = "\x1f"
_SEP_LINE = re.compile(r'"?sep=(.)"?[,;\t ]*', re.IGNORECASE)
_MARKDOWN = re.compile(r"#{1,6} |---$|[-*] ")
_HEADER_WITHIN = 30
_MOST_TITLES = 3


@dataclass(frozen=True, slots=True)
class _Header:
    line: int
    delimiter: str
    names: list[str]
    columns: dict[str, int]

    @property
    def width(self) -> int:
        return len(self.names)


def is_table(head: str) -> bool:
    """Judged by content alone, so a stray line such as "Note, this" mustn't be enough."""
    header = _header(head)
    if header is None or header.width < 2:
        return False
    lines = head.split("\n")
    if any(map(_MARKDOWN.match, lines[: header.line])) or lines[header.line - 1].startswith("|"):
        return False
    rows = islice(csv.reader(lines[header.line : -1], delimiter=header.delimiter), 10)
    widths = [len(row) for row in rows if row]
    return len(header.columns) > 1 or (len(widths) > 1 and set(widths) == {header.width})


def _header(head: str) -> _Header | None:
    """The early row that names the most known columns. Rows above it are titles."""
    lines = head.split("\n")[:_HEADER_WITHIN]
    declared = _SEP_LINE.fullmatch(lines[0])
    candidates = []
    for number, line in enumerate(lines, 1):
        for delimiter in declared[1].strip('"') or "," if declared else _DELIMITERS:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            columns = _columns(cells)
            above = csv.reader(lines[: number - 1], delimiter=delimiter)
            if "text" in columns and (len(columns) > 1 or not _may_be_data(cells, above)):
                used = delimiter if len(cells) > 1 else _NO_DELIMITER
                candidates.append(_Header(number, used, cells, columns))
    return max(candidates, key=lambda header: len(header.columns), default=None)


def _may_be_data(cells: list[str], above: Iterator[list[str]]) -> bool:
    """A cell that says "fact" or "note" doesn't by itself make its row the header."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in (*above, cells)]
    return (
        any(cell[:1].isdigit() for cell in cells)
        or sum(map(bool, filled[:-1])) > _MOST_TITLES
        or 1 < filled[-1] <= max(filled[:-1], default=0)
    )


def _columns(cells: list[str]) -> dict[str, int]:
    names = [fields.predicate(cell.replace("-", " ")).strip(":* ") for cell in cells]
    found = {}
    for column, spellings in _COLUMNS.items():
        if name := next((name for name in spellings.split("|") if name in names), None):
            found[column] = names.index(name)
    return found


def read(context: ReaderContext) -> Iterator[Record]:
    head = context.text.head()
    header = _header(head)
    if header is None:
        raise Unreadable(
            f"no text column is named in its first {_HEADER_WITHIN} lines; "
            'add a header row that calls one column "text"'
        )
    above = (line for line in head.split("\n")[: header.line - 1] if not _SEP_LINE.match(line))
    context.leave_out("lines above the header", sum(any(map(str.isalnum, one)) for one in above))
    unknown = [index for index in range(header.width) if index not in header.columns.values()]
    for line, cells in _rows(context, header):
        origin = context.origin(line)
        if not any(cell.strip() for cell in cells) or cells == ["```"]:
            continue
        if any(cell.strip() for cell in cells[header.width :]):
            reason = "it has more cells than the header; put its text in quotes"
            yield Skipped(origin, reason, damaged=True)
            continue
        for index in unknown:
            if index < len(cells) and cells[index].strip():
                context.leave_out(f"the column {fields.name(header.names[index]) or index + 1}")
        row = {name: cells[index] for name, index in header.columns.items() if index < len(cells)}
        try:
            expires_at = context.dates.read(row.get("expires"), origin)
        except ValueError:
            expires_at = None
            yield Remark(origin, "its expiry date can't be read, so it won't expire")
        kind = fields.kind(row.get("kind"))
        yield from context.memory(
            origin,
            row.get("text"),
            at=row.get("date"),
            kind=kind,
            tags=fields.tags(row.get("tags"), None if kind else row.get("kind")),
            project=row.get("project"),
            expires_at=expires_at,
        )


def _rows(context: ReaderContext, header: _Header) -> Iterator[tuple[int, list[str]]]:
    """Each row below the header, with the line where it starts."""
    start = header.line + 1
    ended = False
    row_length = 0

    def lines() -> Iterator[str]:
        nonlocal ended, row_length
        for _, line in islice(context.text.lines(), header.line, None):
            row_length += len(line or "")
            if line is None or row_length > limits.MAX_LINE:
                reason = f"a row is longer than the limit of {limits.MAX_LINE:,} characters"
                raise Unreadable(reason, start)
            yield line
        ended = True

    # The module's limit is process-wide, and by default is below the length of a memory.
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_LINE))
    reader = csv.reader(lines(), delimiter=header.delimiter, skipinitialspace=True)
    for cells in reader:
        # Only an open quote makes the reader look past the last line before giving a row.
        if ended:
            raise Unreadable("a quotation mark opens here and never closes; correct it", start)
        yield start, cells
        start, row_length = header.line + reader.line_num + 1, 0
