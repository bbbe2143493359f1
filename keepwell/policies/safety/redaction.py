"""Takes secrets out of text before it is stored, logged or embedded."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

from pydantic import Field, field_validator, model_validator

from keepwell.domain import InvalidInput, Refused, Section
from keepwell.policies.safety.credentials import CREDENTIALS, recovery_phrases
from keepwell.policies.safety.detector import MASK, Span, outline
from keepwell.policies.safety.identifiers import IDENTIFIERS
from keepwell.policies.safety.passwords import NAMED_SECRETS
from keepwell.policies.safety.ties import tied_secrets
from keepwell.text.folding import fold, origins
from keepwell.text.private import private_passages

Action = Literal["allow", "redact", "refuse"]

# Where two rows find the same characters, the earlier one names the placeholder.
_DETECTORS = (*CREDENTIALS, *IDENTIFIERS, *NAMED_SECRETS)
TYPES = tuple(sorted({detector.type for detector in _DETECTORS}))
PRIVATE = "private"

_NAME = r"[a-z][a-z0-9_-]{0,39}"
_PLACEHOLDER = re.compile(rf"\[redacted: ({_NAME})\]")
# How sh, cmd and PowerShell carry a command over to the next line.
_CONTINUATION = re.compile(
    r"(?<=\S) {1,40}+[\\^`][ \t]{0,8}\r?\n(?:> )?[ \t]*+"
    # Straight after a word, a backslash may be Markdown's line break or the end of a path.
    r"|\\\r?\n(?:[ \t]++|(?=[A-Za-z]{0,20}+\d\w{4}))"
)
# In `${PASSWORD:-x}` the colon assigns nothing.
_EXPANSION = re.compile(r"(\$\{[\w.-]{1,80}+)[:=]")
_CUSTOM_SECONDS = 1.0
_MOST_PASSES = 6


class RedactionPolicy(Section):
    """The `[redaction]` table."""

    default: Action = "redact"
    types: dict[str, Action] = Field(default_factory=dict)
    patterns: dict[str, str] = Field(default_factory=dict)

    @field_validator("patterns")
    @classmethod
    def _patterns_are_usable(cls, patterns: dict[str, str]) -> dict[str, str]:
        for name, pattern in patterns.items():
            _check_pattern(name, pattern)
        return patterns

    @model_validator(mode="after")
    def _types_are_known(self) -> Self:
        known = (*TYPES, *self.patterns)
        for name in self.types:
            if name == PRIVATE:
                raise ValueError('"private" text is always removed; take it out of types')
            if name not in known:
                raise ValueError(f'"{name}" is not a redaction type; use {", ".join(known)}')
        return self

    def action(self, type_: str) -> Action:
        return self.types.get(type_, self.default)


@dataclass(frozen=True)
class Redacted:
    """Text that is safe to store, and the types taken out of it, each named once."""

    text: str
    types: tuple[str, ...]
    cut: bool = False
    """It ends at a private tag that was never closed: fit to show, but not to store as whole."""


class _Finding(NamedTuple):
    start: int
    end: int
    type: str


def redact(text: str, policy: RedactionPolicy, after: str = "") -> Redacted:
    """Remove private passages and put a placeholder in place of each secret.

    `after` is the turn before, which may ask for a secret that this text gives without its name.
    All other characters stay as they are, and redacting the result changes nothing. Raises
    `Refused` for a type that the policy refuses, and `InvalidInput` for a custom pattern that
    takes too long. Neither message quotes the text.
    """
    types: dict[str, None] = {}
    cut = False
    after = fold(after)
    # Taking one thing out can bring a name and a secret together, so repeat until nothing is left.
    for _ in range(_MOST_PASSES):
        folded = fold(text)
        passages, unclosed = private_passages(folded)
        if unclosed is not None:
            cut = True
            passages = [*(span for span in passages if span[0] < unclosed), (unclosed, len(folded))]
        private = [_Finding(*span, PRIVATE) for span in passages]
        findings = private or _secrets(folded, policy, after)
        if not findings:
            return Redacted(text, tuple(types), cut)
        types.update(dict.fromkeys(finding.type for finding in findings))
        text = _replace(text, findings)
    raise Refused("the text nests secrets too deeply to redact; remove them and try again")


def _secrets(text: str, policy: RedactionPolicy, after: str) -> list[_Finding]:
    """Secrets outside placeholders, in order, with those that overlap joined."""
    known = {*TYPES, *policy.patterns}
    text = _PLACEHOLDER.sub(lambda old: MASK * len(old[0]) if old[1] in known else old[0], text)
    findings = [
        _Finding(start + part.start(), start + part.end(), type_)
        for type_, (start, end) in _candidates(text, policy, after)
        for part in re.finditer(f"[^{MASK}]+", text[start:end])
    ]
    refused = sorted({found.type for found in findings if policy.action(found.type) == "refuse"})
    if refused:
        raise Refused(
            f"the redaction policy refuses text that holds: {', '.join(refused)}; "
            "leave that out and try again"
        )
    joined: list[_Finding] = []
    for found in sorted(findings, key=lambda found: found.start):
        if joined and found.start < joined[-1].end:
            joined[-1] = joined[-1]._replace(end=max(joined[-1].end, found.end))
        else:
            joined.append(found)
    return joined


def _candidates(text: str, policy: RedactionPolicy, after: str) -> Iterator[tuple[str, Span]]:
    wanted = {type_ for type_ in (*TYPES, *policy.patterns) if policy.action(type_) != "allow"}
    for name, pattern in policy.patterns.items():
        if name in wanted:
            yield from ((name, span) for span in _custom_matches(name, pattern, text))
    joined, place = _join_lines(text)
    for type_, (start, end) in _built_in(joined, wanted, after):
        yield type_, (place(start), place(end - 1) + 1)


def _built_in(text: str, wanted: set[str], after: str) -> Iterator[tuple[str, Span]]:
    prose, outlined = _EXPANSION.sub(rf"\1{MASK}", text), outline(text)
    for detector in _DETECTORS:
        if detector.type in wanted:
            for span in detector.find(prose, outlined):
                yield detector.type, span
    yield from (found for found in tied_secrets(text, after) if found[0] in wanted)
    if "recovery_phrase" in wanted:
        yield from (("recovery_phrase", span) for span in recovery_phrases(text))


def _join_lines(text: str) -> tuple[str, Callable[[int], int]]:
    """Continued commands on one line each, and where a place in that text is in the given one."""
    places, shifts = [0], [0]

    def join(mark: re.Match[str]) -> str:
        gap = " " if mark[0][0] == " " or mark[0][-1] in " \t" else ""
        shifts.append(shifts[-1] + len(mark[0]) - len(gap))
        places.append(mark.end() - shifts[-1])
        return gap

    return _CONTINUATION.sub(join, text), lambda at: at + shifts[bisect_right(places, at) - 1]


def _replace(text: str, findings: list[_Finding]) -> str:
    """Apply findings, whose positions are in the folded text, to the original."""
    origin = origins(text)
    pieces = []
    done = 0
    for start, end, type_ in findings:
        pieces.append(text[done : origin[start]])
        done = origin[end - 1] + 1
        if type_ != PRIVATE:
            pieces.append(f"[redacted: {type_}]")
    return "".join(pieces) + text[done:]


def _check_pattern(name: str, pattern: str) -> None:
    import regex

    if not re.fullmatch(_NAME, name):
        raise ValueError(f'pattern name "{name}" must be up to 40 of a-z, 0-9, _ and -, from a-z')
    if name in (*TYPES, PRIVATE):
        raise ValueError(f'pattern name "{name}" is a built-in type; choose another')
    try:
        matches_nothing = regex.compile(pattern).match("", timeout=_CUSTOM_SECONDS)
    except (regex.error, RecursionError, TimeoutError) as error:
        raise ValueError(f'pattern "{name}" is not a usable regular expression: {error}') from None
    if matches_nothing:
        raise ValueError(f'pattern "{name}" matches empty text; make it require a character')


def _custom_matches(name: str, pattern: str, text: str) -> list[Span]:
    # Unlike `re`, `regex` can give up. It is imported only by those who have custom patterns.
    import regex

    compiled = regex.compile(pattern)
    group = compiled.groupindex.get("secret", 0)
    try:
        return [match.span(group) for match in compiled.finditer(text, timeout=_CUSTOM_SECONDS)]
    except TimeoutError:
        raise InvalidInput(
            f'redaction pattern "{name}" ran for over {_CUSTOM_SECONDS:g} s, so the text was not '
            "stored; remove its nested or overlapping repeats in config.toml"
        ) from None
