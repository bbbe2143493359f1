"""Turning values into words. Each returns plain text, which the templates then escape."""

import unicodedata
from collections.abc import Callable

from keepwell.retrieval.budget import shorten

_PLURALS = {"memory": "memories", "entity": "entities"}


def sentence(message: str) -> str:
    """An error's message is a clause, as the command line prints it."""
    return message[:1].upper() + message[1:].removesuffix(".") + "."


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun if number == 1 else _PLURALS.get(noun, noun + 's')}"


def revealed(text: str) -> str:
    """Spells out invisible characters, so that a person sees all that they would release."""
    return "".join(f"⟨U+{ord(one):04X}⟩" if _is_invisible(one) else one for one in text)


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1000:,.{1 if seconds < 0.1 else 0}f} ms"


def _is_invisible(character: str) -> bool:
    if "\U000e0000" <= character <= "\U000e01ef":  # tags and variation selectors can spell text
        return True
    return character not in "\t\n\r" and unicodedata.category(character) in ("Cc", "Cf")


FILTERS: dict[str, Callable[..., str]] = {
    "counted": counted,
    "milliseconds": milliseconds,
    "revealed": revealed,
    "sentence": sentence,
    "shorten": shorten,
}
