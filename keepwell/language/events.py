"""When the thing that a memory tells of happens, as against when the memory holds true."""

import re
from dataclasses import replace
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from dateutil.relativedelta import relativedelta

from keepwell.domain import Memory, Period
from keepwell.language.dates import find_dates

LONGEST_EVENT = timedelta(days=32)
_LONGEST_TEXT = 600
_YEARLY = re.compile(r"(?i)\b(?:birthday|anniversary|date of birth|born on|every year)\b")


def with_event(memory: Memory, zone: ZoneInfo) -> Memory:
    """With the first date that its text names, if that is an episode's, yearly or still to come."""
    if memory.kind == "procedure" or len(memory.content) > _LONGEST_TEXT:
        return memory
    said = min(memory.stated_at, memory.valid_from).astimezone(zone)
    for found in find_dates(memory.spelt_out, said):
        start, end = found.period.start, found.period.end
        if end - start > LONGEST_EVENT:
            continue
        one_day = end - start < timedelta(hours=26)
        if one_day and memory.kind != "episode" and _YEARLY.search(memory.content):
            return replace(memory, happens_at=start, happens_until=None)
        # Any other date that wasn't resolved is a habit's: "swims on Friday", "prunes in March".
        fixed = found.form == "absolute" or (found.form == "yearless" and one_day)
        if memory.kind == "episode" or (start > said and fixed):
            return replace(memory, happens_at=start, happens_until=end)
    return memory


def occasion(memory: Memory, after: datetime) -> Period | None:
    """When it happens. Of a yearly event, the first time that isn't over by `after`."""
    if memory.happens_at is None:
        return None
    if memory.happens_until:
        return Period(memory.happens_at, memory.happens_until)
    first = memory.happens_at.astimezone(after.tzinfo)
    starts = (first + relativedelta(year=after.year + ahead) for ahead in (0, 1))
    return next(Period(s, s + timedelta(days=1)) for s in starts if s + timedelta(days=1) > after)
