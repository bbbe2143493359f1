"""Telling a date from a name that is made of the same words, as Edge of Tomorrow is."""

from keepwell.language.dates import wording
from keepwell.language.dates.phrases import MONTH, WEEKDAY
from keepwell.language.dates.wording import any_of, pattern, says

ONE_OFF = any_of(
    "appointment dentist doctor interview flight exam deadline party wedding launch demo surgery"
)
_CAPITALISED = r"(?-i:\b[A-Z][a-z]+\b)"
_OPENS = r"(?:^\W*|^\W*\d+[.)] |[:(—–] ?| - )$"
_AFTER_A_NAME = rf"\w,? [*_(]{{0,2}}{_CAPITALISED} $"
_WORK = any_of("film movie song track album book novel poem series podcast band magazine title")
_NAMED_NEXT = rf"{_WORK}: \W*$|\bfavou?rite (?:\w+ ){{1,2}}(?:is|was) \W*$"
_NAMED_BEFORE = rf"^\W* (?:is|was) (?:\w+ ){{1,4}}{_WORK}(?:\W*$| (?:by|ever|of|from|about)\b)"


def is_title(text: str, start: int, end: int) -> bool:
    """Whether the date phrase `text[start:end]` is a name, or part of one."""
    leading, trailing = wording.before(text, start), wording.after(text, end)
    if says(_NAMED_NEXT, leading) or says(_NAMED_BEFORE, trailing):
        return True
    if says(ONE_OFF, leading) and leading.istitle():
        return False  # a heading, in which every word has a capital
    opens = says(_OPENS, leading)
    capitals = list(pattern(_CAPITALISED).finditer(text[start:end]))
    # Months and weekdays have a capital anyway, and so has a sentence's first word.
    if any(
        not says(f"^(?:{MONTH}|{WEEKDAY})", word[0]) and (word.start() or not opens)
        for word in capitals
    ):
        return True
    if not pattern(rf"{_CAPITALISED}$").match(text[start:end]):
        return False
    return says(_AFTER_A_NAME, leading) or says(rf"^ {_CAPITALISED} {_CAPITALISED}", trailing)
