"""How models spell a list or a missing value when they send it as text."""

import ast
import json
import re
from contextlib import suppress

_NULLS = frozenset({"null", "none", "undefined", "n/a"})
_QUOTES = {"'": "'", '"': '"', "‘": "’", "“": "”", "`": "`"}
_BRACKETED = re.compile(r"\[([^\[\]]*)\]")
_OPENS_A_LIST = re.compile(r"""[\[({]\s*['"‘“{\[]""")
_UNREADABLE = 'is not a list that can be read; send a JSON array, such as ["one", "two"]'


def is_null(value: object) -> bool:
    if not isinstance(value, str):
        return value is None
    word = _unquoted(value.strip())
    return word.lower() in _NULLS or word == "nil"  # with a capital, Nil is a name


def as_list(value: object, *, commas: bool) -> object:
    """From JSON, a Python literal, a lone value or, with `commas`, "a, b" and "[a, b]".

    ValueError for what begins as a list and isn't one. Other types are left to the validator.
    """
    if isinstance(value, list | tuple) and len(value) == 1 and isinstance(value[0], str):
        inner = _literal(value[0].strip()) if _OPENS_A_LIST.match(value[0].strip()) else None
        return inner if isinstance(inner, list) else value
    if not isinstance(value, str):
        return value
    text = value.strip()
    literal = _literal(text)
    if isinstance(literal, str):  # quoted once more than it needed
        text = literal.strip()
        literal = _literal(text)
    if isinstance(literal, list):
        return literal
    if isinstance(literal, dict):
        return [literal]
    if commas and (bracketed := _BRACKETED.fullmatch(text)):
        entries = _split(bracketed[1])
        if any(entry[0] in _QUOTES for entry in entries):
            raise ValueError(_UNREADABLE)
        return entries
    if _OPENS_A_LIST.match(text) or (commas and text.startswith("[") and "]" not in text):
        raise ValueError(_UNREADABLE)
    return _split(text) if commas else [text] if text else []


def _literal(text: str) -> object:
    """None if the text is no JSON or Python literal."""
    if not text.startswith(("[", "(", "{", '"', "'")):
        return None
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        node = ast.parse(text, mode="eval").body
        if isinstance(node, ast.List | ast.Tuple | ast.Set):
            return [ast.literal_eval(entry) for entry in node.elts]
        return ast.literal_eval(node)
    return None


def _split(text: str) -> list[str]:
    entries = (_unquoted(part.strip()) for part in re.split(r"[,\n]", text))
    return [entry for entry in entries if entry]


def _unquoted(text: str) -> str:
    return text[1:-1].strip() if text[1:] and _QUOTES.get(text[0]) == text[-1] else text
