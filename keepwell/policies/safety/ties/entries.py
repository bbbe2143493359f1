"""Records that hold a name in one field and its value in another: YAML, JSON, XML and the like."""

import re
from collections.abc import Iterator

from keepwell.policies.safety.ties.names import QUOTED, Tie, bare

_NAME_FIELD = (
    r"(?i:(?:param(?:eter)?|option|header|setting)?[_-]?(?:name|key)|id|label|variable|type)"
)
_VALUE_FIELD = (
    r"(?i:(?:param(?:eter)?|option|header|setting|default|secret|string|current)?[_-]?value|val"
    r"|default)"
)
# JSON inside a JSON string.
_ESCAPED = r'\\"[^"\\\n]{0,500}+\\"'
_SCALAR = (
    rf"(?:[|>][-+]?\s{{1,80}}+)?(?P<scalar>{QUOTED}|{_ESCAPED}|[^\s\"'{{\[][^\s,}}]{{0,500}}+)"
)
_TEXT = r"(?:\s{0,80}+<!\[CDATA\[)?(?P<text>[^<]{1,500}?)(?:\]\]>\s{0,80}+)?</"
_PARTS = (
    rf"(?<![\w.-])(?P<flag>--)?(?:(?P<name>{_NAME_FIELD})|{_VALUE_FIELD})"
    r"(?(flag)[ =]|\\?[\"']?[ \t]{0,40}+(?:=>|[:=]))"
    rf"[ \t]{{0,40}}+{_SCALAR}"
    rf"|<(?:(?P<name_tag>{_NAME_FIELD})|{_VALUE_FIELD}|(?P<plist>string|data|integer))>{_TEXT}"
    r"[\w-]{1,40}>"
    # What ends one record or starts the next.
    r"|(?P<edge>(?<![${])\{(?!\{)|[}]|/>|</\w|(?m:^)[ \t]{0,80}+(?:- |---|\[\[)|\n\r?\n(?![ \t]))"
)
_ELEMENT = rf"<(?P<tag>[\w:.-]{{1,80}}+)(?P<attributes>\s[^<>]{{0,300}}+)?(?<!/)>(?={_TEXT})"
_NAMING = rf"\s{_NAME_FIELD}=(?P<name>{QUOTED})"
# A name that heads its own record: `password: {value: x}`, `variable "password" { default = x }`.
_HEADED = (
    r"(?<![\w.-])(?P<name>[\w.-]{1,80}+)[\"']?(?: ?[:=]? ?\{|:\r?\n|>)\s{0,80}+"
    r"(?:[\"']?(?i:type|description|sensitive|required)[\"']?[ \t]{0,40}+[:=]"
    rf"[ \t]{{0,40}}+(?:{QUOTED}|[^\n,}}]{{1,200}}+),?\s{{1,80}}+){{0,4}}"
    rf"(?:[\"']?{_VALUE_FIELD}[\"']?[ \t]{{0,40}}+[:=][ \t]{{0,40}}+{_SCALAR}|<{_VALUE_FIELD}>"
    rf"{_TEXT})"
)
_FARTHEST = 300
_PAIR = rf"(?<![\w\]])[\[(](?P<name>{QUOTED}), ?(?P<scalar>{QUOTED})[\])]"


def read(text: str) -> Iterator[Tie]:
    for found in re.finditer(_PAIR, text):  # which may as well be a list of two names
        yield Tie(found["name"], _value(found), firm=False)
    yield from records(text)
    for found in re.finditer(_HEADED, text):
        yield Tie(found["name"], _value(found))
    for found in re.finditer(_ELEMENT, text):
        value = bare(text, *found.span("text"))
        # An element called <token> or <pass> is a secret's only if its text looks like one.
        yield Tie(found["tag"], value, firm=len(found["tag"]) > len("token"))
        for naming in re.finditer(_NAMING, found["attributes"] or ""):
            yield Tie(naming["name"][1:-1], value, firm=found["tag"] in ("entry", "property"))


def records(text: str) -> Iterator[Tie]:
    names: list[str] = []
    waiting = None
    last = 0
    for part in re.finditer(_PARTS, text):
        if part["edge"] or part.start() - last > _FARTHEST:
            names, waiting = [], None
        last = part.end()
        if part["edge"]:
            continue
        if part["name"] or part["name_tag"]:
            start, end = _value(part)
            # A field's name may have spaces, where its value ends at the first.
            name = text[start:end]
            if start == part.start("scalar"):
                name = re.split(r"[\r\n,}#]| \w+[:=]| --", text[start : start + 80])[0]
            if waiting:
                yield Tie(name, waiting)
                waiting = None
            else:
                names = [*names[-2:], name]
        else:
            yield from (Tie(name, _value(part)) for name in names)
            waiting = None if names or part["plist"] else _value(part)
            names = []


def _value(found: re.Match[str]) -> tuple[int, int]:
    text = found.string
    if not found["scalar"]:
        return bare(text, *found.span("text"))
    start, end = found.span("scalar")
    # In YAML, a value without quotes runs to the end of its line.
    rest = re.match(
        r"(?:(?: |,(?=\S))(?![#}]|\w+[:=])[^\s,]++){1,12}+(?=\r?\n|\Z| +#)", text[end : end + 200]
    )
    if rest and text[start] not in "\"'`" and text[start - 2 : start] == ": ":
        end += rest.end()
    return bare(text, start, end)
