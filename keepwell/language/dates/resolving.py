"""Working out which day a relative date meant, so that it still means that day later."""

import re
from collections.abc import Sequence
from datetime import datetime

from keepwell.domain import MAX_DATES, Period, ResolvedDate
from keepwell.language.dates import wording
from keepwell.language.dates.mentions import scan
from keepwell.language.dates.periods import around, shift
from keepwell.language.dates.phrases import WEEKDAY, WEEKDAYS, DateReading
from keepwell.language.dates.titles import ONE_OFF, is_title
from keepwell.language.dates.wording import HABITUAL, any_of, pattern, says

_QUOTED = re.compile(
    r'"[^"\n]*"|“[^“”\n]*”|«[^«»\n]*»|(?<!\w)[\'‘](?:[^\'‘\n]|\'(?=\w)){1,300}\'(?!\w)|^>.*',
    re.MULTILINE,
)
# What a program does with a date, it does on every day.
_DESCRIBES = any_of(
    """covers shows displays returns defaults? means includes excludes compares filters lists
    summari[sz]es aggregates fetches selects counts keeps reads uses parses accepts says
    labell?ed called titled word phrase"""
)
_CONDITIONAL = r"^\W*(?:if|when)\b"
_SPEAKER = any_of("i my we our user")
_DURATION = any_of(
    "can could should must within expire times?_out runs? finishes completes? builds? takes?"
)
_LOOKS_AHEAD = any_of("until till til through by before") + " $"


def resolve_dates(
    text: str,
    said: datetime,
    *,
    valid_from: datetime | None = None,
    known: Sequence[ResolvedDate] = (),
) -> tuple[ResolvedDate, ...]:
    """What the text's relative dates meant: not those in code, quotations, titles or habits.

    `valid_from` is the start that the caller gave. A date that can mean it does. If none can, the
    text was said back then. Words that are `known` from an earlier wording keep their meaning.
    """
    prose = wording.blank(_QUOTED, wording.prose(text))
    readings = list(scan(prose, said))
    if valid_from and valid_from < said and not any(_holds(r, valid_from) for _, r in readings):
        readings = list(scan(prose, valid_from))
    meant: dict[str, list[str]] = {}
    for date in known:
        meant.setdefault(date.words.lower(), []).append(date.means)
    found: list[ResolvedDate] = []
    for start, reading in readings:
        words = text[start : reading.end]
        leading, trailing = wording.before(prose, start), wording.after(prose, reading.end)
        if is_title(prose, start, reading.end):
            continue
        earlier = meant.get(words.lower(), [])
        still_once = earlier and not says(HABITUAL, f"{leading} {trailing}")
        if still_once or _means_one_time(reading, leading, trailing):
            period = reading.period
            if valid_from and _names_day(words, leading, valid_from, said):
                period = around(valid_from, "day")
            label = _label(period, says("year", words[-16:]))
            found += [ResolvedDate(words, means) for means in earlier or [label]]
    return tuple(dict.fromkeys(found))[:MAX_DATES]


def _holds(reading: DateReading, moment: datetime) -> bool:
    return reading.form != "absolute" and reading.period.start <= moment < reading.period.end


def _names_day(words: str, leading: str, day: datetime, said: datetime) -> bool:
    """Whether the words are the weekday on which the memory starts, and not a later one."""
    named = pattern(rf"(?:(?:last|this|next) )?{WEEKDAY}(?: \w+)?$").match(words)
    if not named or WEEKDAYS[day.weekday()] != named["weekday"][:3].lower():
        return False
    return not says(_LOOKS_AHEAD, leading) and (day > said or not says("^next", words))


def _means_one_time(reading: DateReading, leading: str, trailing: str) -> bool:
    if reading.form == "absolute" or says(r"^(?:'s)? \(\d", trailing):
        return False
    sentence = f"{leading} {trailing}"
    tense = wording.tense(leading, trailing)
    # "Starting tomorrow I run every day" is a habit with a first day.
    bounded = says(any_of("starting since from as_of until effective") + " $", leading)
    if says(HABITUAL, sentence) and not (bounded and reading.form == "deictic"):
        return False
    if tense == "unknown" and (says(_DESCRIBES, leading) or says(_CONDITIONAL, leading)):
        return False
    if trailing.startswith("'s"):
        return tense != "unknown" and not says(r"^'s (?:date|time|world)", trailing)
    return {
        "deictic": True,
        "ahead": tense == "future" or not says(_DURATION, leading),
        "rolling": tense != "unknown" or says(_SPEAKER, sentence),
        "weekday": tense != "unknown" or says(ONE_OFF, sentence),
        # "We married in June" may be any June.
        "yearless": tense == "future" and not says(any_of("birthday anniversary"), sentence),
    }[reading.form]


def _label(period: Period, yearly: bool) -> str:
    first, last = period.start.date().isoformat(), shift(period.end, -1, "day").date().isoformat()
    if yearly and period == around(period.start, "year"):
        return first[:4]
    if period == around(period.start, "month"):
        return first[:7]
    return first if last <= first else f"{first} to {last}"
