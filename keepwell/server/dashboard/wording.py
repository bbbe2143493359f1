"""Turning values into words. Each returns plain text, which the templates then escape."""

import re
import unicodedata
from collections.abc import Callable

from keepwell.text.budget import shorten

_PLURALS = {"memory": "memories", "entity": "entities"}
_ID = re.compile(r"\b([mthb]_[0-9a-z]{12})\b")


def sentence(message: str) -> str:
    """An error's message is a clause, as the command line prints it."""
    quoted = re.sub("`(keepwell [^`]*)`", r"“\1”", message)
    return quoted[:1].upper() + quoted[1:].removesuffix(".") + "."


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun if number == 1 else _PLURALS.get(noun, noun + 's')}"


def revealed(text: str) -> str:
    """Spells out invisible characters, so that a person sees all that they would release."""
    return "".join(f"⟨U+{ord(one):04X}⟩" if _is_invisible(one) else one for one in text)


def addressed(entity: str) -> str:
    """The store calls its owner "user"."""
    return "You" if entity == "user" else re.sub("^user's ", "Your ", entity)


def around_ids(message: str) -> list[str]:
    """Every second piece is an id."""
    return _ID.split(message)


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1000:,.{1 if seconds < 0.1 else 0}f} ms"


def _is_invisible(character: str) -> bool:
    if "\U000e0000" <= character <= "\U000e01ef":  # tags and variation selectors can spell text
        return True
    return character not in "\t\n\r" and unicodedata.category(character) in ("Cc", "Cf")


FILTERS: dict[str, Callable[..., str | list[str]]] = {
    "addressed": addressed,
    "around_ids": around_ids,
    "counted": counted,
    "milliseconds": milliseconds,
    "revealed": revealed,
    "sentence": sentence,
    "shorten": shorten,
}
