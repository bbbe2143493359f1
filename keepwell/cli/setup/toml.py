"""Edits TOML, keeping the rest of the text as it was.

tomlkit changes values in place. Tables are added and removed by the line, because tomlkit counts
the comments above one table as the end of the one before, and would move or drop them with it.
"""

import re
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import tomlkit
from tomlkit.items import InlineTable

from keepwell.cli.setup.jsonc import Key


def parse(text: str) -> Any:
    """Raises a ValueError that names the line."""
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        last = text.rstrip().count("\n") + 1
        raise ValueError(str(error).replace("at end of document", f"at line {last}")) from None


def put(text: str, path: Sequence[Key], value: object) -> str:
    """The path's parent must exist."""
    if isinstance(value, dict):
        table: Any = value
        for key in reversed(path):
            table = {key: table}
        appended = text + ("\n" if text else "") + tomlkit.dumps(table)
        # A header can't extend an inline table.
        with suppress(tomllib.TOMLDecodeError):
            tomllib.loads(appended)
            return appended
    document = tomlkit.parse(text)
    parent = _at(document, path[:-1])
    if isinstance(value, dict) and isinstance(parent, InlineTable):
        inline = tomlkit.inline_table()
        inline.update(value)
        value = inline
    parent[path[-1]] = value
    return document.as_string()


def remove(text: str, path: Sequence[Key]) -> str:
    """Comments on lines of their own stay."""
    kept: list[str] = []
    for keys, statement in _statements(text):
        if keys[: len(path)] != list(path):
            kept.append(statement)
        elif statement.lstrip().startswith("[") and kept and not kept[-1].strip():
            kept.pop()
    if "".join(kept) != text:
        return "".join(kept)
    document = tomlkit.parse(text)
    del _at(document, path[:-1])[path[-1]]
    return document.as_string()


def has_comments(text: str, path: Sequence[Key]) -> bool:
    """Whether removing the table would take a comment with it."""
    return remove(text, path).count("#") != text.count("#")


def _statements(text: str) -> Iterator[tuple[list[str], str]]:
    """Each header, assignment or other line, with the deepest path that all it sets lies under."""
    table: list[str] = []
    statement = ""
    for line in re.split(r"(?<=\n)", text):
        statement += line
        try:
            keys = _sole_path(tomllib.loads(statement))
        except tomllib.TOMLDecodeError:
            continue  # a string or array goes on
        if statement.lstrip().startswith("["):
            table = keys
            yield table, statement
        else:
            yield (table + keys if keys else []), statement
        statement = ""


def _sole_path(data: object) -> list[str]:
    if not isinstance(data, dict) or len(data) != 1:
        return []
    [(key, value)] = data.items()
    return [key, *_sole_path(value)]


def _at(node: Any, path: Sequence[Key]) -> Any:
    for key in path:
        node = node[key]
    return node
