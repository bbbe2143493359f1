"""Whether a clause can be understood without the conversation around it."""

from typing import Literal

from keepwell.language.contradiction.stems import stem, words
from keepwell.language.contradiction.verbs import AUXILIARIES, KNOWN
from keepwell.language.contradiction.vocabulary import (
    ARTICLES,
    CUES,
    DEFINITES,
    FILLERS,
    PREPOSITIONS,
    SUBORDINATORS,
)
from keepwell.language.extraction.prose import masked
from keepwell.language.extraction.wording import any_of, either, pattern, says

# A "pronoun" may be settled by the clause before. A "pointer" aims at the other party's words.
Reference = Literal["pronoun", "pointer"]

_PRONOUNS = words("it its they them their he him his she her")
_FUNCTION_WORDS = (
    AUXILIARIES
    | ARTICLES
    | DEFINITES
    | FILLERS
    | PREPOSITIONS
    | SUBORDINATORS
    | _PRONOUNS
    | frozenset(CUES)
    | words("i we you me us myself and or but because up out more most less lot bit going")
)
# They fill a noun's place and tell nothing.
_EMPTY = words("""thing things stuff something anything everything nothing one ones idea ideas way
    ways fan big huge good great time times bad favorite favourite few couple mind taste tastes
    drawn keen interested obsessed stand allergic goal rather lots trouble issues problems""")
_REFERS_TO_NOTHING = either(
    r"\bit (?:when|if|comes to|turn(?:s|ed) out)\b",
    r"\b(?:find|finds|found|make|makes) it \w+ to\b",
    r"\b(?:this|these) "
    + any_of(
        """years? months? weeks? weekend days morning evening summer winter spring fall autumn
        semester quarter past project repo repository codebase team company app service machine"""
    ),
)
_POINTER = either(
    r"\b(?:this|these|those)\b",
    r"(?:^|\b"
    + any_of(
        """like love enjoy prefer hate do did use try tried want need with about of for to into on
        in at from bought got have had remember avoid using"""
    )
    + r" )that\b",
    r"\b(?:aspects?|parts?|side|rest|most|some) of (?:it|them)\b|\b(?:on|at) line \d",
    r"\bthat$|(?<!\bout)(?<!\band) there(?! (?:is|are|was|were)\b)\b",
    r"\bthe (?:\w+ )?(?:ones?|former|latter|same|above|rest|others?)\b(?! (?:bedroom|day))",
    r"\bthe (?:first|second|third|last) (?:option|approach|idea|suggestion)\b|\boption \w\b",
    r"\b(?:both|either|neither)(?:$| of\b| options\b)",
    r"\b(?:a|an|another|new) (?:\w+ )?one$|\b(?:started|bought|got|have) one(?:$| (?:in|on|at)\b)",
)


def content_words(text: str) -> list[str]:
    """The words, in lower case, that carry what a plain text is about."""
    found = pattern(r"[^\W_]+(?:['.-]\w+)*").findall(text.lower())
    return [word for word in found if word not in _FUNCTION_WORDS and word not in _EMPTY]


def names_something(text: str) -> bool:
    """Whether a plain text holds a word that a later pronoun could stand for."""
    for at, found in enumerate(pattern(r"(\b(?:an?|the|my|our) )?([^\W_]+)").finditer(text)):
        word = found[2]
        is_noun = found[1] or (at and word[0].isupper()) or stem(word.lower()) not in KNOWN
        if is_noun and content_words(word):
            return True
    return False


def dangling(text: str) -> Reference | None:
    """The kind of reference, if any, that a plain text leaves open."""
    text = pattern(_REFERS_TO_NOTHING).sub("then", masked(text))
    if says(_POINTER, text):
        return "pointer"
    for found in pattern(r"\w+").finditer(text):
        if found[0].lower() in _PRONOUNS and found[0] != "IT":
            return None if names_something(text[: found.start()]) else "pronoun"
    return None
