"""The forgetting curve. Only a repeat or a confirmation resets it; being recalled does not."""

import math
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Annotated

from pydantic import Field, field_validator

from keepwell.domain import Kind, Memory, Section

HALF_LIFE_DAYS: dict[Kind, float] = {
    "identity": 36_500,
    "preference": 730,
    "procedure": 730,
    "fact": 365,
    "insight": 180,
    "episode": 120,
    "state": 5,
}
_NEVER_DAYS = 100 * 365
Days = Annotated[float, Field(gt=0, le=100_000)]


class DecayPolicy(Section):
    enabled: bool = True
    half_life_days: dict[Kind, Days] = Field(default=HALF_LIFE_DAYS)
    stale_below: float = Field(default=0.35, gt=0, lt=1)
    """The strength under which `review` asks whether a memory still holds."""
    archive_below: float = Field(default=0.1, gt=0, lt=1)

    @field_validator("half_life_days")
    @classmethod
    def _over_defaults(cls, days: dict[Kind, float]) -> dict[Kind, float]:
        return HALF_LIFE_DAYS | days

    @property
    def stale_share(self) -> float:
        """How far a memory is along its way to the archive when it turns stale."""
        return math.log(self.stale_below) / math.log(self.archive_below)

    def half_life(self, kind: Kind, confirmations: int) -> float:
        """In days. Each confirmation adds one more half-life."""
        return self.half_life_days[kind] * (1 + confirmations)

    def fades_at(self, kind: Kind, confirmed_at: datetime, confirmations: int) -> datetime | None:
        days = self.half_life(kind, confirmations) * -math.log2(self.archive_below)
        if not self.enabled or days > _NEVER_DAYS:
            return None
        return confirmed_at + timedelta(milliseconds=round(days * 86_400_000))

    def applied(self, memory: Memory) -> Memory:
        """With the time at which it fades."""
        due = self.fades_at(memory.kind, memory.confirmed_at, memory.confirmations)
        return replace(memory, fades_at=None if _lasts(memory) else due)

    def strength(self, memory: Memory, now: datetime) -> float:
        """From 1, when just stored or confirmed, towards 0."""
        if _lasts(memory) or not self.enabled:
            return 1.0
        days = max((now - memory.confirmed_at) / timedelta(days=1), 0)
        return math.pow(0.5, days / self.half_life(memory.kind, memory.confirmations))


def _lasts(memory: Memory) -> bool:
    return memory.pinned or (memory.is_constraint and memory.kind != "state")


class RetentionPolicy(Section):
    """Limits that erase, counted from when an item was stored. Pinned memories are exempt."""

    memory_days: Days | None = None
    kind_days: dict[Kind, Days] = Field(default={})
    inactive_days: Days | None = None
    """For superseded, expired and archived memories, counted from when they became so."""
    held_days: Days | None = None
    turn_days: Days | None = None
    audit_days: Days = 365

    def outlived(self, memory: Memory, now: datetime) -> bool:
        ends = [end for end in (memory.valid_to, memory.expires_at, memory.fades_at) if end]
        inactive = max(min(ends), memory.recorded_at) if ends else None
        limits = [
            (memory.recorded_at, self.kind_days.get(memory.kind, self.memory_days)),
            (memory.recorded_at, self.held_days if memory.held else None),
            (inactive, self.inactive_days),
        ]
        return not memory.pinned and any(
            since and days and now - since > timedelta(days=days) for since, days in limits
        )

    @property
    def shortest_memory_days(self) -> float | None:
        limits = [self.memory_days, self.inactive_days, self.held_days, *self.kind_days.values()]
        return min((days for days in limits if days), default=None)
