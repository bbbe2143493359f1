"""Calendar arithmetic. It follows the wall clock, so a day may last 23 or 25 hours."""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from typing import Literal

from keepwell.domain import Period

Tense = Literal["past", "future", "unknown"]

_MINUTES = {"minute": 1, "hour": 60}
_DAYS = {"day": 1, "week": 7, "weekend": 7, "fortnight": 14}
_MONTHS = {"month": 1, "quarter": 3, "year": 12}
_SEASON_STARTS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
_SOUTHERN_ZONES = (
    "Africa/Johannesburg",
    "America/Argentina/",
    "America/Asuncion",
    "America/Montevideo",
    "America/Santiago",
    "America/Sao_Paulo",
    "Australia/",
    "Pacific/Auckland",
)


def shift(moment: datetime, count: int, unit: str) -> datetime:
    """`count` units later. A day that the month lacks becomes its last."""
    if unit in _MINUTES:
        elapsed = timedelta(minutes=count * _MINUTES[unit])
        return (moment.astimezone(UTC) + elapsed).astimezone(moment.tzinfo)
    if unit in _DAYS:
        return moment + timedelta(days=count * _DAYS[unit])
    year, month = divmod(moment.year * 12 + moment.month - 1 + count * _MONTHS[unit], 12)
    first = moment.replace(year=year, month=month + 1, day=1)
    last = (first + timedelta(days=31)).replace(day=1) - timedelta(days=1)
    return first.replace(day=min(moment.day, last.day))


def around(moment: datetime, unit: str, offset: int = 0) -> Period:
    """The calendar unit that holds `moment`, or one `offset` later. Weeks start on Monday."""
    start = moment.replace(hour=0, minute=0, second=0, microsecond=0, fold=0)
    if unit in _MONTHS:
        start = start.replace(month=start.month - (start.month - 1) % _MONTHS[unit], day=1)
    elif unit != "day":
        start -= timedelta(days=start.weekday())
    start = shift(start, offset, unit)
    end = shift(start, 1, unit)
    return Period(end - timedelta(days=2) if unit == "weekend" else start, end)


def dated(now: datetime, year: int, month: int = 1, day: int = 1, unit: str = "day") -> Period:
    """The unit around a date, in the zone of `now`. ValueError if there is no such date."""
    return around(datetime(year, month, day, tzinfo=now.tzinfo), unit)


def season(now: datetime, name: str, year: int) -> Period:
    """The season that starts in `year`, in the hemisphere of the user's zone."""
    month = _SEASON_STARTS[name]
    if str(now.tzinfo).startswith(_SOUTHERN_ZONES):
        month = (month + 5) % 12 + 1
    start = dated(now, year, month).start
    return Period(start, shift(start, 3, "month"))


def third(period: Period, index: int) -> Period:
    """The early (0), middle (1) or late (2) part, in whole days, or whole months of a year."""
    days = (period.end - period.start).days
    if days < 3:
        return period
    step, unit = (4, "month") if days in (365, 366) else (max(days // 3, 1), "day")
    if days == 7:
        # People count a week's parts in working days.
        return Period(
            shift(period.start, (0, 1, 3)[index], unit), shift(period.start, (3, 4, 7)[index], unit)
        )
    end = period.end if index == 2 else shift(period.start, step * (index + 1), unit)
    return Period(shift(period.start, step * index, unit), end)


def choose(candidates: Iterable[Period], now: datetime, tense: Tense) -> Period:
    """Of a recurring period's turns, the nearest on the side that the tense points to."""
    turns = list(candidates)
    sided = [
        turn
        for turn in turns
        if (tense != "past" or turn.start <= now) and (tense != "future" or turn.end > now)
    ]
    return min(sided or turns, key=lambda turn: max(turn.start - now, now - turn.end))
