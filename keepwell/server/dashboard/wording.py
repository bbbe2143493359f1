"""Turning values into words. Each returns plain text, which the templates then escape."""

import re
import unicodedata
from collections.abc import Callable, Sequence

from keepwell.server.dashboard.glossary import ARGUMENTS, IMPORT_OPTIONS
from keepwell.text.budget import shorten

_PLURALS = {"memory": "memories", "entity": "entities"}
_ID = re.compile(r"\b([mthb]_[0-9a-z]{12})\b")
_FOR_ASSISTANTS = re.compile(
    r'`[a-z_]+`|`keepwell (?:held|resume)|\b(?:action|scope|use) "|\brecall'
)
_OPTION = re.compile(r"(pass )?--([a-z-]+)(?: \w+ or --\2 \w+)?")
_ARGUMENT = re.compile("|".join(f"^{name}\\b" if name.isalpha() else name for name in ARGUMENTS))


def sentence(message: str) -> str:
    """An error's message is a clause, as the command line prints it."""
    said = own_words(message)
    names_a_file = re.match(r"\S+\.\w", said)
    return (said[:1] if names_a_file else said[:1].upper()) + said[1:].removesuffix(".") + "."


def own_words(message: str) -> str:
    """A message gives a cause, and after a semicolon a remedy for a tool or the command line.

    Here options go by their controls' labels, and a remedy that no page has is left out.
    """
    cause, *remedies = re.sub("^[a-z_]+: ", "", message).split("; ")
    cause = re.sub(r"^tags\.\d+", "a tag", cause)
    clauses = [cause, *(remedy for remedy in remedies if not _FOR_ASSISTANTS.search(remedy))]
    said = "; ".join(_ARGUMENT.sub(lambda found: ARGUMENTS[found[0]], one) for one in clauses)
    said = re.sub(r'scope "(\w+)"', r"the \1 scope", _OPTION.sub(_control, said))
    return re.sub("`(keepwell [^`]*)`", r"“\1”", said)


def _control(option: re.Match[str]) -> str:
    label = IMPORT_OPTIONS.get(option[2].replace("-", "_"))
    return f"{'choose ' if option[1] else ''}“{label}”" if label else option[0]


def listing(things: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(things[:-1]), things[-1]]))


def supersedes(ids: Sequence[str] | None) -> str | None:
    return f"It supersedes {counted(len(ids), 'memory')}." if ids else None


def redactions(types: Sequence[str] | None) -> str | None:
    return f"Redacted: {', '.join(types)}." if types else None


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
    "own_words": own_words,
    "revealed": revealed,
    "sentence": sentence,
    "shorten": shorten,
}
