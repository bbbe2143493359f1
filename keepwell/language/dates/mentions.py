"""Finding date phrases in text, including those built on others: "the week before 9 June"."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime

from keepwell.domain import Period
from keepwell.language.dates import wording
from keepwell.language.dates.periods import around, dated, shift, third
from keepwell.language.dates.phrases import (
    COUNT,
    RULES,
    UNIT,
    WEEKDAY,
    WEEKDAYS,
    DateContext,
    DateReading,
    Form,
    Match,
    count_of,
)
from keepwell.language.dates.wording import pattern, says


@dataclass(frozen=True)
class DateMention:
    """`text[start:end]` names `period`."""

    start: int
    end: int
    period: Period
    form: Form


# A date is never part of a version, a path, an amount or an identifier.
_STARTS = re.compile(r"(?<![\w./:#$€£@=+\\-])[A-Za-z0-9]")
_ENDS = r"(?![\w/(=]|[-.:,]\d|[-.][a-z])"
# Every phrase holds one of these, and most text holds none.
_SIGN = (
    r"\d|day\b|days\b|\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|to(?:night|morrow)|night"
    r"|morning|afternoon|evening|minute|hour|week|fortnight|month|quarter|year|spring|summer|autumn"
    r"|fall|winter)"
)
_LONGEST_LEAD = 40
# Keeps a pasted table of dates from holding up a write.
_MOST_PHRASES = 2_000
_PIN = r"(?:'s)? \((\d{4})(?:-(\d\d)(?:-(\d\d)(?: to (\d{4})-(\d\d)-(\d\d))?)?)?\)"
_THIRDS = {"early": 0, "beginning": 0, "start": 0, "mid": 1, "middle": 1, "late": 2, "end": 2}
_ORDINALS = {"first": 0, "second": 1, "third": 2, "fourth": 3, "last": -1, "final": -1}


def find_dates(text: str, now: datetime) -> list[DateMention]:
    """The dates that the text names outside code, in order and without overlap.

    One with no year, or a bare weekday, is the nearest on the side that the sentence's tense
    points to. One that is spelt out, as in "tomorrow (2026-12-26)", means that. Reading stops after
    2,000 phrases that look like dates.
    """
    return [
        DateMention(start, reading.end, _with_slack(reading), reading.form)
        for start, reading in scan(wording.prose(text), now)
    ]


def scan(text: str, now: datetime) -> Iterator[tuple[int, DateReading]]:
    """Where each date phrase starts, and how it reads."""
    reached = tried = 0
    for sign in pattern(_SIGN).finditer(text):
        for word in _STARTS.finditer(text, max(reached, sign.start() - _LONGEST_LEAD), sign.end()):
            start = word.start()
            if start < reached:
                continue
            reached = start + 1
            if not pattern(_OPENING).match(text, start):
                continue
            if (tried := tried + 1) > _MOST_PHRASES:
                return
            leading = wording.before(text, start)
            tense = wording.tense(leading, wording.after(text, start))
            ahead = tense == "past" and wording.may_look_ahead(leading)
            context = DateContext(now, tense, wording.last_word(leading), may_look_ahead=ahead)
            if reading := _read(text, start, context):
                reading = _as_pinned(text, reading, now)
                reached = reading.end
                yield start, reading


def _with_slack(reading: DateReading) -> Period:
    period, days = reading.period, reading.slack_days
    return Period(shift(period.start, -days, "day"), shift(period.end, days, "day"))


def _read(text: str, start: int, context: DateContext, depth: int = 2) -> DateReading | None:
    """The longest phrase at `start`, built on at most `depth` others."""
    readings = []
    for source, rule in RULES:
        if match := pattern(source + _ENDS).match(text, start):
            try:
                readings.append(rule(match, context))
            except ValueError:
                return None  # The calendar has no such day.
    for source, compound in _COMPOUNDS if depth else ():
        if match := pattern(source).match(text, start):
            readings.append(compound(match, context, depth - 1))
    return max(filter(None, readings), key=lambda reading: reading.end, default=None)


def _inner(match: Match, context: DateContext, depth: int) -> DateReading | None:
    return _read(match.string, match.end(), replace(context, previous="", nested=True), depth)


def _part(match: Match, context: DateContext, depth: int) -> DateReading | None:
    whole = _inner(match, context, depth)
    if not whole and (own := pattern(_THE_UNIT).match(match.string, match.end())):
        # "The end of the month" recurs, like a date with no year.
        whole = DateReading(own.end(), around(context.now, own[1].lower()), "yearless")
    return whole and replace(whole, period=third(whole.period, _THIRDS[match["part"].lower()]))


def _nth(match: Match, context: DateContext, depth: int) -> DateReading | None:
    if not (whole := _inner(match, context, depth)):
        return None
    index, unit = _ORDINALS[match["nth"].lower()], (match["unit"] or "day").lower()
    start, end = whole.period.start, whole.period.end
    if match["weekday"] or unit == "weekend":
        weekday = WEEKDAYS.index((match["weekday"] or "sat")[:3].lower())
        origin = shift(end if index < 0 else start, index, "week")
        first = shift(origin, (weekday - origin.weekday()) % 7, "day")
        return replace(whole, period=around(first, unit))
    count, unit = (2, "quarter") if unit == "half" else (1, unit)
    if count == 2 and (days := (end - start).days) < 365:
        count, unit = days // 2, "day"
    first = shift(end if index < 0 else start, index * count, unit)
    last = min(shift(first, count, unit), end)
    return replace(whole, period=Period(first, last)) if start <= first < last else None


def _beside(match: Match, context: DateContext, depth: int) -> DateReading | None:
    if not (anchor := _inner(match, context, depth)):
        return None
    sign = -1 if match["side"].lower() == "before" else 1
    unit = (match["unit"] or "day").lower()
    start, end = anchor.period.start, anchor.period.end
    day = start if sign < 0 else shift(end, -1, "day")
    if match["weekday"] or unit == "weekend":
        weekday = WEEKDAYS.index((match["weekday"] or ("sun" if sign < 0 else "sat"))[:3].lower())
        days = (sign * (weekday - day.weekday())) % 7 or 7
        period = around(shift(day, sign * days, "day"), unit)
    elif match["count"]:
        period = around(shift(day, sign * count_of(match["count"])[0], unit), "day")
        return replace(anchor, period=period, slack_days=0 if unit in ("day", "hour") else 3)
    elif sign < 0:
        period = Period(shift(start, -1, unit), start)
    else:
        period = Period(end, shift(end, 1, unit))
    return replace(anchor, period=period)


def _week_of(match: Match, context: DateContext, depth: int) -> DateReading | None:
    day = _inner(match, context, depth)
    return day and replace(day, period=around(day.period.start, match["unit"].lower()))


def _range(match: Match, context: DateContext, depth: int) -> DateReading | None:
    first = _inner(match, context, depth)
    joint = "and" if match[0].lower() == "between " else "to|until|till|through|-|–"
    link = first and pattern(f" (?:{joint}) ").match(match.string, first.end)
    last = link and _inner(link, context, depth)
    if not (first and link and last):
        return None
    form = first.form if first.form != "absolute" else last.form
    # An end that recurs takes its place from the other end.
    if last.form in ("yearless", "weekday"):
        last = _inner(link, DateContext(first.period.start, "future", ""), depth)
        form = first.form
    elif first.form in ("yearless", "weekday"):
        first = _inner(match, DateContext(shift(last.period.end, -1, "day"), "past", ""), depth)
        form = last.form
    if not (first and last and first.period.start < last.period.end):
        return None
    return DateReading(last.end, Period(first.period.start, last.period.end), form)


def _as_pinned(text: str, reading: DateReading, now: datetime) -> DateReading:
    pin = pattern(_PIN).match(text, reading.end)
    if not pin or reading.form == "absolute":
        return reading
    parts = [int(part) for part in pin.groups() if part]
    # In "sold last week (2000)" the number is not a year.
    yearly = says("year", text[max(reading.end - 16, 0) : reading.end])
    if len(parts) == 1 and not yearly:
        return reading
    unit = ("year", "month", "day")[min(len(parts), 3) - 1]
    year, month, day = [*parts, 1, 1][:3]
    try:
        first = dated(now, year, month, day, unit)
        last = dated(now, parts[3], parts[4], parts[5]) if parts[3:] else first
    except (ValueError, OverflowError):
        return reading
    return DateReading(pin.end(), Period(first.start, max(first.end, last.end)), "absolute")


_THE_UNIT = r"(?:the )?(week|month|quarter|year)\b"
_COMPOUNDS: tuple[tuple[str, Callable[[Match, DateContext, int], DateReading | None]], ...] = (
    (r"(?P<part>early|mid|late)[ -](?:in )?", _part),
    (r"(?:the )?(?P<part>beginning|start|middle|end) of ", _part),
    (
        rf"(?:the )?(?P<nth>{'|'.join(_ORDINALS)}) "
        rf"(?:(?P<unit>day|weekend|week|month|quarter|half)|{WEEKDAY}) (?:of|in) ",
        _nth,
    ),
    (rf"(?:the |{COUNT} )?(?:{UNIT}|{WEEKDAY}) (?P<side>before|after) ", _beside),
    (r"the (?P<unit>weekend|week) of ", _week_of),
    (r"between |from ", _range),
)
# One cheap test for "some rule could match here", before the sentence is read for its tense.
_OPENING = "|".join(
    re.sub(r"\(\?P<\w+>", "(?:", source).replace("(?P=mark)", ".")
    for source, _ in (*RULES, *_COMPOUNDS)
)
