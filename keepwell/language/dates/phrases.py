"""Date phrases that stand alone, such as "last Tuesday" and "7 May 2023", and their periods."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from keepwell.domain import Period
from keepwell.language.dates import periods
from keepwell.language.dates.periods import Tense, around, choose, dated, shift
from keepwell.language.dates.wording import any_of, says

# How a phrase gets its place in time: by itself, from today, by counting on from today, as a
# stretch that reaches today, or as one turn of something that recurs.
Form = Literal["absolute", "deictic", "ahead", "rolling", "weekday", "yearless"]


@dataclass(frozen=True, slots=True)
class DateReading:
    end: int
    period: Period
    form: Form
    slack_days: int = 0


@dataclass(frozen=True, slots=True)
class DateContext:
    now: datetime
    tense: Tense
    previous: str
    # Inside a longer date phrase, "May" or "2023" needs no other sign of being a date.
    nested: bool = False
    may_look_ahead: bool = False


Match = re.Match[str]
_LONG_AGO = timedelta(days=270)
Rule = tuple[str, Callable[[Match, DateContext], DateReading | None]]

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_NUMBERS = "one two three four five six seven eight nine ten eleven twelve"
_COUNTS = {word: (n, n) for n, word in enumerate(_NUMBERS.split(), 1)} | {
    "a": (1, 1),
    "an": (1, 1),
    "fifteen": (15, 15),
    "twenty": (20, 20),
    "thirty": (30, 30),
    "couple": (2, 2),
    "few": (2, 5),
    "several": (3, 7),
}
_NAMED_DAYS = {"yesterday": -1, "last": -1, "tomorrow": 1}
_OFFSETS = {"last": -1, "past": -1, "this": 0, "next": 1, "coming": 1}

MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b"
)
WEEKDAY = r"(?P<weekday>(?:mon|tues|wednes|thurs|fri|satur|sun)day)\b"
COUNT = rf"(?P<count>\d{{1,3}}|(?:a )?(?:couple|few)(?: of)?|{'|'.join(_COUNTS)})"
UNIT = r"(?P<unit>minute|hour|day|weekend|week|fortnight|month|quarter|year)s?\b"
_YEAR = r"(?P<year>(?:19|20)\d\d)\b"
_DAY = r"(?P<day>[0-3]?\d)(?P<ordinal>st|nd|rd|th)?\b"
_LAST_DAY = r"(?:(?: ?[-–] ?| to | and | until )(?P<last>[0-3]?\d)(?:st|nd|rd|th)?\b)?"
_SOME_YEAR = rf"(?:\.?,? (?:of )?(?:{_YEAR}|(?P<which>last|this|next) year\b))?"
_SEASON = r"(?P<season>spring|summer|autumn|fall|winter)\b"
_WHICH = r"(?:this (?=past|coming))?(?P<which>last|past|this|next|coming)"
_DAY_NAME = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},? (?:the )?)?"
_PART_OF_DAY = r"(?: (?:morning|afternoon|evening|night)\b)?"

_INTRODUCES = any_of("in during since until till through throughout before after starting around")
_MAY_INTRODUCE = any_of("from by for of to effective beginning")
_ALSO_NAMES = any_of("jan april may june august")
_DETERMINER = any_of("the a my our your his her their its every each")
_RECURS = any_of("every each other first second third last black cyber good")
_GOES_ON = r"(?! ?[^\w\s]| ?$| " + any_of(
    """i we you he she they it the a an my our and or but so when while with at in on to for from
    of as after before because if is was user this that there onwards? did do what"""
)
_COUNTED = r"%| ?" + any_of(r"ms px [kmgt]b usd eur gbp (?!was|has|this|his|its)[a-z]{2,}s")


def count_of(words: str) -> tuple[int, int]:
    """The least and the most that a count such as "3" or "a few" may mean."""
    word = words.lower().removesuffix(" of").split()[-1]
    return (int(word), int(word)) if word.isdigit() else _COUNTS[word]


def _rest(match: Match) -> str:
    return match.string[match.end() : match.end() + 30]


def _month(match: Match) -> int:
    return _MONTHS.index(match["month"][:3].lower()) + 1


def _in_some_year(
    match: Match, context: DateContext, build: Callable[[int], Period]
) -> DateReading:
    """In the year that the phrase names, else in the one that the tense suggests."""
    year = context.now.year
    if match["year"]:
        return DateReading(match.end(), build(int(match["year"])), "absolute")
    if match["which"]:
        return DateReading(match.end(), build(year + _OFFSETS[match["which"].lower()]), "deictic")
    turns = []
    for candidate in range(year - 4, year + 5):
        try:
            turns.append(build(candidate))
        except ValueError:
            continue  # 29 February
    period = choose(turns, context.now, context.tense)
    # People give the year of what is that long ago.
    if context.may_look_ahead and context.now - period.end > _LONG_AGO:
        period = choose(turns, context.now, "future")
    return DateReading(match.end(), period, "yearless")


def _turn(turns: list[Period], which: str, context: DateContext) -> Period:
    """The last, next or present turn of something that recurs."""
    now, offset = context.now, _OFFSETS[which.lower()]
    if offset:
        others = [turn for turn in turns if not turn.start <= now < turn.end]
        return choose(others, now, "past" if offset < 0 else "future")
    return choose(turns, now, context.tense)


def _iso(match: Match, context: DateContext) -> DateReading | None:
    year, month = int(match["year"]), int(match["month"])
    if match["day"]:
        return DateReading(
            match.end(), dated(context.now, year, month, int(match["day"])), "absolute"
        )
    return DateReading(match.end(), dated(context.now, year, month, unit="month"), "absolute")


def _slashed(match: Match, context: DateContext) -> DateReading | None:
    month, day = sorted((int(match["a"]), int(match["b"])))
    if month != day <= 12:
        return None
    return DateReading(match.end(), dated(context.now, int(match["year"]), month, day), "absolute")


def _day_of_month(match: Match, context: DateContext) -> DateReading | None:
    if not (match["year"] or match["ordinal"]):
        verb = match["month"] in ("may", "march", "mar", "dec")
        if verb and says("^" + _GOES_ON + ")", _rest(match)):
            return None
        if match.start("day") > match.start("month") and says(f"^(?:{_COUNTED})", _rest(match)):
            return None

    def build(year: int) -> Period:
        first = dated(context.now, year, _month(match), int(match["day"]))
        last = dated(context.now, year, _month(match), int(match["last"] or match["day"]))
        return Period(first.start, max(first.end, last.end))

    return _in_some_year(match, context, build)


def _whole_month(match: Match, context: DateContext) -> DateReading | None:
    name = match["month"]
    if not (match["year"] or match["which"]):
        introduced = context.nested or says(_INTRODUCES, context.previous)
        if says(_MAY_INTRODUCE, context.previous) and not introduced:
            # "a note from April" may name a person.
            introduced = (
                not says(_ALSO_NAMES, name)
                or context.tense == "future"
                or says(r"^ on(?:wards?|,|\.|$| I| we)", _rest(match))
            )
        if not introduced or (name == "may" and says("^" + _GOES_ON + ")", _rest(match))):
            return None
        someone = r"^(?:'s| (?-i:[A-Z][a-z])| [a-z]+(?:[^s\W]s|ed)\b)"
        if context.previous != "in" and says(_ALSO_NAMES, name) and says(someone, _rest(match)):
            return None
    return _in_some_year(
        match, context, lambda year: dated(context.now, year, _month(match), unit="month")
    )


def _whole_year(match: Match, context: DateContext) -> DateReading | None:
    introduced = says(rf"{_INTRODUCES}|^(?:from|by|year)$", context.previous)
    if not (introduced or context.nested) or says(f"^(?:{_COUNTED})", _rest(match)):
        return None
    return DateReading(match.end(), dated(context.now, int(match["year"]), unit="year"), "absolute")


def _quarter(match: Match, context: DateContext) -> DateReading | None:
    if not (match["year"] or context.nested or says(_INTRODUCES + "|^by$", context.previous)):
        return None
    month = int(match["quarter"]) * 3
    return _in_some_year(match, context, lambda y: dated(context.now, y, month, unit="quarter"))


def _season(match: Match, context: DateContext) -> DateReading | None:
    if not (match["year"] or match["which"]):
        introduced = context.nested or says(_INTRODUCES + "|^over$", context.previous)
        # "in Spring" is as likely to be the framework.
        if not (introduced and match["season"].islower()):
            return None
    name = match["season"].lower()
    return _in_some_year(match, context, lambda year: periods.season(context.now, name, year))


def _named_day(match: Match, context: DateContext) -> DateReading | None:
    if match["name"].lower() == "last" and says(_DETERMINER, context.previous):
        return None
    offset = _NAMED_DAYS.get(match["name"].lower(), 0)
    return DateReading(match.end(), around(context.now, "day", offset), "deictic")


def _weekdays(now: datetime, name: str) -> list[Period]:
    offset = WEEKDAYS.index(name[:3].lower()) - now.weekday()
    return [around(now, "day", offset + weeks * 7) for weeks in (-1, 0, 1)]


def _weekday(match: Match, context: DateContext) -> DateReading | None:
    if says(_RECURS, context.previous) or says(_DETERMINER, context.previous):
        return None
    tense: Tense = "past" if context.tense == "past" else "future"
    turns = _weekdays(context.now, match["weekday"])
    if context.previous == "on" and not context.nested:
        # Nobody calls today "on Friday".
        turns = [turn for turn in turns if turn != around(context.now, "day")]
    return DateReading(match.end(), choose(turns, context.now, tense), "weekday")


def _weekday_of_week(match: Match, context: DateContext) -> DateReading | None:
    day = _weekdays(context.now, match["weekday"])[1 + _OFFSETS[match["which"].lower()]]
    return DateReading(match.end(), day, "deictic")


def _adjacent(match: Match, context: DateContext) -> DateReading | None:
    """A unit, weekday, month or season after "last", "this" or "next"."""
    if says(_DETERMINER, context.previous) or says(r"^ of\b", _rest(match)):
        return None
    now, which, named = context.now, match["which"].lower(), match.groupdict()
    years = range(now.year - 2, now.year + 2)
    if unit := (named.get("unit") or "").lower():
        offset = _OFFSETS[which]
        if unit == "weekend" and now.weekday() < 5:
            offset = -1 if which == "this" and context.tense == "past" else offset
            offset = 0 if which == "coming" else offset
        return DateReading(match.end(), around(now, unit, offset), "deictic")
    if named.get("weekday"):
        turns = _weekdays(now, match["weekday"])
        context = DateContext(
            now, "past" if context.tense == "past" else "future", context.previous
        )
    elif named.get("season"):
        turns = [periods.season(now, match["season"].lower(), year) for year in years]
    elif match["month"] in ("may", "march") and says("^" + _GOES_ON + ")", _rest(match)):
        return None
    else:
        turns = [dated(now, year, _month(match), unit="month") for year in years]
    return DateReading(match.end(), _turn(turns, which, context), "deictic")


def _counted(match: Match, now: datetime, sign: int, form: Form) -> DateReading:
    unit = match["unit"].lower()
    near, far = (shift(now, sign * count, unit) for count in count_of(match["count"]))
    # "Two weeks ago" is that day, give or take a few.
    slack = 3 if unit in ("week", "fortnight") else 0
    grain = unit if unit in ("weekend", "month", "quarter", "year") else "day"
    period = Period(around(min(near, far), grain).start, around(max(near, far), grain).end)
    return DateReading(match.end(), period, form, slack)


def _ago(match: Match, context: DateContext) -> DateReading | None:
    return _counted(match, context.now, -1, "deictic")


def _from_now(match: Match, context: DateContext) -> DateReading | None:
    return _counted(match, context.now, 1, "deictic")


def _ahead(match: Match, context: DateContext) -> DateReading | None:
    # "We built it in 3 days" tells how long it took.
    return None if context.tense == "past" else _counted(match, context.now, 1, "ahead")


def _rolling(match: Match, context: DateContext) -> DateReading | None:
    which, unit, now = match["which"].lower(), match["unit"].lower(), context.now
    if not match["count"] and which in ("last", "next"):
        # "The next week" of a story is not counted from today.
        spanned = says(any_of("in over for during within"), context.previous)
        if not spanned or unit == "day":
            return None
    if says(r"^ of\b", _rest(match)):
        return None
    if unit == "weekend" and not match["count"]:
        return DateReading(match.end(), around(now, unit, min(_OFFSETS[which], 0)), "deictic")
    far = shift(now, _OFFSETS[which] * count_of(match["count"] or "1")[1], unit)
    period = Period(around(min(now, far), "day").start, around(max(now, far), "day").end)
    return DateReading(match.end(), period, "rolling")


RULES: tuple[Rule, ...] = (
    (
        _YEAR + r"(?P<mark>[-/])(?P<month>\d\d)(?P=mark)(?P<day>\d\d)"
        r"(?:T[\d:.]{5,15}(?:Z|[+-]\d\d:?\d\d)?)?",
        _iso,
    ),
    (_YEAR + r"-(?P<month>\d\d)(?P<day>)", _iso),
    (r"(?P<a>\d\d?)(?P<mark>[./])(?P<b>\d\d?)(?P=mark)" + _YEAR, _slashed),
    (rf"{_DAY_NAME}{_DAY}{_LAST_DAY} (?:of )?{MONTH}{_SOME_YEAR}", _day_of_month),
    (rf"{_DAY_NAME}{MONTH}\.? (?:the )?{_DAY}{_LAST_DAY}{_SOME_YEAR}", _day_of_month),
    (MONTH + _SOME_YEAR, _whole_month),
    (_YEAR, _whole_year),
    (rf"q(?P<quarter>[1-4])\b{_SOME_YEAR}", _quarter),
    (rf"(?:the )?{_SEASON}{_SOME_YEAR}", _season),
    (rf"(?P<name>yesterday|today|tonight|tomorrow){_PART_OF_DAY}", _named_day),
    (r"(?P<name>last(?= night)|this(?! night)) (?:morning|afternoon|evening|night)", _named_day),
    (rf"{WEEKDAY},? (?:of )?{_WHICH} week", _weekday_of_week),
    (rf"{_WHICH} week,? (?:on )?{WEEKDAY}", _weekday_of_week),
    (WEEKDAY + _PART_OF_DAY, _weekday),
    (rf"{_WHICH} (?P<unit>weekend|week|month|quarter|year)", _adjacent),
    (rf"{_WHICH} {WEEKDAY}{_PART_OF_DAY}", _adjacent),
    (rf"{_WHICH} {_SEASON}", _adjacent),
    (rf"{_WHICH} {MONTH}", _adjacent),
    (rf"{COUNT} {UNIT} ago", _ago),
    (rf"{COUNT} {UNIT} from (?:now|today)", _from_now),
    (rf"in (?:about )?{COUNT} {UNIT}(?:'? time)?", _ahead),
    (rf"the (?P<which>last|past|next|coming) (?:{COUNT} )?{UNIT}", _rolling),
)
