"""Edits TOML with tomlkit, which keeps the rest of the text as it was.

It takes the comments above a table for the end of the table before. So a new table goes at the end
of the file, where it parts no comment from its subject, and a removed table leaves its comments.
"""

from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import reduce
from itertools import accumulate
from operator import getitem
from typing import Any

import tomlkit
from tomlkit.items import InlineTable

from keepwell.cli.setup.jsonc import Key


def parse(text: str) -> Any:
    """Raises a ValueError that names the line."""
    return tomlkit.parse(text).unwrap()


def put(text: str, path: Sequence[Key], value: object) -> str:
    """The path's parent must exist."""
    document: Any = tomlkit.parse(text)
    parents = list(accumulate(path[:-1], getitem, initial=document))
    if isinstance(value, dict) and not any(isinstance(one, InlineTable) for one in parents):
        table: Any = reduce(lambda inner, key: {key: inner}, reversed(path), value)
        return text + ("\n" if text else "") + tomlkit.dumps(table)
    parents[-1][path[-1]] = value
    return str(document.as_string())


def remove(text: str, path: Sequence[Key]) -> str:
    """Comments on lines of their own stay."""
    document: Any = tomlkit.parse(text)
    del reduce(getitem, path[:-1], document)[path[-1]]
    before, after = text.splitlines(True), document.as_string().splitlines(True)
    kept = ""
    for change, start, end, first, last in SequenceMatcher(None, before, after).get_opcodes():
        gone = before[start:end] if change != "equal" else []
        kept += "".join([*after[first:last], *(one for one in gone if one.lstrip()[:1] == "#")])
    # The blank line that `put` added.
    return kept[:-1] if kept.endswith("\n\n") and not text.endswith("\n\n") else kept


def has_comments(text: str, path: Sequence[Key]) -> bool:
    """Whether removing the table would take a comment with it."""
    return remove(text, path).count("#") != text.count("#")
