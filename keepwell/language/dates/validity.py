"""When a statement says that it starts or stops holding.

A wrong answer hides a true memory, and no answer costs little, so every doubt gives None.
"""

from collections.abc import Callable
from datetime import datetime

from keepwell.language.dates import wording
from keepwell.language.dates.mentions import scan
from keepwell.language.dates.phrases import DateReading
from keepwell.language.dates.titles import is_title
from keepwell.language.dates.wording import HABITUAL, any_of, says

# A longer text is a note of many statements, which do not start or stop together.
_LONGEST = 600

_UNSURE = any_of(
    """might maybe perhaps probably possibly could would if unless whether hop(?:e|es|ing) wants?
    plan(?:s|ning|ned)? thinking considering intends? aims? needs? should supposed (?-i:may)"""
)
_NEGATED = r"n't\b|" + any_of("not never cancell?ed")
_ANOTHER_CLAUSE = (
    any_of("but although though while whereas then because who which currently for_now still")
    + r"|\b(?:am|is|are|m|re|lives?|works?)\b.* and "
    + r"|(?:\band(?! I are)|\bso|\w,) "
    + r"(?:I|we|s?he|they|it|my|our|the user|am|is|are|will|have|has)\b"
)
_FROM = any_of("starting starting_(?:on|in|from) beginning as_of effective") + " (?:the )?$"
_FROM_THEN_ON = r"^ on(?:wards?\b|,|$| (?:I|we|the user)\b)"
_UNTIL = any_of("until till til through up_to") + " (?:the )?$"
_NOT_WHEN = any_of("until till through before after by to for than about of from") + " $"
_PRESENT = any_of("am is are m re lives? works? uses? owns? likes? loves? prefers? drives?")
_OCCASION = any_of(
    """trip holiday vacation leave away visit(?:ing)? flight flying conference meeting call
    appointment deadline due release launch course class exam interview dinner lunch party wedding
    festival workshop sprint freeze maintenance tour for_(?:a|the|\\w+)_(?:day|week|weekend)s?"""
)
_NAME = r"(?-i:[A-Z])"
_CHANGE = "|".join(
    (
        r"\b(?:mov|relocat|emigrat|migrat|upgrad|transferr?)(?:e|es|ing)? "
        r"(?:back |over )?(?:to|into|in with|from|house)\b",
        r"\bswitch(?:es|ing)? (?:\w+ ){0,3}(?:to|from|jobs|teams)\b",
        r"\b(?:start|begin)(?:s|n?ing)? (?:(?:an?|my|his|her|their|the) )?(?:new )?"
        r"(?:job|role|position|work|working|school|university|as|at (?-i:[A-Z])\w*)\b",
        r"\b(?:job|role|position)\b.{0,40}\b(?:starts|begins)\b",
        rf"\bjoin(?:s|ing)? {_NAME}(?!.* for )",
        r"\b(?:join|leav)(?:e|s|es|ing)? (?:the|my|his|her) (?:\w+ )?(?:team|company|job)\b",
        any_of("becomes? becoming retir(?:e|es|ing) quitt?(?:s|ing)? tak(?:e|es|ing)_over"),
        r"\bwill (?:live|work (?:at|for)|be (?:living|based|working (?:at|for)))\b",
    )
)
_PUT_OFF = any_of("postponed delayed deferred pushed extended wait waiting")
_STAYS_FOR = r"\b(?:am|'m|user is) (?:staying )?(?:in|at|on|away|off|out)\b.* for $"

_Rule = Callable[[str, str, DateReading, datetime], datetime | None]


def stated_start(text: str, now: datetime) -> datetime | None:
    """When the statement happened or begins to hold, if it plainly says so.

    Only a change of state starts in the future: an appointment or a plan is true already.
    """
    return _agreed(text, now, _start)


def stated_end(text: str, now: datetime) -> datetime | None:
    """The future time at which the whole statement plainly stops holding."""
    return _agreed(text, now, _end)


def _agreed(text: str, now: datetime, rule: _Rule) -> datetime | None:
    """The one time that every sentence gives."""
    if len(text) > _LONGEST or "?" in text:
        return None
    answers: set[datetime | None] = set()
    for sentence in wording.sentences(wording.prose(text)):
        if says(_UNSURE, sentence):
            return None
        times = {
            rule(sentence[:start], sentence[reading.end :], reading, now)
            for start, reading in scan(sentence, now)
            if not is_title(sentence, start, reading.end)
        }
        answers |= times or {None}
    return answers.pop() if len(answers) == 1 else None


def _start(leading: str, trailing: str, reading: DateReading, now: datetime) -> datetime | None:
    start, end = reading.period.start, reading.period.end
    # The comma of "Next month, I ..." does not join two clauses.
    rest = f"{leading}\0{trailing}"
    if says(_ANOTHER_CLAUSE, rest) or trailing.startswith("'s"):
        return None
    marked = says(_FROM, leading) or (
        wording.last_word(leading) == "from"
        and (says(_FROM_THEN_ON, trailing) or leading.lower() == "from ")
    )
    if not marked and wording.last_word(leading) == "since":
        return start if start <= now else None
    if not marked and (says(_NOT_WHEN, leading) or says(f"{_NEGATED}|{HABITUAL}", rest)):
        return None
    if start > now:
        return start if (marked or says(_CHANGE, rest)) and not says(_OCCASION, rest) else None
    # Something that happened "today" or "this year" did not happen as it began.
    if end > now and not (marked or reading.form == "rolling"):
        return None
    happened = wording.tense(leading, trailing) == "past" and not says(_PRESENT, rest)
    # "We married in June" may be any June, while a change is told when it is news.
    if reading.form == "yearless" and says(any_of("born married founded built"), rest):
        return None
    return start if marked or happened else None


def _end(leading: str, trailing: str, reading: DateReading, now: datetime) -> datetime | None:
    rest = f"{leading}\0{trailing}"
    if reading.period.end <= now or says(f"{_ANOTHER_CLAUSE}|{HABITUAL}|{_PUT_OFF}", rest):
        return None
    # "Don't deploy until Friday" lapses then; "it won't ship until Friday" comes true.
    if says(_NEGATED, rest) and not says(r"^(?:please )?(?:don't|do not)\b", leading):
        return None
    whole = leading.lower() in ("until ", "till ") or not says(r"\w", trailing)
    stay = says(_STAYS_FOR, leading)
    joined = says(r"\band\b", rest)
    return reading.period.end if whole and not joined and (says(_UNTIL, leading) or stay) else None
