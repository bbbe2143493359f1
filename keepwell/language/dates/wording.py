"""The words around a date, which say what it means."""

import re
from functools import cache

from keepwell.language.dates.periods import Tense

# Context is read through a window, which keeps the work linear in the text.
_WINDOW = 160
_SENTENCE_END = re.compile(r"[.!?](?=\s+[^\sa-z\d]|\s*$)|[;\n]")
_CODE = re.compile(r"```.*?(?:```|\Z)|~~~.*?~~~|`[^`\n]+`|https?://\S+", re.DOTALL)


def any_of(words: str) -> str:
    """A pattern for one of the words. An underscore joins the words of a phrase."""
    return r"\b(?:" + "|".join(words.split()).replace("_", " ") + r")\b"


@cache
def pattern(source: str) -> re.Pattern[str]:
    """Compiled on first use, to keep it off the start-up path. Ignores case."""
    return re.compile(source, re.IGNORECASE)


def says(cue: str, text: str) -> bool:
    return pattern(cue).search(text) is not None


def blank(spans: re.Pattern[str], text: str) -> str:
    """The text with each match hidden, and everything else in its place."""
    return spans.sub(lambda match: "\0" * len(match[0]), text)


def prose(text: str) -> str:
    """The text without its code and addresses, at the same offsets."""
    return blank(_CODE, text.replace("’", "'"))


def sentences(text: str) -> list[str]:
    return [part.strip() for part in _SENTENCE_END.split(text) if part.strip()]


def before(text: str, index: int) -> str:
    """The sentence up to `index`."""
    window = text[max(index - _WINDOW, 0) : index + 1]
    start = max((end.end() for end in _SENTENCE_END.finditer(window)), default=0)
    return window[start:-1]


def after(text: str, index: int) -> str:
    """The sentence from `index` on."""
    return _SENTENCE_END.split(text[index : index + _WINDOW], maxsplit=1)[0]


def last_word(text: str) -> str:
    words = text.rsplit(maxsplit=1)
    return words[-1].lower().lstrip("(\"'") if words else ""


_FUTURE = any_of(
    r"""will won't shall ll going_to gonna due upcoming coming_up planned scheduled booked plans?
    starts starting begins expires ends moving relocating joining switching leaving flying
    (?:am|is|are|m|re)_(?:\w+ing|getting_\w+)"""
)
_PAST = any_of(
    """did didn't was wasn't were had been went met saw got took made came left began bought sold
    gave ran won lost found told said wrote ate flew drove spoke broke quit became built sent paid
    spent chose fell felt held heard brought taught caught slept swam threw"""
)
# "is closed" and "the updated plan" are not in the past.
_REGULAR_PAST = (
    r"(?<!\bis )(?<!\bare )(?<!\bam )(?<!'m )(?<!'re )(?<!\bbe )(?<!\bthe )(?<!\ba )"
    r"\b[a-z]{1,20}[a-df-z]ed\b"
)
_TENSED = rf"(?P<future>{_FUTURE})|{_PAST}|{_REGULAR_PAST}"
_TENSE_AFTER: dict[str, Tense] = {"since": "past", "last": "past", "next": "future"}
_LOOKING_AHEAD = any_of("until till through by starting effective as_of") + " $"
_ARRANGING = any_of("for is are")
_RESCHEDULED = any_of("moved postponed pushed delayed extended") + r" (?:\w+ ){0,3}(?:to|until) $"


def tense(leading: str, trailing: str) -> Tense:
    """The tense of the verb nearest before a date, else of the first one after it."""
    if fixed := _TENSE_AFTER.get(last_word(leading)):
        return fixed
    if says(_RESCHEDULED, leading):
        return "future"
    verbs = list(pattern(_TENSED).finditer(leading))
    verb = verbs[-1] if verbs else pattern(_TENSED).search(trailing)
    if verb:
        return "future" if verb["future"] else "past"
    return "future" if says(_LOOKING_AHEAD, leading[-12:]) else "unknown"


def may_look_ahead(leading: str) -> bool:
    """Whether a past verb may be only the arranging, as in "booked a table for 20 January"."""
    return says(_ARRANGING, pattern(_TENSED).split(leading)[-1])


HABITUAL = any_of(
    """always usually normally typically often every each whenever daily nightly weekly monthly
    yearly annually by_default for_example such_as"""
)
