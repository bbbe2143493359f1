"""Reads from a query who and when it is about, and whether it needs memory at all."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import regex

from keepwell.domain import Period
from keepwell.text.terms import STOP_WORDS, is_identifier, query_terms

COURTESIES = frozenset(
    """
    afternoon ahead alright awesome bye cheers continue cool evening excellent fine go good goodbye
    got great haha hello hey hi hmm k lol lot makes morning much nice night nope ok okay perfect
    please proceed right see sense sounds sure thank thanks thx ty welcome wow yeah yep yes yup
    danke gracias grazie hola merci obrigado 谢谢 ありがとう شكرا спасибо
    """.split()  # noqa: SIM905
)
_NO_NAMES = STOP_WORDS | {"user", "assistant", "human", "system", "tool"}
_ASKS_WHEN = regex.compile(
    r"(?i)\b(?:when|how long|(?:what|which) (?:year|month|day|date|time)"
    r"|how many (?:days|weeks|months|years))\b"
)
_LOOKS_BACK = regex.compile(r"(?i)\b(?:did|was|were|had|last|ago|have (?:i|we))\b")
_OF_SELF = regex.compile(r"(?i)\b(?:(?:do|am) i|(?:does|is) (?:the )?user) (?!have|got|know|see)")
_OF_ANOTHER = regex.compile(r"(?i:\b(?:my|our|who)\b)|\w['’]s\b| \p{Lu}\p{Ll}")
_ABOUT_USER = regex.compile(r"(?i)\b(?:i|my|me|mine|user)\b")
_ABOUT_ASSISTANT = regex.compile(r"(?i)\b(?:you (?:said|told|gave|wrote|\w{1,30}ed)|did you)\b")
_ASKS = regex.compile(r"(?i)\b(?:what|when|where|who|why|which|did|should)\b")
# A capital inside a sentence marks a name. Alone, the language and the city may be meant too.
_NAMES = regex.compile(r"\b\p{Ll}+ \p{Lu}\p{Ll}|^(?:Go|Nice)\??$")
_NAME = regex.compile(r"(?<=\p{Ll},? )\p{Lu}\p{Ll}+")
_WORDS = regex.compile(r"\w+")


@dataclass(frozen=True, slots=True)
class Reading:
    text: str
    topic: str
    """The text without speakers' names, which say whose turns are wanted and not what about."""
    speaker: str | None
    speaker_terms: frozenset[str]
    role_sign: int
    """1 if it asks what the assistant said, -1 if it asks about the user."""
    asks_when: bool
    looks_back: bool
    of_self: bool
    """Whether it asks about the user, and names nobody and nothing of theirs."""
    periods: Sequence[Period]
    identifiers: frozenset[str]
    names: frozenset[str]
    quotable: str | None
    """The text in lower case, if it is long enough for finding it whole to mean something."""


def needs_memory(query: str) -> bool:
    words = set(_WORDS.findall(query.lower()))
    polite = words & COURTESIES and words <= COURTESIES | STOP_WORDS | {"s"}
    return not polite or bool(_ASKS.search(query) or _NAMES.search(query.strip()))


def asks_when(query: str) -> bool:
    return bool(_ASKS_WHEN.search(query))


def read(text: str, speakers: Iterable[str], periods: Sequence[Period]) -> Reading:
    named, topic, lower = [], text, text.lower()
    for speaker in speakers:
        first = speaker.split()[0]
        if first.lower() in lower and first.lower() not in _NO_NAMES:
            either = f"{regex.escape(speaker)}|{regex.escape(first)}"
            name = regex.compile(rf"(?i)(?<!\w)({either})(?:['’]s)?(?!\w)")
            if found := name.search(text):
                named.append((found.start(), -len(found[1]), speaker, found[1]))
                topic = name.sub("", topic)
    has_topic = any(word not in STOP_WORDS for word in _WORDS.findall(topic.lower()))
    _, _, whose, called = min(named, default=(0, 0, None, ""))
    terms = query_terms(text)
    return Reading(
        text=text,
        topic=" ".join(topic.split()) if named and has_topic else text,
        speaker=whose,
        speaker_terms=frozenset(query_terms(called)),
        role_sign=1 if _ABOUT_ASSISTANT.search(text) else -1 if _ABOUT_USER.search(text) else 0,
        asks_when=asks_when(text),
        looks_back=bool(_LOOKS_BACK.search(text)),
        of_self=bool(_OF_SELF.search(text)) and not _OF_ANOTHER.search(text),
        periods=periods,
        identifiers=frozenset(filter(is_identifier, terms)).difference(query_terms(called)),
        names=frozenset(query_terms(" ".join(_NAME.findall(text)))),
        quotable=lower.strip() if len(terms) >= 4 else None,
    )
