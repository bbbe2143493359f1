"""Finding the same words in the same order, whatever their case, punctuation and person.

The store keeps hashes of forgotten phrases, so what `words` makes of a text must never change.
"""

from collections.abc import Callable, Collection, Iterable, Iterator
from typing import NamedTuple

import regex

from keepwell.domain import normalised
from keepwell.text.sentences import CONJUNCTIONS, Span, sentences

Phrase = tuple[str, ...]

PLACEHOLDER = "[forgotten]"
LONGEST = 48
"""A longer run of words is looked for in pieces."""
SELF_CONTAINED = 4
"""Fewer words than this are often the tail of another statement: "Tom likes tea"."""

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{_UNSPACED}]]"
_WORD = regex.compile(
    rf"(?V1)[{_UNSPACED}]\p{{M}}*+"
    rf"|(?:(?<![\w)\]%+\-])[\-+−–±](?=\.?\d|\p{{Sc}}))?\p{{Sc}}?(?:(?<![\w.])\.(?=\d))?"
    rf"{_LETTER}++(?:(?:['’](?=\p{{L}})|(?<=\d)[.,:](?=\d)){_LETTER}++)*+"
    rf"(?:(?:\+\+|[+#%]|(?<=\b(?i:[a-fo]|ab|rh))[\-−–])(?![\w\-]))?"
    r"|!=+|[<>=]=*|[≤≥≠≈±\p{Sc}]"
)
_SPELLING = str.maketrans({"−": "-", "–": "-", "’": "'"})
_FIRST_PERSON: dict[str, Phrase] = {
    "user": ("i",),
    "me": ("i",),
    "user's": ("my",),
    "i'm": ("i", "am"),
    "im": ("i", "am"),
    "i've": ("i", "have"),
    "i'll": ("i", "will"),
    "i'd": ("i", "would"),
}
_IRREGULAR = {"is": "am", "has": "have", "was": "was", "doesnt": "dont", "hasnt": "havent"}
_ADVERB = regex.compile(r"always|never|often|sometimes|also|still|now|just|no|longer|\w{3,}ly")

_SUBJECTS = frozenset({"i", "my", "we", "our", "the", "我", "私"})
_LINKS = frozenset(
    {"that", "forget", "remember", "about", "btw", "dass", "que", "che", "dat", "что"}
    | CONJUNCTIONS
)
# After any other word the statement goes on to say something else: "I have diabetes supplies".
_TRAILING = regex.compile(
    r"a[st]|after|again|al(?:so|ready|though)|anyway|before|by|currently|during|every|for|from|here"
    r"|i|in|last|lol|near|next|now|on|or|please|since|still|th(?:ese|is|ough)|to|to(?:day|o)|until"
    r"|wh(?:en|ere|ich|ile|o)|with|\w{3,}ly|[了的呢啊吧哦ねよ]"
)
_DENYING = regex.compile(
    r"not?|never|(?:do|does|did|is|was|ca|wo|should|must)nt|avoid|false|untrue"
)
_UNASSERTING = frozenset({"if", "unless", "whether", "when", "whenever", "until", "do", "does"})
_GOVERNING = regex.compile(
    r"not?|never|(?:do|does|did|is|are|was|ca|wo|should|must)nt|cannot"
    r"|is|are|was|were|has|have|his|her|their|your|of|to|[!<>=≤≥≠≈±]+|[不没別别]"
)
_GLUE = regex.compile(r"[-_./@\\]|::")
_PAUSE = regex.compile(r"[^\w\s*_`]|\n")
_STOP = regex.compile(r"[.!?][^\s.!?]*+\s|[。！？]|\n\s*\n|\n\s*(?:[-*+]|\d+[.)])\s")
_OPEN_SENTENCE = regex.compile(r"(?r)(?:\A|[.!?。！？\n]|\[forgotten\])[\s\-*+]*\Z")
_FULL_STOP = regex.compile(r"[.!。！]*")


class Word(NamedTuple):
    plain: str
    start: int
    end: int


def words(text: str) -> list[Word]:
    """ "The user lives" gives what "I live" does. A sign or an operator is part of the wording."""
    found: list[Word] = []
    subject = None
    for match in _WORD.finditer(text):
        start, end = match.span()
        word = normalised("NFKC", match[0]).casefold().translate(_SPELLING)
        if word in ("user", "user's") and found and found[-1].plain == "the":
            start = found.pop().start
        parts = _FIRST_PERSON.get(word) or (word.replace("'", ""),)
        if subject and not _ADVERB.fullmatch(word):
            parts, subject = (_verb(parts[0], subject), *parts[1:]), None
        if word in ("i", "user"):
            subject = word
        found += [Word(part, start, end) for part in parts]
    return found


def _verb(word: str, subject: str) -> str:
    """One spelling for "study" and "studies"."""
    if subject == "user":
        word = _IRREGULAR.get(word) or (word if word.endswith("ss") else word.removesuffix("s"))
    return word if word in ("have", *_SUBJECTS) else regex.sub("y$", "i", word.removesuffix("e"))


def wording(text: str) -> Phrase:
    return tuple(word.plain for word in words(text))


def in_pieces(phrase: Phrase) -> list[Phrase]:
    """Pieces that cover it. The last overlaps the one before, so that none is short."""
    last = max(len(phrase) - LONGEST, 0)
    return [phrase[at : at + LONGEST] for at in (*range(0, last, LONGEST), last) if phrase]


def restatements(
    text: str, known: Callable[[Phrase], bool], lengths: Collection[int], *, clauses: bool = False
) -> list[Span]:
    """Where the text states a known phrase. With `clauses`, only as a clause of its own.

    The words don't state it in "never use Redis", "if the server is down" or "I live in London
    Road", and a lone word does only as a whole sentence.
    """
    said = words(text) if lengths else []
    plain, longest_first = tuple(word.plain for word in said), sorted(lengths, reverse=True)
    spans: list[Span] = []
    reached = 0
    for first in range(len(said)):
        for length in longest_first:
            end = first + length
            if end > len(said) or end <= reached or (first < reached and length < LONGEST):
                continue
            if known(plain[first:end]) and _stands(text, said, first, end, clauses):
                spans.append((said[first].start, said[end - 1].end))
                reached = end
                break
    return spans


def _stands(text: str, said: list[Word], first: int, end: int, clauses: bool) -> bool:
    if end - first == LONGEST:
        return True
    before, after = _gap(text, said, first), _gap(text, said, end)
    if _GLUE.fullmatch(before) or _GLUE.fullmatch(after):
        return False
    if end - first == 1:
        return all(_STOP.search(gap) or "\n" in gap for gap in (before, after))
    if _runs_over(text, said, first, end):
        return False
    previous = "" if _PAUSE.search(before) else said[first - 1].plain
    following = "" if _PAUSE.search(after) else said[end].plain
    if clauses:
        return previous in ("", *_LINKS) and following in ("", *_LINKS)
    if following and _is_name(text, said[end - 1]) and _is_name(text, said[end]):
        return False
    if following and following not in _LINKS and not _TRAILING.fullmatch(following):
        return False
    if not previous:
        return True
    if _is_denied(text, said, first):
        return False
    if previous in _LINKS:
        return True
    if said[first].plain in _SUBJECTS and text[said[first].start] != "u":  # not "the admin user"
        return previous not in _UNASSERTING
    earlier = text[said[first - 1].start : said[first - 1].end]
    if previous in _UNASSERTING or _GOVERNING.fullmatch(previous) or earlier[-2:] in ("'s", "’s"):
        return False
    if not before:  # in a script without spaces, it may be the end of a longer word
        return False
    named = _is_name(text, said[first])
    return not _is_name(text, said[first - 1]) and (named or end - first >= SELF_CONTAINED)


def _is_denied(text: str, said: list[Word], first: int) -> bool:
    """Whether its clause opens with a denial. "Don't forget that" is none."""
    for at in range(first - 1, max(first - 6, -1), -1):
        if _DENYING.fullmatch(said[at].plain):
            return True
        if said[at].plain in ("forget", *CONJUNCTIONS) or _PAUSE.search(_gap(text, said, at)):
            break
    return False


def _gap(text: str, said: list[Word], at: int) -> str:
    """What stands before a word. The ends of the text count as line breaks."""
    return text[said[at - 1].end : said[at].start] if 0 < at < len(said) else "\n"


def _runs_over(text: str, said: list[Word], first: int, end: int) -> bool:
    """Whether it takes in only a part of some sentence, as in "Where do I live? In London"."""
    if not any(_STOP.search(_gap(text, said, at)) for at in range(first + 1, end)):
        return False
    whole = all(_PAUSE.search(_gap(text, said, at)) for at in (first, end))
    return not whole and len([*sentences(text[said[first].start : said[end - 1].end])]) > 1


def _is_name(text: str, word: Word) -> bool:
    written = text[word.start : word.end]
    return written.istitle() and word.plain not in _SUBJECTS and word.plain != "am"


def merged(spans: Iterable[Span]) -> list[Span]:
    joined: list[Span] = []
    for start, end in sorted(spans):
        if joined and start <= joined[-1][1]:
            joined[-1] = (joined[-1][0], max(end, joined[-1][1]))
        else:
            joined.append((start, end))
    return joined


def without(text: str, spans: Iterable[Span]) -> str:
    """Each span gives way to the placeholder. A whole sentence takes its full stop along."""
    return "".join(_kept(text, merged(spans)))


def _kept(text: str, spans: list[Span]) -> Iterator[str]:
    copied = 0
    for start, end in spans:
        yield text[copied:start] + PLACEHOLDER
        stop = _FULL_STOP.match(text, end)
        whole = _OPEN_SENTENCE.search(text[max(start - 16, 0) : start])
        copied = stop.end() if stop and whole else end
    yield text[copied:]
