"""Fields of any type, or none, turned into the values that records hold."""

import hashlib
import re
from collections.abc import Iterator
from typing import Any, get_args

from keepwell.domain import MAX_CONTENT, MAX_NAME, MAX_TAGS, Kind, normalised
from keepwell.text.private import emptied

_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")
_HALF_CHARACTER = re.compile(r"[\ud800-\udfff]")
_TAG_BREAK = re.compile(r"[,;|\n]|\s#")
_KINDS: dict[str, Kind] = {kind: kind for kind in get_args(Kind)} | {
    "profile": "identity",
    "event": "episode",
    "episodic": "episode",
    "semantic": "fact",
    "procedural": "procedure",
    "instruction": "procedure",
    "rule": "procedure",
    "status": "state",
}


def text(value: object) -> str:
    """The same string however it was saved, and empty for anything but a string."""
    if not isinstance(value, str):
        return ""
    value = value.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "")
    value = _COLOUR_CODE.sub("", value)
    if not value.isascii():
        value = _HALF_CHARACTER.sub("\ufffd", value.replace("\xa0", " "))
        value = normalised("NFC", value)
    return value.strip()


def name(value: object) -> str:
    """One short line."""
    return " ".join(text(str(value) if type(value) is int else value).split())[:MAX_NAME].strip()


def keyword(value: object) -> str:
    """A word from a fixed set, such as a role, whatever its case or width."""
    return normalised("NFKC", name(value)).lower().rstrip(".")


def mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def items(value: object) -> list[Any]:
    """A list, also where a lone value stands for a list of one."""
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def tags(*values: object) -> tuple[str, ...]:
    """From lists of names, or strings that separate them."""
    found: list[object] = []
    for value in values:
        if isinstance(value, str):
            found += (part.strip(" \"'") for part in _TAG_BREAK.split(value.strip("[] ")))
        elif isinstance(value, list | tuple):
            found += value
    names = (name(tag).lstrip("#").lower()[:MAX_NAME] for tag in found)
    return tuple(dict.fromkeys(filter(None, names)))[:MAX_TAGS]


def kind(label: object) -> Kind | None:
    word = keyword(label)
    return _KINDS.get(word) or _KINDS.get(word.removesuffix("s"))


def predicate(value: object) -> str:
    """works_at, WORKS_AT and worksAt are all "works at"."""
    return name(re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", name(value))).lower()


def relation(subject: str, verb: str, target: str) -> str:
    return " | ".join(part.replace("|", "/") for part in (subject, verb, target))


def about(subject: str, statement: str) -> str:
    """A statement that still makes sense away from the entity or heading it stood under."""
    named = re.match(rf"{re.escape(subject)}(?!\w)", statement, re.IGNORECASE)
    return statement if named or not subject else f"{subject}: {statement}"


def spoken(content: object) -> list[str]:
    """The words of a message whose content is a string or a list of strings and typed blocks."""
    found = (
        block.get("text") if keyword(mapping(block).get("type")) == "text" else block
        for block in items(content)
    )
    return [words for block in found if (words := text(block))]


def digest(*parts: object) -> str:
    """A stable id for what has none of its own."""
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:24]


def short_key(key: str) -> str:
    return key if len(key) <= MAX_NAME else digest(key)


def turn_parts(content: str, ref: str) -> Iterator[tuple[str, str]]:
    """The text and ref of each turn that a message makes: several, if it is past the limit."""
    if len(content) > MAX_CONTENT:
        content, unclosed = emptied(content)
        # What follows an unclosed tag must not be stored as a turn of its own.
        content = content[:MAX_CONTENT] if unclosed else content
    for number, part in enumerate(split(content, MAX_CONTENT), 1):
        yield part, short_key(ref if number == 1 else f"{ref}#{number}")


def split(content: str, size: int) -> Iterator[str]:
    """Parts of at most `size`, cut at the largest break near the end of each."""
    start = 0
    while len(content) - start > size:
        breaks = (
            content.rfind(gap, start + size // 2, start + size) for gap in ("\n\n", "\n", " ")
        )
        end = next((index for index in breaks if index > start), start + size)
        if part := content[start:end].strip():
            yield part
        start = end
    if part := content[start:].strip():
        yield part
