"""Cookies that stand for a sign-in. Preferences and attributes such as `Path` stay."""

import re
from collections.abc import Iterator

from keepwell.policies.safety.ties.entries import records
from keepwell.policies.safety.ties.names import Tie, bare, named

_JAR = (
    r"(?i:cookies?(?:[\"']?\]?[ \t]{0,4}(?:[:=,(]|=>| is)| )|(?<= )-b)\s{0,12}"
    r"(?:\$?[\"'`]|[\[{]\s{0,40}+)?"
)
_PAIR = (
    r"[\"']?(?P<name>[\w.%\[\]-]{1,80}+)(?:=|[\"'][:,] ?(?=[\"']))"
    r"(?P<value>\"[^\s\";]{1,4096}+\"|'[^\s';]{1,4096}+'|[^\s;,\"'`\\]{0,4096}+)"
    r"(?:[;,]\s{0,40}+(?:(?i:secure|httponly|partitioned);\s?){0,3})?"
)
_SIGN_IN = (
    r"(?i)sess(?!.*(?:time|age|count))|sid\b|auth|token|jwt|remember|log(?:ged_?)?in|[cx]srf"
    r"|identity"
)
# These are known for cookies wherever they stand.
_KNOWN = (
    r"(?i)(?<![a-z\d])(?:jsessionid|phpsessid|asp\.net_sessionid|connect\.sid)="
    r"(?P<value>[\w%.+/=-]{8,}+)"
)
_SAID = (
    r"(?i)\b(?:session|auth|login) cookie(?: value)?(?: is:?|:)\s{1,4}"
    r"(?P<value>[^\s=]{8,}+=*+)(?!\S)"
)
_NETSCAPE = r"\t(?:TRUE|FALSE)\t\d{1,12}\t(?P<name>\S{1,80}+)\t(?P<value>\S++)"


def read(text: str) -> Iterator[Tie]:
    lower = text.lower()
    if not any(map(lower.__contains__, ("cookie", "curl", "sess", "httponly", ".sid", "\t"))):
        return
    for pattern in (_KNOWN, _SAID):
        yield from (Tie("auth token", _value(found), False) for found in re.finditer(pattern, text))
    pairs = (*_pairs(text, "curl" in lower), *re.finditer(_NETSCAPE, text))
    cookies = [Tie(found["name"], _value(found)) for found in pairs]
    if '"httponly"' in lower:  # as a browser exports them
        cookies += records(text)
    for name, value, _ in cookies:
        if named(name) == "password":
            yield Tie(name, value)
        elif re.search(_SIGN_IN, name):
            yield Tie("auth token", value, firm=bool(re.search(r"\d", text[slice(*value)])))
        elif value[1] - value[0] >= 20 and not re.match(r"(?i)_+(?:g|utm|fb)|path|domain", name):
            yield Tie("token", value, False)


def _pairs(text: str, curl: bool) -> Iterator[re.Match[str]]:
    jar, pair = re.compile(_JAR), re.compile(_PAIR)
    place = 0
    while opening := jar.search(text, place):
        place = opening.end()
        while (curl or not opening[0].startswith("-")) and (found := pair.match(text, place)):
            place = found.end()
            yield found


def _value(found: re.Match[str]) -> tuple[int, int]:
    start = found.start("value")
    return bare(found.string, start, start + len(found["value"].rstrip(".)")))
