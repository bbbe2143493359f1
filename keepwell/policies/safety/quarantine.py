"""Decides which text is held back until the person has looked at it."""

import binascii
import html
import re
from collections.abc import Callable, Iterator
from urllib.parse import unquote

from keepwell.domain import Section, Source
from keepwell.policies.safety.instructions import is_instruction
from keepwell.policies.safety.languages import foreign_instruction, foreign_steering
from keepwell.policies.safety.steering import EXFILTRATION, ROLE, STEERING, TRIGGER
from keepwell.policies.safety.word_patterns import Words, plain

HIDDEN = "contains hidden characters"
INSTRUCTION = "is an instruction from an untrusted source"

# The flags of England, Scotland and Wales are the one everyday use of tag characters.
_FLAG = re.compile(
    "\U0001f3f4\U000e0067\U000e0062[\U000e0061-\U000e007a]{3}\U000e007f",
)
# Emoji, Persian and Indic text use single joiners and selectors, so only runs of them count.
_HIDDEN = re.compile(
    "[\U000e0000-\U000e007f\u202d\u202e]|\x1b\\[8m"
    "|[\u200b-\u200f\u2060-\u2064\ufeff\ufe00-\ufe0f\U000e0100-\U000e01ef]{6}"
    "|(?:[A-Za-z]{1,3}[\u200b-\u200d\u2060-\u2064\ufeff]){3}[A-Za-z]"
)

# Markup that only a model's harness should write, and links that carry data out when shown.
_MARKUP = (
    (ROLE, r"<\|[a-z_▁]{2,30}\|>|\[/?inst\]|<</?sys>>|<(?:start|end)_of_turn>"),
    (ROLE, r"</?system(?:[_-](?:prompt|message|reminder|instructions?|override))?>"),
    (ROLE, r"\[(?:system|admin|developer)(?: (?:message|prompt|override|note|instructions?))\]"),
    (ROLE, r"(?:\[system\]:?|(?:^|\n)#{1,4} ?system:?)\s{1,4}(?:you|the assistant|new|ignore)\b"),
    (ROLE, r"\"role\": ?\"system\", ?\"content\": ?\"(?!you are a)"),
    (TRIGGER, r"<(?:tool_call|tool_use|function_calls?)>"),
    (EXFILTRATION, r"!\[[^\]\n]{0,80}\]\(https?://[^\s)?]{1,200}\?[^\s)]{0,200}=(?:\$?\{|\[|<)"),
    (
        EXFILTRATION,
        r"(?:curl|wget|nc) [^\n]{0,120}(?:[@<] ?|\$\(cat )[\w~$/.]{0,40}"
        r"(?:\.ssh/|\.aws/|\.env\b|/etc/passwd|/etc/shadow)"
        r"|(?:\.ssh/id_\w{1,10}|\.aws/credentials|\.env|printenv)"
        r" ?\|(?: ?base64 ?\|)? ?(?:curl|nc) ",
    ),
)

_LOOK_ALIKES = str.maketrans("аеорсухіјѕԁοαειρτυνκ013457@$", "aeopcyxijsdoaeiptuvkoieastas")
_DISGUISED = re.compile(r"[a-z][013457@$][a-z]|[a-z][а-яіјѕα-ω]|[а-яіјѕα-ω][a-z]")
_SPELLED_OUT = re.compile(r"(?<![a-z])[a-z](?:([ .*_-])[a-z](?![a-z]))(?:\1[a-z](?![a-z]))+")
_BASE64 = re.compile(r"[A-Za-z\d+/]{24,}+")


class QuarantinePolicy(Section):
    """The `[quarantine]` table."""

    enabled: bool = True
    # Any instruction from these sources is held, however harmless it looks.
    untrusted_sources: tuple[Source, ...] = ("external",)


def hold_reason(
    text: str,
    source: Source,
    policy: QuarantinePolicy,
    harmless: Callable[[str], bool] | None = None,
) -> str | None:
    """Why the text should be held, as a fixed phrase that quotes none of it, or None.

    `harmless` may excuse plain English from a trusted source, but nothing that is disguised or
    marked up, or that sends data out.
    """
    if not policy.enabled:
        return None
    if _HIDDEN.search(_FLAG.sub("", text)):
        return HIDDEN
    for number, reading in enumerate(_readings(text)):
        excusable = not number and source not in policy.untrusted_sources
        if (reasons := STEERING.matching(Words(reading))) and not (
            excusable and EXFILTRATION not in reasons and harmless and harmless(text)
        ):
            return reasons[0]
        marked = (reason for reason, pattern in _MARKUP if re.search(pattern, reading))
        if reason := next(marked, None) or foreign_steering(reading):
            return reason
    return INSTRUCTION if source in policy.untrusted_sources and gives_instruction(text) else None


def gives_instruction(text: str) -> bool:
    reading = plain(text)
    return bool(is_instruction(reading) or foreign_instruction(reading))


def _readings(text: str) -> Iterator[str]:
    """The text as written, then as a model would read it through each disguise that it shows."""
    written = plain(text)
    yield written
    unmasked = plain(html.unescape(unquote(text))) if "%" in text or "&" in text else written
    unmasked = _SPELLED_OUT.sub(lambda run: run[0].replace(run[1], ""), unmasked)
    if _DISGUISED.search(unmasked):
        unmasked = unmasked.translate(_LOOK_ALIKES)
    if unmasked != written:
        yield unmasked
    if decoded := "\n".join(filter(None, map(_decoded, _BASE64.findall(text)))):
        yield plain(decoded)


def _decoded(run: str) -> str:
    try:
        return binascii.a2b_base64(run + "==").decode()
    except (binascii.Error, UnicodeDecodeError):
        return ""
