"""Cuts text into tokens, and says what sort of value each one could be."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace

from keepwell.language.contradiction.classes import SYNONYMS, UNITS, classes_of
from keepwell.language.contradiction.stems import stem, words
from keepwell.language.contradiction.vocabulary import CUES, IDIOMS, NUMBER_WORDS


@dataclass(frozen=True, slots=True)
class Lexeme:
    """A word, a value or a punctuation mark."""

    word: str
    """As written, in lower case."""
    key: str
    """Equal for tokens that mean the same."""
    classes: frozenset[str] = frozenset()
    capital: bool = False


_UNIT = r"(?:day|night|week|weekend|month|year|summer|winter|spring|fall|autumn|quarter|sprint)"
_DAY = r"(?:mon|tues|wednes|thurs|fri|satur|sun)day"
_PERSON = r"(?:I|we|he|she|they|user)"
_CHANGE = r"(?:migration|move|switch|upgrade|transition)"
_COMMUTE = r"(to (?:work|school|campus|the office))\b"
_DONE = r"(?:is|has been) (?:now )?(?:done|finished|completed?)\b"

_REWRITES = tuple(
    (re.compile(pattern, re.IGNORECASE), replacement)
    for pattern, replacement in (
        (r"\*\*|^\s*(?:[-*•]|\d+\.)\s+", ""),
        (r" ?\((?:\w+ )?\d{4}-\d\d[^()]{0,30}\)|(?<=year) \(\d{4}\)", ""),
        (r"(?<=\w)([<>!=]==?)(?=[\w-])", r" \1 "),
        (r"\b(?:minus|negative) (?=\d)", "-"),
        (r"\b(?:can't|cannot) stand\b", "do hate"),
        (r"\b(?:can't|cannot)\b", "can not"),
        (r"\bwon't\b", "will not"),
        (r"n't\b", " not"),
        (r"\blet's\b", "we"),
        (r"\b(it|he|she|that|there|what|who)'s\b", r"\1 is"),
        (r"(?<=\w)'m\b", " am"),
        (r"(?<=\w)'re\b", " are"),
        (r"(?<=\w)'ve\b", " have"),
        (r"(?<=\w)'ll\b", " will"),
        (r"(?:(?<=\w)'d| would) (?:like|prefer)\b(?! to (?!be \w+ed))", " do prefer"),
        (r"(?:(?<=\w)'d| would) rather(?: have| get| see)?\b", " do prefer"),
        (r"(?<=\w)'d\b", " would"),
        (r"\b(?:ha(?:ve|s) )?(?:come|came|grown|grew) to (?=like|love|enjoy|hate|prefer)", "now "),
        (r"^got (?=\w+ed\b|an? )", "I got "),
        (r"^(?=(?:down|up) to \W?\d)", "changed "),
        (r"\b(is|are|am) (?:now )?(?:down|up) to(?= \W?\d)", r"\1 now"),
        (r"\b(be|gets?|have|has|allows?|accepts?|takes?) up to\b", r"\1 maximum"),
        (r"^(the \w+)'s(?= (?:on|in|at|now|been) )", r"\1 is"),
        (r"^([a-z][\w.]+)=(?=[^\s=]+$)", r"\1 = "),
        (r"\b(is|are) (now )?on(?= (?:in|for|by) |\W*$)", r"\1 \2enabled"),
        (r"\b(is|are) (now )?off(?= (?:in|by) |\W*$)", r"\1 \2disabled"),
        (r"\b(is|are) (?:back (?:up|online)|(?:up|working) again)(?=\W*$)", r"\1 now online"),
        (r"\b(is|are) down(?=\W*$)", r"\1 offline"),
        (r"\b(is|are) done(?= (?:by|with|through|via|in|using) (?-i:[A-Z]))", r"\1 handled"),
        (r"^[\w ]{1,30} (?:took|taken) me off\b", "I stopped"),
        (r"^[\w ]{1,30} (switched|moved|transferred) me(?= to | from )", r"I \1"),
        (r"\bask(?:ed|s) for(?=.{1,80}(?:from now on|going forward|instead))", "wants"),
        (r"\b(?:ownership|responsibility) (?:has )?passed to\b", "owner changed to"),
        (r"\b(?:had|celebrated) \w+ (\d\d)\w\w birthday", r"turned \1"),
        (r"^([\w ]{1,60}) (?:is|are) no longer (?:required|needed)\b", r"we no longer need \1"),
        (r"\bmust (?:have|include|contain)\b", "need"),
        (r"\b(?:a|my) new (\w+)(?: called| named|,|:) (?=(?-i:[A-Z]))", r"a new \1; my new \1 is "),
        (r"\b(delayed|postponed|extended|pushed back|put off) (?:until|till)\b", r"\1 to"),
        (r"\b(turned|switched) ((?:[\w-]+ ){1,3})(on|off)(?=\W*$)", r"\1 \3 \2"),
        (rf"\b(?:completed|finished|made) (?:the|our|my) {_CHANGE}(?= to | from )", "moved"),
        (r"\b(?:after|since) the (?:re[a-z]{4,}|move|merger|switch|upgrade)\W*$", "now"),
        (r"\b(?:to replace|as a replacement for)\b", "instead of"),
        (r"^(?:user|i) (?:said|asked) to (?=.{1,80}(?:from now on|going forward))", ""),
        (r"\b(lives?|living) (?:alone|on (?:my|their|his|her) own)\b", r"\1 with nobody"),
        (rf"\bwalks? {_COMMUTE}", r"commute \1 by foot"),
        (rf"\bdrives? {_COMMUTE}", r"commute \1 by car"),
        (rf"\b(?:cycles?|bikes?) {_COMMUTE}", r"commute \1 by bike"),
        (rf"\btakes? the (bus|train|tram|metro|subway) {_COMMUTE}", r"commute \2 by \1"),
        (r"\btimes? out (?:after|in|at)\b", "timeout is"),
        (r"\b(?:brought|pulled) forward\b", "moved"),
        (r"\b(?:renamed|rebranded) as\b", "renamed to"),
        (r"\bhalf an hour\b", "30 minutes"),
        (r"\b(to|after|is|for|within) an? (hour|day|week|month|year)\b", r"\1 1 \2"),
        (r"\bfirst (?=floor|grade)", "1st "),
        (r"\bsecond (?=floor|grade)", "2nd "),
        (r"\bstarting (?:in|on|from) (?-i:[A-Z])\w+(?: \d{1,2}\b)?", "now"),
        (r"\bfound (?=a (?:new )?job\b)", "got "),
        (
            rf"^(?:the )?{_CHANGE} (?:of ([\w ]{{1,40}}) )?((?:to|from) .{{1,60}}) {_DONE}",
            r"we moved \1 \2",
        ),
        (rf"^([\w ]{{1,40}}) {_CHANGE} (to .{{1,40}}) {_DONE}", r"we moved \1 \2"),
        (r"\bopen-?sourced (the \w+)", r"made \1 public"),
        (r"\b(?:the )?user's\b", "my"),
        (r"\bthe user\b", "user"),
        (r"\b(dr|mr|mrs|ms|st|prof|vs)\.(?= )", r"\1"),
        (r"\b([ap])\.m\.", r"\1m"),
        (r"\bnoon\b", "12pm"),
        (r"\bmidnight\b", "12am"),
        (r"\bonce (?=an? |per |every |daily|weekly)", "1 times "),
        (r"\btwice\b", "2 times"),
        (rf"\bevery other (?={_UNIT}|{_DAY})", "every 2 "),
        (r"\b(?:biweekly|fortnightly)\b", "every 2 weeks"),
        (r"(?<!\bis )(?<!\bare )(?<!\bbe )(?<!\bam )\bused to\b", "formerly"),
        (rf"\b(?:back )?when {_PERSON} (?:was|were|lived|worked)\b", "formerly when"),
        (r"\b(?:\w+ )?(?:years|decades?) ago\b", "long-ago"),
        (r"\b(?:a few |a couple of |\w+ )(?:hour|day|week|month|year)s? ago\b", "recently"),
        (rf"\b(?:yesterday|last (?:{_UNIT}|{_DAY}))\b(?! of)", "recently"),
        (r"\b(?:starting|effective|as of|from) (?:today|tomorrow|next \w+|this \w+)", "now"),
        (r"\b(?:accepted|took) (?:an?|the) (?:job )?offer (?:from|at|with)\b", "got a job at"),
        (
            r"\b(am|is|are) (?:off(?! (?:on|in|for|by|until|to|this|next|today|sick)\b)"
            r"|done with|through with)(?= \w)",
            r"have stopped",
        ),
        (r"\b(?:is|are) (?:over|gone|no more|dead)(?=\s*(?:[;,.!]|$))", "has ended"),
        (r"\b(drink(?:s|ing)?)(?=\s*(?:any ?more)?\s*(?:[;,.!]|$))", r"\1 alcohol"),
        (r"\bchanged (?:my|our|his|her|their) minds?\b", "actually"),
        (r"\b(?:an? )?(?:big |huge )?fan of\b", "liking"),
        (r"\b(\d+|two|three|four|six)-(?=(?:space|minute|hour|day|week|month|year)\b)", r"\1 "),
    )
)

_TOKEN = re.compile(
    r"""
      (?P<quoted>`[^`]+`|"[^"]+"|(?<!\w)'[^']+'(?!\w))
    | (?P<time>\d{1,2}(?::\d\d)?\ ?[aApP][mM]\b|\d{1,2}:\d\d\b(?!:))
    | (?P<date>\d{4}-\d\d-\d\d\b)
    | (?P<number>v?\d+(?:[.,/]\d+)*(?:st|nd|rd|th|[kKMx]|\+)?
        (?=(?i:ms|s|h|d|min|[kmgt]i?b|kg|mg|mcg|ml|km|cm|px|lbs?)?(?![\w@-]|[.:,]\w)))
    | (?P<sign>[<>!=]==?(?=\ ?[^\s=]) | (?<=\S\ )[<>](?=\ ) | [<>±~≈](?=\ ?-?[$€£¥₹]?\d)
        | (?<![\w%)+-])[-–+](?=[$€£¥₹]?\d))
    | (?P<word>(?:[~.]?/|[.@\#+]|--)?\w+(?:(?:[-./@:+=&]+|'(?!s\b))\w+)*
        (?:\+\+?|\#|/|(?:(?<=[A-Z])|(?<=\b[a-z]))[-–](?![\w>-]))?)
    | (?P<mark>'s\b|(?<=s)'|->|[-–—→,;:.!?()=$¢£¥฿\u20a0-\u20bf%&\n])
    """,
    re.VERBOSE,
)
_CODE = re.compile(r"[\d_/@:.#=]")
_BACKTICKED = re.compile(r"`[^`]*`")
_SYNTAX = re.compile(r"[{}]|\w\([^s]|=>")
_RATE = re.compile(r"/?([a-z]*)/(s|sec|second|min|minute|hr|hour|day|week|month|year)")
# Spellings of a unit that the stemmer doesn't bring together.
_SAME_UNIT = {
    stem(spelling): stem(row.split(":")[0])
    for row in words("""
        second:s hour:h day:d $:dollar:usd €:euro:eur %:percent character:char:column pound:lb:lbs
        kg:kilo:kilogram
    """)
    for spelling in row.split(":")
}
_LONGEST_IDIOM = 3
_PLAIN_MARKS = str.maketrans(
    {"‘": "'", "’": "'", "“": '"', "”": '"', "−": "-", "≤": "<=", "≥": ">=", "≠": "!="}
)
SIGNS = "<>!=±~≈+-"
"""What a value's key may begin with."""


def plain(word: str) -> Lexeme:
    """The token of a lower-case word that has no class."""
    return Lexeme(word, stem(word))


def is_code(text: str) -> bool:
    """Whether the text has program syntax outside of quotes."""
    return bool(_SYNTAX.search(_BACKTICKED.sub("", text)))


def tokenize(text: str) -> list[Lexeme]:
    """The tokens of a short text, with contractions spelled out and idioms joined."""
    text = text.translate(_PLAIN_MARKS)
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    pieces = [(match.lastgroup or "", match[0]) for match in _TOKEN.finditer(text)]
    return _with_signs(_with_units([token for piece in _joined(pieces) for token in _read(*piece)]))


def _joined(pieces: list[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    at = 0
    while at < len(pieces):
        for size in range(min(_LONGEST_IDIOM, len(pieces) - at), 1, -1):
            run = "-".join(written for _, written in pieces[at : at + size])
            if run.lower() in IDIOMS or run.lower() in CUES or classes_of(run):
                yield "word", IDIOMS.get(run.lower(), run)
                at += size
                break
        else:
            yield pieces[at]
            at += 1


def _read(shape: str, written: str) -> list[Lexeme]:
    word = written.lower()
    if shape == "sign":
        return [Lexeme(word, word.replace("–", "-"), frozenset({"sign"}))]
    if shape == "mark":
        return [plain("'s" if word == "'" else word)]
    if shape == "quoted":
        inner = written[1:-1]
        key = stem(inner.lower()) if inner.isalpha() else inner.lower()
        return [Lexeme(word, key, classes_of(inner) | {"literal"})]
    if shape == "time":
        return [Lexeme(word, _clock(word), frozenset({"time"}))]
    if shape == "date":
        return [Lexeme(word, word, frozenset({"date"}))]
    if shape == "number" or word in NUMBER_WORDS:
        key = NUMBER_WORDS.get(word, word).replace(",", "").lstrip("v")
        key = re.sub(r"(?:st|nd|rd|th|\.0+)$", "", re.sub(r"^(\d+)k$", r"\g<1>000", key))
        return [Lexeme(word, key, frozenset({"number"}))]
    if rate := _RATE.fullmatch(word):
        return [plain(part) for part in (rate[1], "per", rate[2]) if part]
    classes = classes_of(written)
    is_name = written[0].isupper() and written.replace("-", "").isalnum()
    if not classes and not is_name and _CODE.search(word):
        classes = frozenset({"literal"})
    key = stem(SYNONYMS.get(word, word) if classes else word)
    return [Lexeme(word, key, classes, capital=word != written and written != "I")]


def _clock(word: str) -> str:
    """Gives "3pm", "3:00 PM" and "15:00" one key. "3:00" could be either, so 3am has it too."""
    hour, _, minute = word.rstrip("apm ").partition(":")
    return f"{int(hour) % 12}:{minute or '00'}"


def _with_units(tokens: list[Lexeme]) -> list[Lexeme]:
    """Makes a number and its unit one token, and marks a day of the month as a date."""
    joined: list[Lexeme] = []
    for token in tokens:
        last = joined[-1] if joined else plain("")
        if last.classes == {"number"} and _dimension(token):
            joined[-1] = _measure(last, token)
        elif token.classes == {"number"} and _dimension(last) == "money":
            joined[-1] = _measure(token, last)
        elif token.classes == {"number"} and last.classes & {"month", "date"}:
            joined.append(replace(token, classes=frozenset({"date"})))
        elif last.classes == {"number"} and "month" in token.classes:
            joined[-1:] = [replace(last, classes=frozenset({"date"})), token]
        else:
            joined.append(token)
    return joined


def _with_signs(tokens: list[Lexeme]) -> list[Lexeme]:
    """Makes a sign or an operator part of the value after it, so that -18 is not 18."""
    joined: list[Lexeme] = []
    sign = ""
    for token in tokens:
        if "sign" in token.classes:
            sign += token.key
        elif sign:
            classes = token.classes or frozenset({"literal"})
            joined.append(replace(token, key=sign + token.key, classes=classes))
            sign = ""
        else:
            joined.append(token)
    return joined


def _dimension(unit: Lexeme) -> str:
    """What the token is a unit of, if anything."""
    is_currency = len(unit.key) == 1 and unicodedata.category(unit.key) == "Sc"
    return "money" if is_currency else UNITS.get(unit.key, "")


def _measure(number: Lexeme, unit: Lexeme) -> Lexeme:
    key = f"{number.key} {_SAME_UNIT.get(unit.key, unit.key)}"
    return Lexeme(f"{number.word} {unit.word}", key, frozenset({"measure", _dimension(unit)}))
