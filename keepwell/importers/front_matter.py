"""The YAML header of a Markdown file, valid or not."""

import re
from typing import Any

import yaml

from keepwell.importers import limits
from keepwell.text import fields
from keepwell.text.phrases import wording

_HEADER = re.compile(r"\A\n*---\n(.*?\n)??(?:---|\.\.\.)(?:\n|\Z)", re.DOTALL)
_PAIR = re.compile(r"( *)([\w.-]+):(?: +(.*))?")
_ITEM = re.compile(r" *- +(.*)")


def split_front_matter(text: str) -> tuple[dict[str, Any], str]:
    """The header's fields, and the text with the header blanked so that lines keep their number."""
    found = _HEADER.match(text)
    if not found:
        return {}, text
    header = found[1] or ""
    first = next((line for line in header.split("\n") if line and not line.startswith("#")), None)
    # Otherwise the dashes are two horizontal rules.
    if header.strip() and not (first and _PAIR.fullmatch(first)):
        return {}, text
    values = _load(header[: limits.MAX_FRONT_MATTER])
    body = "\n" * found[0].count("\n") + text[found.end() :]
    return {str(key).lower(): value for key, value in values.items()}, body


def further_description(header: dict[str, Any], body: str) -> str:
    """It is often a file's clearest line. Empty if the body has the same words."""
    description = fields.text(header.get("description"))
    said, whole = (f" {' '.join(wording(text))} " for text in (description, body))
    return "" if said in whole else description


def _load(header: str) -> dict[Any, Any]:
    try:
        if _is_plain(header):
            # The base loader builds only strings, lists and dicts: "no" and 1.10 stay as written.
            values = yaml.load(header, yaml.BaseLoader)
            if isinstance(values, dict):
                return values
    except yaml.YAMLError:
        pass
    return _line_by_line(header)


def _is_plain(header: str) -> bool:
    """Aliases can multiply a few lines into gigabytes, and deep nesting exhausts the stack."""
    if header.count("[") + header.count("{") > limits.MAX_DEPTH:
        return False
    depth = 0
    for event in yaml.parse(header, yaml.BaseLoader):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if isinstance(event, yaml.AliasEvent) or depth > limits.MAX_DEPTH:
            return False
    return True


def _line_by_line(header: str) -> dict[str, Any]:
    """What the author meant by `description: Note: this` or `globs: *.py`, which aren't YAML."""
    values: dict[str, Any] = {}
    key = ""
    for line in header.split("\n"):
        pair, item = _PAIR.fullmatch(line), _ITEM.fullmatch(line)
        if pair and not pair[1]:
            key = pair[2]
            values[key] = (pair[3] or "").strip("\"'")
        elif pair and key:
            values[key] = values[key] or {}
            if isinstance(values[key], dict):
                values[key][pair[2]] = (pair[3] or "").strip("\"'")
        elif item and key:
            values[key] = values[key] or []
            if isinstance(values[key], list):
                values[key].append(item[1].strip("\"'"))
    return values
