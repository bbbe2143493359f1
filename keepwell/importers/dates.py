"""Dates as exports and spreadsheets spell them. Day and month are never guessed."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from decimal import Decimal

from dateutil import parser

from keepwell.importers.records import DateOrder, NeedsChoice, Origin

_YEAR_LAST = re.compile(r"(?<![\d:./-])(\d\d?) ?([./ -]) ?(\d\d?) ?\2 ?(\d{4}|\d\d)(?![\d:])")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?(?:[eE]\+?\d+)?")
_CJK = re.compile(r"(\d{4})[年년] ?(\d\d?)[月월] ?(\d\d?)[日일]")
# The parser takes UTC+2 as POSIX does, for two hours behind. JavaScript adds the zone's name.
_NAMED_OFFSET = re.compile(r" ?(?:GMT|UTC) ?([+-]\d[\d:]*)(?: \([^()]*\))?$", re.IGNORECASE)
_NO_DATE = frozenset({"", "-", "unknown", "n/a", "na", "none", "null", "never", "no date", "0"})
_LONGEST = 80
# Abbreviations such as IST and CST name several zones, so they aren't here.
_OFFSETS = {"EST": -5, "EDT": -4, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "CET": 1, "CEST": 2}
_SERIAL_DAYS = range(10_000, 80_000)


class Dates:
    """Reads one file's dates, and notes what they show about the order of day and month."""

    def __init__(self, zone: tzinfo, order: DateOrder | None) -> None:
        self._zone = zone
        self._order = order
        self._shown: set[DateOrder] = set()
        self._ambiguous: tuple[Origin, str] | None = None

    def read(self, value: object, origin: Origin) -> datetime | None:
        """None when there is no date. Raises ValueError for one that can't be read."""
        if value is None:
            return None
        if isinstance(value, bool) or not isinstance(value, str | int | float | Decimal):
            raise ValueError("not a date")
        text = " ".join(str(value).split())
        if text.lower() in _NO_DATE:
            return None
        try:
            moment = self._parse(text, origin)
            moment = moment if moment.tzinfo else moment.replace(tzinfo=self._zone)
            if not 1900 <= moment.astimezone(UTC).year < 9999:
                raise ValueError("not a likely date")
        except (ArithmeticError, OSError) as error:
            raise ValueError("not a date") from error
        return moment

    def settled_order(self) -> DateOrder | None:
        """The order that the dates read so far show. Raises if it matters and they don't."""
        if len(self._shown) == 1:
            return next(iter(self._shown))
        if self._ambiguous:
            origin, value = self._ambiguous
            raise NeedsChoice(
                f'{origin}: the date "{value}" could be day first or month first; '
                "pass --date-order dmy or --date-order mdy",
                "date_order",
                ("dmy", "mdy"),
            )
        return None

    def _parse(self, text: str, origin: Origin) -> datetime:
        if len(text) > _LONGEST:
            raise ValueError("too long for a date")
        if _NUMBER.fullmatch(text):
            return _from_number(text)
        with suppress(ValueError):
            return datetime.fromisoformat(text)
        if found := _YEAR_LAST.search(text):
            text = text.replace(found[0], self._year_first(found, origin))
        text = _NAMED_OFFSET.sub(r" \1", _CJK.sub(r"\1-\2-\3", text))
        # The parser fills what is missing from its default, so two defaults expose a missing year.
        one, other = (
            parser.parse(text, default=datetime(year, 1, 1), tzinfos=_zone)  # noqa: DTZ001
            for year in (2000, 2004)
        )
        if one.year != other.year:
            raise ValueError("no year")
        return one

    def _year_first(self, found: re.Match[str], origin: Origin) -> str:
        first, second, year = int(found[1]), int(found[3]), int(found[4])
        if year < 100:
            year += 2000 if year < 69 else 1900
        order = self._order
        if max(first, second) > 12:
            order = "dmy" if first > 12 else "mdy"
        elif order is None and first != second:
            self._ambiguous = self._ambiguous or (origin, found[0])
            raise ValueError("day and month can't be told apart")
        day, month = (first, second) if order == "dmy" else (second, first)
        # This raises for an impossible date, which must not count as evidence.
        spelled = datetime(year, month, day, tzinfo=UTC).date().isoformat()
        if order and day > 12:
            self._shown.add(order)
        return spelled


def _from_number(text: str) -> datetime:
    number = float(text.replace(",", "."))
    if int(number) in _SERIAL_DAYS:
        spreadsheet_epoch = datetime(1899, 12, 30)  # noqa: DTZ001
        return spreadsheet_epoch + timedelta(seconds=round(number * 86_400))
    if text.isdigit() and len(text) == 8:
        return datetime.fromisoformat(text)
    if number < 1e8:
        raise ValueError("too small for a timestamp")
    # Milliseconds and finer units are told from seconds by their size.
    while number > 1e11:
        number /= 1000
    return datetime.fromtimestamp(number, UTC)


def _zone(name: str | None, offset: int | None) -> tzinfo | None:
    if offset is not None:
        return timezone(timedelta(seconds=offset))
    if name is None:
        return None
    if name not in _OFFSETS:
        raise ValueError("unknown time zone")
    return timezone(timedelta(hours=_OFFSETS[name]))
