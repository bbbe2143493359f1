"""Rewords a statement in the first person so that it is about a named speaker."""

import re

from keepwell.language.contradiction.stems import PAST_FORMS, words
from keepwell.language.extraction.prose import masked
from keepwell.language.extraction.wording import ADVERB, any_of, pattern

_BEFORE_VERB = any_of("always never usually often rarely only typically normally first no_longer")
_FIRST_PERSON = (
    r"\b(?:(?P<subject>i)(?P<short>'?m|'ve|'d|'ll)?"
    rf"(?P<adverbs>(?: (?:{ADVERB}|{_BEFORE_VERB}))*) (?P<verb>[\w']+)"
    r"|(?P<other>my|me|myself|mine))\b"
)
_SHORT = {"m": " is", "ve": " has", "d": " would", "ll": " will"}
_SINGULAR = {"am": "is", "have": "has", "haven't": "hasn't", "don't": "doesn't", "dont": "doesn't"}
_PLURAL = {"am": "are", "was": "were", "wasn't": "weren't"}
_UNCHANGED = words("can cannot could will would should must might may quit read put set cut hit")
_LATER = {"my": "their", "me": "them", "myself": "themselves", "mine": "theirs"}


def about(name: str, statement: str) -> str:
    """The name stands for the first "I" or "my", and "they" for the rest."""
    pieces: list[str] = []
    done = 0
    for found in pattern(_FIRST_PERSON).finditer(masked(statement)):
        before = statement[done : found.start()]
        shared = found["subject"] and pattern(r"(?:my|our) \w+ and $").match(
            statement[: found.start()]
        )
        pieces += [before, _first(name, found) if not pieces else _later(found, name, bool(shared))]
        done = found.end()
    if pieces:
        return "".join(pieces) + statement[done:]
    opening = statement[0].lower() if statement[1:2].islower() else statement[0]
    return f"According to {name}, {opening}{statement[1:]}"


def _first(name: str, found: re.Match[str]) -> str:
    if found["other"]:
        return name if found["other"].lower() in ("me", "myself") else f"{name}'s"
    if found["short"]:
        auxiliary = _SHORT[found["short"].lower().lstrip("'")]
        return f"{name}{auxiliary}{found['adverbs']} {found['verb']}"
    return f"{name}{found['adverbs']} {_third_person(found['verb'])}"


def _later(found: re.Match[str], name: str, shared: bool) -> str:
    if found["other"]:
        return _LATER[found["other"].lower()]
    short = (found["short"] or "").lower()
    verb = found["verb"] if short else _PLURAL.get(found["verb"], found["verb"])
    ending = "'re" if short.endswith("m") else short
    return f"{name if shared else 'they'}{ending}{found['adverbs']} {verb}"


def _third_person(verb: str) -> str:
    if verb in _SINGULAR:
        return _SINGULAR[verb]
    if verb in _UNCHANGED or verb in PAST_FORMS or re.search(r"[^e]ed$|n't$|^agreed$", verb):
        return verb
    if re.search(r"[^aeiou]y$", verb):
        return verb[:-1] + "ies"
    return verb + ("es" if verb.endswith(("s", "sh", "ch", "x", "z", "o")) else "s")
