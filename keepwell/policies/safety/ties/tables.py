"""Tables, where a heading names the cells under it and a label the cells beside it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from keepwell.policies.safety.detector import Span
from keepwell.policies.safety.ties.names import Tie, bare, named

RULE = r"[ \t]*+[-=+|:~\u2500-\u257f][-=+|:~\u2500-\u257f \t\r]{2,}+"
_ALIGNED = "  "
_MOST_COLUMNS = 16
_SQL_VALUE = r"(?>(?:'[^']{0,500}+'|\([^()]{0,500}+\)|[^,()']{1,200}+){1,8})"
_SEPARATORS = ("|", "│", "\t", ",", ";", _ALIGNED)
_HOLDS_VALUES = r"(?i)\b(?:value|default|example|setting|prod\w*|staging|dev\w*)\b"
_DESCRIBES = (
    r"(?i)\b(?:(?:data ?)?type|desc\w*|notes?|status|required|purpose|meaning|where|location"
    r"|stor\w+|source|owner|rules?|validation|comments?|result|component|control|label|algorithm)\b"
)
_HEADING = r"(?i)user\w*|login|name|e-?mail|host|url|site|account|service|role|id|ssid|network"


@dataclass(frozen=True)
class _Row:
    cells: list[Span]
    words: list[str]
    start: int
    underlined: bool


def read(text: str) -> Iterator[Tie]:
    yield from _inserted(text)
    for markup in re.finditer(r"(?is)<tr\b(?:(?!</table>).)*", text):
        if rows := _marked_up(text, *markup.span()):
            yield from _ties(rows, "")
    lines = [
        (line.span(), bool(re.fullmatch(RULE, line[0]))) for line in re.finditer(r"(?m)^.*$", text)
    ]
    for separator in filter(text.__contains__, _SEPARATORS):
        for table in _tables(text, lines, separator):
            # With a space after each, commas and semicolons are as likely prose or code.
            loose = separator in ",;" and any(
                text[start - 1] == " " for start, _ in table[0].cells[1:]
            )
            framed = text[table[0].start : table[0].cells[0][0]].strip().startswith(separator)
            if loose and any(len(word.split()) > 2 for word in table[0].words):
                continue
            if len(table) > 1 or framed or separator == "\t":
                for tie in _ties(table, separator):
                    yield tie._replace(firm=tie.firm and not loose)


def _inserted(text: str) -> Iterator[Tie]:
    """SQL's `INSERT INTO t (columns) VALUES (row), (row)`."""
    values = re.compile(rf"\s*+,?\s*+\(((?:{_SQL_VALUE},?){{1,100}})\)")
    for insert in re.finditer(r"(?i)\(([^()]{1,2000}+)\)\s{0,80}+values\b", text):
        place, names = insert.end(), insert[1].split(",")
        while row := values.match(text, place):
            place = row.end()
            cells = re.compile(_SQL_VALUE).finditer(text, *row.span(1))
            for name, cell in zip(names, cells, strict=False):
                yield Tie(name, bare(text, *cell.span()), firm="'" in cell[0])


def _marked_up(text: str, start: int, end: int) -> list[_Row]:
    """The rows of an HTML table."""
    rows: list[_Row] = []
    parts = re.compile(r"(?i)<tr\b|<t[dh]\b[^<>]{0,200}+>(?:<(?:b|code|strong)>)?([^<]*+)")
    for part in parts.finditer(text, start, end):
        if part[1] is None:
            rows.append(_Row([], [], part.start(), False))
        else:
            rows[-1].cells.append(bare(text, *part.span(1)))
            rows[-1].words.append(part[1].strip())
    return [row for row in rows if row.cells]


def _tables(text: str, lines: list[tuple[Span, bool]], separator: str) -> Iterator[list[_Row]]:
    table: list[_Row] = []
    for ((start, end), is_rule), (_, underlined) in pairwise([*lines, ((0, 0), False)]):
        if is_rule:
            continue
        cells = _cells(text, start, end, separator)
        uneven = table and separator in ",;" and len(cells) != len(table[0].cells)
        if table and (len(cells) < 2 or uneven):
            yield table
            table = []
        if len(cells) > 1:
            table.append(_Row(cells, [text[a:b] for a, b in cells], start, underlined))
    if table:
        yield table


def _cells(text: str, start: int, end: int, separator: str) -> list[Span]:
    if text.find(separator, start, end) < 0:
        return []
    if separator == _ALIGNED:
        found = re.compile(r"\S++(?: \S++)*").finditer(text, start, end)
        return [bare(text, *cell.span()) for cell in found]
    mark = re.escape(separator)
    pattern = (
        rf'(?m)(?:^|(?<={mark}))(?: ?"(?:[^"]|""){{0,500}}+"(?={mark}|\r?$)|'
        rf"(?:\\{mark}|[^{mark}])*)"
    )
    cells = [bare(text, *cell.span()) for cell in re.compile(pattern).finditer(text, start, end)]
    if separator in "|│":  # which may frame the row too
        if text.startswith("||", start):  # Jira doubles them in a header
            return [(left, right) for left, right in cells if left < right]
        cells = cells[cells[0][0] == cells[0][1] and text[start:end].lstrip()[0] == separator :]
        cells = cells[:-1] if text[start:end].rstrip().endswith(separator) else cells
    return cells


def _ties(table: list[_Row], separator: str) -> Iterator[Tie]:
    # A sentence that leads in to a table may have a separator in it too.
    top = next((index for index, row in enumerate(table[:2]) if _is_header(row)), None)
    header = None if top is None else table[top]
    rows = table if top is None else table[top + 1 :]
    columns = [index for index, word in enumerate(header.words) if named(word)] if header else []
    labelled = any(re.fullmatch(_HEADING, row.words[0]) for row in rows)
    of_accounts = any(re.match("(?i)user|login", word) for word in table[top or 0].words)
    for row in rows:
        if header:
            for index in columns[:_MOST_COLUMNS]:
                if cell := _under(header, index, row, separator):
                    # Alone, "Pass" heads the results of tests as often.
                    name = header.words[index]
                    yield Tie(name, cell, name.lower() != "pass" or of_accounts)
        if not columns:
            # A first row may yet be headings, unless the others have labels too.
            sure = row is not table[0] or len(table) == 1 or labelled
            yield from (tie._replace(firm=tie.firm and sure) for tie in _beside(header, row))


def _is_header(row: _Row) -> bool:
    if row.underlined:
        return True
    if not all(re.fullmatch(r"[^\W\d][\w ()./-]{0,39}|#?", word) for word in row.words):
        return False
    if any(re.fullmatch(f"{_HOLDS_VALUES}|{_DESCRIBES[4:]}", word) for word in row.words[1:]):
        return True
    # `password,swordfish` is a label and its value, and `password,user` two headings.
    if named(row.words[0]):
        return any(re.fullmatch(_HEADING, word) for word in row.words[1:])
    return any(map(named, row.words[1:]))


def _under(header: _Row, index: int, row: _Row, separator: str) -> Span | None:
    if len(row.cells) == len(header.cells) or separator != _ALIGNED:
        return row.cells[index] if index < len(row.cells) else None
    # An empty cell leaves no mark, so go by the place in the line.
    column = header.cells[index][0] - header.start
    return next((cell for cell in row.cells if abs(cell[0] - row.start - column) <= 1), None)


def _beside(header: _Row | None, row: _Row) -> Iterator[Tie]:
    place = next((index for index, word in enumerate(row.words[:3]) if named(word)), None)
    if place is None or len(row.words[place].split()) > 4 or re.search(r"[=({]", row.words[place]):
        return
    for index in range(place + 1, len(row.cells)):
        heading = header.words[index] if header and index < len(header.words) else ""
        if re.search(_HOLDS_VALUES, heading):
            yield Tie(row.words[place], row.cells[index])
        elif index == place + 1 and not re.search(_DESCRIBES, heading):
            rated = header and row.words[index].istitle()  # as in `| Password | Medium |`
            yield Tie(row.words[place], row.cells[index], firm=len(row.cells) == 2 and not rated)
