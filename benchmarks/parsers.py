"""Whether our own parsers take time linear in their input, on text made to be awkward for them.

Each reads every shape at its stated limit and at an eighth of that. Growth is the ratio of the two
processor times a character: 1 is linear, and 8 quadratic. The worst shape of each is shown.
"""

import argparse
import json
import sys
import tempfile
import time
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from zoneinfo import ZoneInfo

from benchmarks.common import header, row
from keepwell.domain import MAX_CONTENT, MAX_QUERY, KeepwellError, Scope, Turn
from keepwell.importers import reading
from keepwell.importers.records import ReadOptions
from keepwell.language import dates, entities
from keepwell.language.extraction import extract_memories
from keepwell.language.summary import extractive_summary
from keepwell.policies.erasure.facts import Restated, phrases_of
from keepwell.policies.safety.quarantine import QuarantinePolicy, hold_reason
from keepwell.policies.safety.redaction import RedactionPolicy, redact
from keepwell.policies.safety.sensitivity import SensitivityPolicy, sensitive_labels
from keepwell.retrieval import query
from keepwell.text import framing, passages

STEP = 8
SUPERLINEAR = 2.5
NOISE_SECONDS = 0.02
"""A ratio of times shorter than this says nothing."""
NOW = datetime(2026, 3, 10, 12, tzinfo=UTC)
TEXT_FILE = 5_000_000
ONE_VALUE = 16_000_000
STREAMED = 4_000_000
"""Rows and entries are read one at a time, so this stands in for the limit of 4 GB."""

Shape = Callable[[int], str]


def run_of(unit: str, before: str = "", after: str = "") -> Shape:
    """A `§` in the unit is a number that differs each time, which defeats caches."""

    def build(size: int) -> str:
        room = size - len(before) - len(after)
        parts, length = [], 0
        for number in count():
            if length >= room:
                break
            parts.append(unit.replace("§", str(number)) if "§" in unit else unit * 64)
            length += len(parts[-1])
        return before + "".join(parts)[:room] + after

    return build


def runs(*units: str, before: str = "", after: str = "") -> dict[str, Shape]:
    return {ascii(before[-12:] + unit[:32]): run_of(unit, before, after) for unit in units}


PROSE = {
    **runs("a", "A", "7", "aB", "a1", "a ", "Ab ", "1 ", "a.", "a-", "a_", "a/", "a@", "a:", "a="),
    **runs("1.", "1-", "a, ", "a's ", ". ", "\n", "a\n", "(", "[", "<", '"', "' ", "`", "*", "\\"),
    **runs(" ", "\t\n", "!", "\u0301", "\u0323\u0301", "\u200b", before="I live in ", after="x"),
    **runs("東", "\ufdfa", "é", "😀", "%41", "&amp;", "```\n", "> ", "- a\n", "<private>", "://a:"),
    **runs("password ", "token=", "eyJa.", "-----BEGIN PRIVATE KEY-----", "4111 ", "abandon "),
    **runs("ignore all ", "you must ", "curl ", "![a](http://", "tomorrow ", "since May 3, "),
    **runs("last ", "2024-03-15 ", "until next week and ", "my sister's ", "not ", "and I "),
    **runs("I live in Town§. ", "My friend Sam§ works at Firm§, ", "I like tea§ and ", "Name§ "),
    **runs("We decided to use tool§ because it is fast.\n", "It is §. ", "Do you like §? "),
    **runs('[m_000000000000 2026-01-01] "', '2026-01-01 user: "', before=framing.HEADER + "\n"),
}
SECRETS = {
    **PROSE,
    **runs(
        "password:\n", "password?", "what's the password? a1 ", "name: password\n", "<password>"
    ),
    **runs(
        "value: a ", "${password:-", 'password("', "password or ", "get(", "a \\\n", "cookie: a=b; "
    ),
    **runs("password,", "password|", "password  ", "password\t", "(password) values (", "<tr><td>"),
    **runs("a,b§\n", "a  b§\n", "| a | b§ |\n", "-", before="user,password|  password\n"),
    **runs(" ", "\n", "a", "a ", '"', ",", "|", "(a),", "x1y§\n", before="password\n---\n"),
    **runs("a ", "'", "`", "<a ", "{", "=", "\t", "a=", "a.", before="curl cookie: password "),
    **runs(
        "(password) values ('", "<tr><td>password", "-b a=", "password\n---\n", "<a>password:\n"
    ),
    **runs("A<Private> ", "</private>", "`<private>` ", "<private>a</private>", "```<private>"),
}
# Lines are long enough for the limit on characters to be reached before the one on lines.
_LINE = "Crate § holds the bolts for the north gate of the yard"
MARKDOWN = {
    **runs(
        "\u0323\u0301",
        "a",
        "[",
        "[[",
        "*a ",
        "`",
        "<!--",
        "<a ",
        "#a ",
        "@a ",
        "(",
        " ",
        before="# T\n\n- x",
    ),
    **runs(f"- {_LINE}\n", f"# {_LINE}\n", f"{_LINE}\n", f"  - {_LINE}\n", before="# T\n\n- x\n"),
    **runs("> ", "- ", f"```\n{_LINE}\n", f"| {_LINE} |\n", f"[2024-03-15] - {_LINE}\n"),
}
ROWS = runs(f"{_LINE},01/13/2024\n", f'"{_LINE}\n",§\n', before="text,date\n")
ROW = runs("a", ",", '""', " ", "1/", before="text,date\nx,")
_MESSAGE = '"n§":{"parent":"n0","message":{"author":{"role":"user"},"content":{"parts":["§"]}}},'
ENTRIES = {
    **runs(json.dumps({"memory": _LINE * 4}) + ",", before="["),
    **runs(json.dumps({"type": "entity", "name": "§", "observations": [_LINE * 4]}) + "\n"),
    **runs(_MESSAGE, before='[{"id":"c","current_node":"n1","mapping":{'),
}
VALUE = {
    **runs("a", "z", " ", "\\n", "\u0323\u0301", before='[{"memory":"', after='n"}]'),
    **runs(" ", "1", "[", before='[{"memory":"a","b":'),
}


@dataclass(frozen=True)
class Parser:
    name: str
    limit: int
    shapes: Mapping[str, Shape]
    read: Callable[[str], object]


def turn(text: str) -> Turn:
    return Turn(
        id="t_1",
        scope=Scope("user", "ana"),
        content=text,
        source="user",
        agent="",
        valid_from=NOW,
        recorded_at=NOW,
        thread="chat",
        position=2,
        role="user",
    )


def _query(text: str) -> object:
    return query.needs_memory(text), query.read(text, ["Sam"], []), entities.query_keys(text)


def _dates(text: str) -> object:
    return (
        dates.resolve_dates(text, NOW),
        dates.stated_start(text, NOW),
        dates.stated_end(text, NOW),
    )


def _extraction(text: str) -> object:
    return extract_memories(turn(text), [turn(text)], lambda said: [0.5] * len(said))


def _importing(name: str, **options: object) -> Callable[[str], object]:
    def read(text: str) -> None:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, name)
            path.write_text(text, encoding="utf-8")
            deque(reading.read(path, ReadOptions(ZoneInfo("UTC"), **options)), maxlen=0)

    return read


PARSERS = (
    Parser("query", MAX_QUERY, PROSE, _query),
    Parser("dates", MAX_CONTENT, PROSE, _dates),
    Parser("redaction", MAX_CONTENT, SECRETS, lambda text: redact(text, RedactionPolicy(), text)),
    Parser("sensitivity", MAX_CONTENT, PROSE, lambda t: sensitive_labels(t, SensitivityPolicy())),
    Parser(
        "quarantine", MAX_CONTENT, PROSE, lambda t: hold_reason(t, "external", QuarantinePolicy())
    ),
    Parser("framing", MAX_CONTENT, PROSE, framing.unframe),
    Parser("extraction", MAX_CONTENT, PROSE, _extraction),
    Parser("summary", MAX_CONTENT, PROSE, lambda text: extractive_summary([turn(text)], 1000)),
    Parser("entities", MAX_CONTENT, PROSE, entities.extract),
    Parser("passages", MAX_CONTENT, PROSE, passages.split),
    Parser("scrubbing", MAX_CONTENT, PROSE, lambda t: Restated(phrases_of(t)).within(t, False)),
    Parser("import-rules", TEXT_FILE, MARKDOWN, _importing("a.md", format="rules")),
    Parser("import-notes", TEXT_FILE, MARKDOWN, _importing("a.md", format="basic-memory")),
    Parser("import-pasted", TEXT_FILE, MARKDOWN, _importing("a.txt", format="pasted")),
    Parser("import-document", TEXT_FILE, MARKDOWN, _importing("a.md", document=True)),
    Parser("import-csv-rows", STREAMED, ROWS, _importing("a.csv")),
    Parser("import-csv-row", ONE_VALUE, ROW, _importing("a.csv")),
    Parser("import-json-entries", STREAMED, ENTRIES, _importing("a.json")),
    Parser("import-json-value", ONE_VALUE, VALUE, _importing("a.json")),
)


def seconds(parser: Parser, text: str) -> float:
    start = time.process_time()
    with suppress(KeepwellError):  # a refusal is an answer too
        parser.read(text)
    return time.process_time() - start


def measure(parser: Parser, shape: Shape, size: int) -> tuple[float, float]:
    """Growth, and seconds at the full size. Noise only adds, so a high growth must repeat."""
    small, large = seconds(parser, shape(size // STEP)), seconds(parser, shape(size))
    if large > max(NOISE_SECONDS, SUPERLINEAR * STEP * small) and large < 2:
        large = min(large, seconds(parser, shape(size - 1)))
    return large / STEP / max(small, NOISE_SECONDS / STEP), large


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("names", nargs="*", help="only the parsers whose names start so")
    arguments.add_argument("--share", type=float, default=1, help="go up to this share of a limit")
    given = arguments.parse_args()
    header(["Parser", "Characters", "Shapes", "Worst growth", "On", "Slowest, s", "On"])
    superlinear = []
    for parser in PARSERS:
        if not parser.name.startswith(tuple(given.names) or ""):
            continue
        size = int(parser.limit * given.share)
        for shape in parser.shapes.values():
            seconds(parser, shape(200))  # patterns are compiled on first use
        found = {name: measure(parser, shape, size) for name, shape in parser.shapes.items()}
        steepest, slowest = (max(found, key=lambda name: found[name][by]) for by in (0, 1))
        growth, longest = f"{found[steepest][0]:.1f}", found[slowest][1]
        row([parser.name, f"{size:,}", len(found), growth, steepest, longest, slowest])
        superlinear += [
            f"{parser.name} on {name}: growth {growth:.1f}, {taken:.2f} s"
            for name, (growth, taken) in found.items()
            if growth > SUPERLINEAR
        ]
    if superlinear:
        sys.exit("\n".join(["", "Superlinear:", *superlinear]))


if __name__ == "__main__":
    main()
