"""Patterns over words and word classes, matched without backtracking.

A pattern is a row of steps with spaces between them:

    a|b_c|CLASS   one of these; `_` joins the words of a phrase, and capitals name a class
    a+            the word, or a regular inflection of it
    a|b?          the same, or nothing
    ~3            up to three words of the same sentence
    !a  <a  <!a   not before `a`; after `a`; not after `a`

"." is the edge of a sentence, and "@url", "@email" and "@amount" stand for any such thing.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from keepwell.text.folding import fold

EDGE = "."

_ACCENTS = re.compile("[\u0300-\u036f\u064b-\u065f]")
# A line that goes on in lower case was wrapped, not ended.
_WRAP = re.compile(r"(?<=[a-z,]) ?\r?\n[ \t]{0,8}(?=[a-z])")
_TOKEN = (
    r"(?P<url>(?:https?|ftp)://\S*[^\s.,;:!?)\"']|www\.\S*\w)"
    r"|(?P<email>(?<![\w.+-])[\w.+-]++@[\w-]++(?:\.[\w-]++)+)"
    r"|(?P<amount>[$€£¥₹]\d++(?:[.,]\d++)*[km]?|\d++k\b(?<!401k))"
    r"|(?P<edge>[.!?;](?!\w)|[\n。|]|<!--|-->| -+ )"
    r"|(?<!\w)\.[a-z]++|[,:]|"
)
_PARTS = re.compile(_TOKEN + r"[^\W_]++(?:'[a-z]{1,2}\b)?")
_WHOLE = re.compile(_TOKEN + r"\w++(?:[-./']\w++)*[(=]?")


def plain(text: str) -> str:
    """Folded text in lower case, without accents, and with wrapped lines joined."""
    text = _WRAP.sub(" ", fold(text)).casefold()
    if text.isascii():
        return text
    # One character at a time, because normalising a long run of accents takes quadratic time.
    return text.translate({ord(char): _unaccented(char) for char in set(text)})


def _unaccented(char: str) -> str:
    bare = _ACCENTS.sub("", unicodedata.normalize("NFD", char))
    return unicodedata.normalize("NFC", bare).replace("ı", "i")


class Words:
    """The words of plain text. With `whole`, names such as `read-only` and `a.py` aren't split."""

    def __init__(self, text: str, *, whole: bool = False) -> None:
        self.all = [EDGE]
        for token in (_WHOLE if whole else _PARTS).finditer(text):
            kind = token.lastgroup
            word = EDGE if kind == "edge" else f"@{kind}" if kind else token[0].replace("'", "")
            self.all.append(word)
        self.all.append(EDGE)
        self.places: dict[str, list[int]] = defaultdict(list)
        for place, word in enumerate(self.all):
            self.places[word].append(place)


@dataclass(frozen=True)
class _Choice:
    by_first_word: Mapping[str, list[list[str]]]
    lengths: frozenset[int]

    def ends(self, words: list[str], place: int) -> list[int]:
        """Where the phrases that start at `place` end."""
        if not 0 <= place < len(words):
            return []
        phrases = self.by_first_word.get(words[place], ())
        return [place + len(each) for each in phrases if words[place : place + len(each)] == each]

    def precedes(self, words: list[str], place: int) -> bool:
        return any(place in self.ends(words, place - length) for length in self.lengths)


@dataclass(frozen=True)
class _Step:
    operator: str
    choice: _Choice
    gap: int = 0

    def advance(self, words: list[str], places: set[int]) -> set[int]:
        choice = self.choice
        match self.operator:
            case "~":
                return {end for place in places for end in _within(words, place, self.gap)}
            case "!":
                return {place for place in places if not choice.ends(words, place)}
            case "<":
                return {place for place in places if choice.precedes(words, place)}
            case "<!":
                return {place for place in places if not choice.precedes(words, place)}
        ends = {end for place in places for end in choice.ends(words, place)}
        return ends | places if self.operator == "?" else ends


def _within(words: list[str], place: int, gap: int) -> range:
    ahead = words[place : place + gap]
    return range(place, place + (ahead.index(EDGE) if EDGE in ahead else len(ahead)) + 1)


class Grammar:
    """Named groups of patterns, and the word classes that they use. Built on first use."""

    def __init__(self, classes: Mapping[str, str], rules: Mapping[str, Iterable[str]]) -> None:
        self._classes = classes
        self._sources = rules
        self._choices: dict[str, _Choice] = {}

    def matching(self, words: Words) -> list[str]:
        """The names of the groups with a pattern that matches, in the order given."""
        present = set(words.places)
        return [
            name
            for name, patterns in self._rules.items()
            if any(_matches(steps, words, present) for steps in patterns)
        ]

    @cached_property
    def _rules(self) -> dict[str, list[list[_Step]]]:
        return {
            name: [[self._step(step) for step in pattern.split()] for pattern in patterns]
            for name, patterns in self._sources.items()
        }

    def _step(self, source: str) -> _Step:
        if source.startswith("~"):
            return _Step("~", _Choice({}, frozenset()), int(source[1:]))
        options = source.lstrip("<!").removesuffix("?")
        if options not in self._choices:
            phrases = defaultdict(list)
            for phrase in self._expand(options.split("|")):
                phrases[phrase[0]].append(phrase)
            lengths = frozenset(len(phrase) for group in phrases.values() for phrase in group)
            self._choices[options] = _Choice(dict(phrases), lengths)
        return _Step(source.replace(options, "", 1), self._choices[options])

    def _expand(self, options: Iterable[str]) -> Iterable[list[str]]:
        for option in options:
            if option.isupper():
                yield from self._expand(self._classes[option].split())
            elif option.endswith("+"):
                yield from (form.split("_") for form in inflections(option[:-1]))
            else:
                yield option.split("_")


def inflections(word: str) -> set[str]:
    """A word and its regular forms. Some are not English, and so never match."""
    stem = word.removesuffix("e")
    forms = {word, word + "s", word + "es", stem + "ed", stem + "ing"}
    if word.endswith("y"):
        return forms | {word[:-1] + "ies", word[:-1] + "ied"}
    return forms | {word + word[-1] + "ed", word + word[-1] + "ing"}


def _matches(steps: list[_Step], words: Words, present: set[str]) -> bool:
    required = []
    for step in steps:
        if not step.operator:
            required.append(step.choice.by_first_word.keys() & present)
            if not required[-1]:
                return False
    places = {place for word in required[0] for place in words.places[word]}
    for step in steps:
        places = step.advance(words.all, places)
    return bool(places)
