"""Times, and the dates that a text's words stand for."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

Clock = Callable[[], datetime]


@dataclass(frozen=True, slots=True)
class Period:
    """From `start` up to, but not including, `end`."""

    start: datetime
    end: datetime


class ResolvedDate(NamedTuple):
    """What some words of a text, such as "tomorrow", meant when they were said."""

    words: str
    means: str
    """A day, a month or a year in ISO form, or two days as in 2027-01-04 to 2027-01-10."""


def dates_in(text: str, dates: Iterable[ResolvedDate]) -> tuple[ResolvedDate, ...]:
    """Those that an excerpt, or a text that has lost a part, still has the words of."""
    return tuple(date for date in dates if date.words in text)


def spelt_out(text: str, dates: Iterable[ResolvedDate]) -> str:
    """As in "Dentist tomorrow (2026-12-26)": for searching and comparing, and never stored.

    Version 0.1.0 stored text in this form, so its memories compare equal to newer ones.
    """
    for date in dates_in(text, dates):
        words = rf"\b{re.escape(date.words)}\b(?:['’]s)?"
        text = re.sub(words, rf"\g<0> ({date.means})", text, count=1)
    return text
