"""Values that code or a shell gives a name through a call, a fallback or a default."""

import re
from collections.abc import Iterator

from keepwell.policies.safety.ties.names import QUOTED, Tie, bare, named

_EXPANSION = (
    r"\$\{(?:env[:.])?(?P<name>[\w.-]{1,80}+)(?::[-=]|:(?!\d\d?[:}]|[-=?+])|=)"
    r"(?P<value>[^${}\n][^{}\n]{0,500}+)\}"
    r"|\$\{(?P<plain>[A-Z_\d]{1,80}+)-(?P<fallback>[^${}\n]{1,500}+)\}"
)
_IDENTIFIER = r"(?<![\w-])[\w-]{2,80}+"
_LITERAL = (
    rf"\s{{0,80}}+(?:[br]|Some\(|SecretStr\()?(?P<value>{QUOTED})(?! ?(?:\+|%(?!>))|\.format)"
)
# What may lie between a name and its default: the rest of one expression, whose calls may wrap.
_ARGUMENTS = rf"(?:[^()\"'`]|{QUOTED}){{0,120}}?"
_WITHIN = rf"(?:[^\n,;({{}}\"'`]|\({_ARGUMENTS}\)|{QUOTED}|\n(?= {{0,40}}[|?.])){{0,60}}?"
_TYPED = r"(?:: ?[\w\[\]|. ]{1,60}+)?"
_FALLBACK = (
    r"(?:\|\|=?|\?\?=?|\?:|//| or |\|\s?d(?:efault)?[( ]"
    r"|\.(?:unwrap_or(?:_else)?|orElse|getOrElse|default)\((?:\|_?\| )?)"
)
_OPTION = r"(?i:default(?:_?value)?|fallback|value)\s?[:=(]"
_LOOK_UP = (
    r"(?i:env|get(?!text|string|message|by|label)|fetch|config|setting|default|define|set|put"
    r"|propert|flag\.String|option)"
)
_AFTER_NAME = (
    rf"[\"']?{_WITHIN}{_FALLBACK}",
    # The other branch of a condition, unless that gives a name in code.
    r" else(?= ?[\"'](?![a-z]+_))",
    # The next of a Go field's tags.
    rf"[\"'] \w{{0,8}}{_OPTION}",
    # A declaration with a type.
    r"\??(?:: ?[\w\[\]|.?&<> ]{1,60}+| (?i:string|n?varchar\S{0,6}|text) ?)(?:=|(?i:default))",
    # The second argument of a call that gives the name its value.
    rf"[\"']?{_TYPED} ?[:=] ?[\w.:]{{0,40}}?{_LOOK_UP}\w{{0,20}}\(\s{{0,80}}+{QUOTED},",
    # A keyword further on in the same call.
    rf"(?:[\"'],|{_TYPED} ?= ?[\w.]{{1,40}}+\(){_ARGUMENTS}{_OPTION}",
)
_CALL = (
    rf"(?<![\w.])(?P<callee>[\w.]{{1,60}}+)(?:<\w{{1,20}}>)?[( ]\s{{0,80}}+"
    rf"(?P<name>{QUOTED}|:\w{{1,80}}+)(?:,|\) ?\{{){_LITERAL}"
)
_SHELL = (
    rf"(?m)(?:^|(?<=[$>] ))[ \t]{{0,8}}(?:ENV|ARG|setx|setenv|set -\w{{1,4}}|#define) "
    rf"(?P<name>\w{{1,80}}+) +(?P<value>{QUOTED}|\S{{1,200}}+)[ \t\r]{{0,8}}$"
)
_MAKE = rf"(?P<name>{_IDENTIFIER}) ?\?= ?(?P<value>{QUOTED}|\S{{1,200}}+)"
_ASSIGNED = r"(?P<name>[\w.-]{1,80})[\"']? ?[:=] ?[\"']?\Z"
_REACH = 400


def read(text: str) -> Iterator[Tie]:
    for found in re.finditer(_EXPANSION, text):
        value = bare(text, *found.span("value" if found["name"] else "fallback"))
        yield Tie(found["name"] or found["plain"], value)
        if target := re.search(_ASSIGNED, text[max(0, found.start() - 60) : found.start()]):
            yield Tie(target["name"], value)
    for pattern in (_SHELL, _MAKE):
        for found in re.finditer(pattern, text):
            yield Tie(found["name"], bare(text, *found.span("value")))
    for found in re.finditer(_CALL, text):
        if re.search(_LOOK_UP, found["callee"]) and "error" not in found["callee"].lower():
            yield Tie(found["name"][1:], bare(text, *found.span("value")))
    yield from _after_names(text)


def _after_names(text: str) -> Iterator[Tie]:
    patterns = [re.compile(lead + _LITERAL) for lead in _AFTER_NAME]
    for name in re.finditer(_IDENTIFIER, text):
        if not named(name[0]):
            continue
        for pattern in patterns:
            if found := pattern.match(text, name.end(), name.end() + _REACH):
                # Prose has "or" too: the password or "guest".
                code = re.search(r"[_=(\[|?]", text[name.start() : found.start("value")])
                yield Tie(name[0], bare(text, *found.span("value")), bool(code))
