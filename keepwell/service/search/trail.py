"""What a recall had in hand after each stage, so that the dashboard can say what it left out."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Literal

from keepwell.domain import Filter
from keepwell.retrieval.fusion import Parts
from keepwell.retrieval.selection import Hit

Retriever = Literal["keyword", "vector"]
Cut = Literal["listed", "gathered", "relevant", "best", "distinct", "strong", "limited"]


@dataclass(slots=True)
class Trail:
    filter: Filter = field(default_factory=Filter)
    passages: dict[Retriever, list[int]] = field(default_factory=lambda: defaultdict(list))
    led_to: Collection[str] = ()
    """The memories that the graph gave."""
    kept: dict[Cut, Collection[str]] = field(default_factory=dict)
    """The items that each cut let through, in the order in which the cuts were made."""
    parts: dict[str, Parts] = field(default_factory=dict)
    """Each item's score, as far as it was worked out."""

    def keep(self, cut: Cut, hits: Iterable[Hit]) -> None:
        parts = {hit.item.id: hit.parts for hit in hits}
        self.kept[cut] = list(parts)
        self.parts.update(parts)
