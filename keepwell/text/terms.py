"""Turns text into index terms, the same way for every database.

A word gives its stem. A compound such as `ERR_CONN_4711`, `src/app` or `C++` gives itself and
its parts. Scripts written without spaces give single characters and overlapping pairs, so that a
word of any length is found.
"""

import threading
import unicodedata
from functools import lru_cache

import regex
import Stemmer

from keepwell.domain import normalised

MAX_TERM = 64

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = rf"[[\p{{L}}\p{{N}}]--[{_UNSPACED}]][[\p{{L}}\p{{N}}\p{{M}}]--[{_UNSPACED}]]*+"
_TOKEN = regex.compile(
    rf"(?V1)(?P<unspaced>[{_UNSPACED}]++)"
    rf"|(?P<word>{_WORD}(?:(?:[_\-./@]|::?|__){_WORD})*+(?:\+\+|#(?!\w))?)"
    r"|(?P<symbol>\p{Extended_Pictographic})"
)
_PART = regex.compile(r"[\p{L}\p{N}\p{M}]+")
_HUMP = regex.compile(r"(?<=\p{Ll}{2})(?=\p{Lu})|(?<=\p{Lu}{2})(?=\p{Lu}\p{Ll}{2})")
_CLITIC = regex.compile(r"(?i)(?<=\p{L})['’](?:s|m|d|ll|re|ve)\b")
_NEGATED = regex.compile(r"(?i)(?<=n)['’](?=t\b)")
# Accents and vowel points are optional in these scripts. In others a mark changes the word.
_OPTIONAL_MARKS = regex.compile(r"(?<=[\p{Latin}\p{Greek}\p{Arabic}\p{Hebrew}])\p{M}+")
# Letters with no accent to take off, as people type them who lack the key.
_PLAIN_LETTERS = str.maketrans(dict(zip("łøđðħıŧæœþ", [*"loddhit", "ae", "oe", "th"], strict=True)))
_IDENTIFIER = regex.compile(r"[_@+#]|::|\w\w[./]\pL\pL|^(?=.{4})(?=.*\pL).*\d|^\d{4,}$|\d\.\d+\.\d")
_QUANTITY = regex.compile(
    r"(?:19|20)\d\d|[\d:.]+(?:st|nd|rd|th|s|am|pm|k|km|kg|m)|\d+(?:-\pL+)+|and/or"
)

STOP_WORDS = frozenset(
    """
    a about after again all also am an and any are as at be because been before being both but by
    can cant could did didnt do does doesnt doing dont during each for from had has have having he
    her here hers him his how i if in into is isnt it its just me might mine more most my no nor
    not of on once only or other our ours out over she should so some such than that the their
    theirs them then there these they this those through to too until up us very was we were what
    when where which while who whom whose why will with would you your yours
    ich du wir mein meine meinen meiner das der und ist sind eine einen habe nicht wo wie welche
    je mon mes les une des est suis que quel quelle pas avec dans mi mis una los las del el por para
    tengo donde cual eu meu minha uma onde qual tenho il mio che sono ik mijn het een
    я мой моя мои меня у в на и не что где как это
    """.split()  # noqa: SIM905
)

_stemmer = Stemmer.Stemmer("english", 0)
_stemming = threading.Lock()  # the stemmer keeps state between calls


def index_terms(text: str) -> tuple[str, ...]:
    return tuple(map(_as_typed, unfolded_terms(text)))


def unfolded_terms(text: str) -> tuple[str, ...]:
    """The marks of forgotten text are made of these, so they must never change."""
    terms: list[str] = []
    for token in _TOKEN.finditer(_plain(text)):
        if token.lastgroup == "unspaced":
            terms += [*token[0], *_pairs(token[0])]
        else:
            terms += [term for term, _ in _word_terms(token[0])]
    return tuple(terms)


def query_terms(text: str) -> list[str]:
    """Distinct terms, without stop words unless there is nothing else."""
    terms: list[tuple[str, bool]] = []
    for token in _TOKEN.finditer(_plain(text)):
        if token.lastgroup == "unspaced":
            terms += [(pair, False) for pair in _pairs(token[0]) or [token[0]]]
        else:
            terms += _word_terms(token[0])
    kept = [term for term, stop in terms if not stop] or [term for term, _ in terms]
    return list(dict.fromkeys(map(_as_typed, kept)))


def stem(word: str) -> str:
    return _stem(word)[0]


def is_identifier(term: str) -> bool:
    """Whether a term names one thing exactly, so that a near miss is worth little."""
    return bool(_IDENTIFIER.search(term)) and not _QUANTITY.fullmatch(term)


def _as_typed(term: str) -> str:
    return term if term.isascii() else term.translate(_PLAIN_LETTERS)


def _plain(text: str) -> str:
    return _NEGATED.sub("", _CLITIC.sub("", normalised("NFKC", text)))


def _pairs(run: str) -> list[str]:
    return [run[at : at + 2] for at in range(len(run) - 1)]


def _word_terms(word: str) -> tuple[tuple[str, bool], ...]:
    """Each term, and whether it is a stop word."""
    if word.isascii() and word.isalpha() and (word.islower() or word.istitle()):
        return (_stem(word[:MAX_TERM]),)  # as below, only sooner
    parts = [piece for part in _PART.findall(word) for piece in _HUMP.split(part)]
    if not parts or parts == [word]:
        return (_stem(word[:MAX_TERM]),)
    # Without separators, a word is the same word however it is capitalised.
    whole = _stem(word[:MAX_TERM]) if word.isalnum() else (_folded(word[:MAX_TERM]), False)
    return (whole, *(_stem(part[:MAX_TERM]) for part in parts))


@lru_cache(maxsize=50_000)
def _stem(word: str) -> tuple[str, bool]:
    folded = _folded(word)
    with _stemming:
        return _stemmer.stemWord(folded), folded in STOP_WORDS


def _folded(word: str) -> str:
    if word.isascii():
        return word.lower()
    bare = _OPTIONAL_MARKS.sub("", unicodedata.normalize("NFD", word.casefold()))
    return unicodedata.normalize("NFC", bare)
