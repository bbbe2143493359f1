"""What a judgement is given, and what it answers."""

from dataclasses import dataclass
from typing import Literal

from keepwell.domain import Kind, Section, Source

Verdict = Literal["supersedes", "conflicts", "compatible"]


class ContradictionPolicy(Section):
    """The `[contradictions]` table of config.toml."""

    automatic: bool = True
    """Whether a plain update retires the old memory. If false it is only reported."""

    single_valued: tuple[str, ...] = ()
    """Further predicates that hold one value at a time, such as "is assigned to"."""


@dataclass(frozen=True, slots=True)
class Statement:
    """A memory's text, with what is known about where it came from."""

    text: str
    kind: Kind
    source: Source


@dataclass(frozen=True, slots=True)
class Evidence:
    """What the models say about a pair."""

    similarity: float | None = None
    """The cosine of the two texts' vectors; None while the encoder isn't ready."""


_STRENGTH: dict[Verdict, int] = {"compatible": 0, "conflicts": 1, "supersedes": 2}


def strongest(*verdicts: Verdict) -> Verdict:
    """The verdict that does most to the old statement."""
    return max(verdicts, key=_STRENGTH.__getitem__, default="compatible")


def weakest(*verdicts: Verdict) -> Verdict:
    """The verdict that does least to the old statement."""
    return min(verdicts, key=_STRENGTH.__getitem__)
