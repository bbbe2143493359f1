"""Writing down which day a relative date meant, so that it still means that day later."""

import re
from datetime import datetime

from keepwell.domain import MAX_CONTENT, Period
from keepwell.policies.dates import wording
from keepwell.policies.dates.mentions import scan
from keepwell.policies.dates.periods import around, shift
from keepwell.policies.dates.phrases import Reading
from keepwell.policies.dates.wording import HABITUAL, any_of, says

_QUOTED = re.compile(
    r'"[^"\n]*"|“[^“”\n]*”|«[^«»\n]*»|(?<!\w)[\'‘](?:[^\'‘\n]|\'(?=\w)){1,300}\'(?!\w)|^>.*',
    re.MULTILINE,
)
# A capital in the middle of a sentence marks a title: "the film Tomorrow Never Dies".
_TITLE_WORD = re.compile(r"Yesterday|To(?:day|morrow|night)|(?:Last|Next|This) (?:Night|Week|Year)")
_MID_SENTENCE = re.compile(r"\b[a-z]+ (?:[A-Z]\w* ){0,4}$")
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
_ONE_OFF = any_of(
    "appointment dentist doctor interview flight exam deadline party wedding launch demo surgery"
)


def pin_dates(text: str, now: datetime) -> str:
    """The text with its relative dates spelt out: "tomorrow" becomes "tomorrow (2026-12-26)".

    Code, quotations, habits and pinned dates stay as they are, and so does a text that pins would
    take past the limit for a memory.
    """
    prose = wording.blank(_QUOTED, wording.prose(text))
    pieces, copied = [], 0
    for start, reading in scan(prose, now):
        leading, trailing = wording.before(prose, start), wording.after(prose, reading.end)
        titled = _TITLE_WORD.match(prose, start) and _MID_SENTENCE.search(leading)
        if not titled and _means_one_time(reading, leading, trailing):
            end = reading.end + (2 if trailing.startswith("'s") else 0)
            yearly = says("year", prose[max(reading.end - 16, start) : reading.end])
            pieces += [text[copied:end], f" ({_label(reading.period, yearly)})"]
            copied = end
    pinned = "".join(pieces) + text[copied:]
    return pinned if len(pinned) <= MAX_CONTENT else text


def _means_one_time(reading: Reading, leading: str, trailing: str) -> bool:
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
        "weekday": tense != "unknown" or says(_ONE_OFF, sentence),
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
