"""Which names are those of secrets, and which values can be one."""

import re
from typing import NamedTuple

from keepwell.policies.safety.detector import MASK, Span
from keepwell.policies.safety.passwords import (
    PASSWORD_WORDS,
    is_code,
    is_literal,
    is_ordinary,
    is_unwordlike,
    looks_generated,
)

QUOTED = r"(?:\"(?:\\.|[^\"\\\n]){0,500}+\"|'[^'\n]{0,500}+'|`[^`\n]{1,500}+`)"
LONGEST_NAME = 80

_HINTS = f"{PASSWORD_WORDS}|pass|pw|pin|key|token|secret|cred|code|combin|cv"
_STEMS = _HINTS.split("|")
# Matched against a name's words, in lower case with a space between them.
_NAMES = (
    rf"(?:^| )(?:(?P<password>\w*(?:{PASSWORD_WORDS})|pass (?:word|phrase)|pwd?"
    r"|(?<!boarding )(?<!first )(?<!second )(?:db)?pass)"
    r"|(?P<pin>pin(?: code| number)?|(?:door|gate|alarm|garage|unlock|safe|lock|entry)"
    r" (?:code|combination))"
    r"|(?P<cvv>cv[vc]|security code)"
    r"|(?P<private_key>private ?key)"
    r"|(?P<token>(?:api|access|secret|auth|app|licen[cs]e|encryption|signing|master|subscription)"
    r" ?key(?: base)?|(?<!the )(?<!your )\w*secret(?!s)"
    r"|(?:api|access|auth|bearer|refresh|bot|session|github|gitlab|slack|admin|deploy) ?token)"
    r"|(?P<key>token|secret|credential|(?<= )key))s?"
    r"(?: (?:value|prod|production|staging|dev|test|live|old|new|default|plain|\d+))?"
    r"(?: (?:for|of|to|on) .*)?$"
)
_NOT_SECRET = (
    r"^(?:is|has|use|show|hide|no|allow|requires?|enable|forgot|min|max|num)\b"
    r"|\b(?:public|publishable|cache|sort|primary|foreign|partition|idempotency|storage|object"
    r"|row|host|page|design|existing|gpio|led) (?:key|token|secret|pin)"
)
# Some run of it mixes letters with digits or changes case often, as `blue-500` doesn't.
_RANDOM = r"[A-Za-z]\d+[A-Za-z]|\d[A-Za-z]+\d|[A-Za-z]\d{3}|(?:[a-z]{1,2}[A-Z]{1,2}){3}"
_NOT_A_VALUE = (
    r"(?i)n/a|tb[dac]|todo|nan|redacted|masked|omitted|pass|fail|\W+|\$\w+|.*\$?\{\{.*"
    r"|\d{4}-\d\d-\d\d.*|\d\d?[:/]\d\d.{0,8}|v?\d+(?:\.\d+)+|\S+@\S+\.[a-z]{2,6}|\S+@\S+:\S*[$#]"
    r"|[\w./-]+\.(?:env|txt|md|json|ya?ml|toml|ini|conf|pem|key|py|[jt]sx?|sh|kdbx)(?::\d+)?"
)


class Tie(NamedTuple):
    name: str
    value: Span
    firm: bool = True
    """Only the named thing can stand there, so that even a plain word is it."""


def may_name_a_secret(text: str) -> bool:
    return any(map(text.lower().__contains__, _STEMS))


def named(name: str) -> str | None:
    """The type of secret that a variable, label or heading names, by its last words.

    "key" is for a name that is as often harmless, such as `token` or `STRIPE_KEY`.
    """
    if len(name) > LONGEST_NAME or not may_name_a_secret(name) or name == "PWD":
        return None
    parted = re.sub(r"\(.*\)|(?<=[a-z])(?=[A-Z\d])|(?<=[A-Z])(?=[A-Z][a-z]|\d)", " ", name)
    words = " ".join(re.findall(r"[^\W_]+", parted)).lower()
    found = re.search(_NAMES, words)
    if not found or re.search(_NOT_SECRET, words):
        return None
    return found.lastgroup


def secret_type(tie: Tie, text: str) -> str | None:
    start, end = tie.value
    value = text[start : min(end, start + 200)]
    kind = named(tie.name)
    if not (kind and value) or MASK in value or re.fullmatch(_NOT_A_VALUE, value):
        return None
    if _letters(value) == _letters(tie.name):  # a label and its field, as in a form
        return None
    if kind == "cvv":
        return kind if re.fullmatch(r"\d{3,4}", value) else None
    if kind == "pin":
        return kind if re.fullmatch(r"\d(?:[ -]?\d){3,7}#?", value) else None
    quoted = start > 0 and text[start - 1] in "\"'"
    if kind == "password":
        fits = (
            is_unwordlike(value) and " " not in value and not re.match(r"@[a-z_.]+(?:\(|$)", value)
        )
        return kind if fits or (tie.firm and _is_chosen(value, quoted)) else None
    fits = looks_generated(value) and bool(re.search(_RANDOM, value))
    fits = fits and not re.search(r"[a-z](?:Key|Token|Secret)$", value)
    if kind == "token" and tie.firm and not fits and " " not in value:
        # People make these up too, but `db-secret` is more often the name of one.
        fits = len(value) >= 6 and _is_chosen(value, quoted) and (quoted or "-" not in value)
    if kind == "token" and re.fullmatch(r"(?=.*\d)(?=.*[!#%&^])[^\s({\[]{8,}", value):
        fits = fits or is_unwordlike(value)
    if kind == "key" and not tie.firm:
        fits = fits and len(value) >= 12
    return ("token" if kind == "key" else kind) if fits else None


def _letters(name: str) -> str:
    return re.sub(r"[\s_-]", "", name).lower()


def _is_chosen(value: str, quoted: bool) -> bool:
    """Whether someone could have picked it, and isn't describing it or pointing to it."""
    words = value.lower().split()
    if len(value) < 4 or not is_literal(value) or re.fullmatch(r"[A-Z]+(?:_[A-Z\d]+)+", value):
        return False
    if len(words) > 1:
        plain = "password" not in words and not any(
            is_ordinary(word, endings=False) for word in words[len(words[0]) > 4 :]
        )
        return plain and (quoted or (len(words) > 2 and value.islower()))
    if quoted:
        return True
    if is_code(value) and not value.isalpha():
        return False
    parts = re.findall(r"[^\W\d_]+", value.lower())
    described = len(parts) < 3 and any(part != "secret" and is_ordinary(part) for part in parts)
    return (
        value.isascii() and not described and not re.fullmatch(r"(?i)1password|\d+\+?-\w+", value)
    )


def bare(text: str, start: int, end: int) -> Span:
    """A span less the spaces, quotes and emphasis around it."""
    part = text[start:end]
    start += len(part) - len(part.lstrip())
    end = start + len(part.strip())
    for mark in ("**", "`", '\\"', '"', "'"):
        if text.startswith(mark, start, end) and text.endswith(mark, start + len(mark), end):
            start, end = start + len(mark), end - len(mark)
    return start, end
