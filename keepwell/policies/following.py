"""Which items of an edited file are which of its earlier items."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import astuple, dataclass
from typing import Literal, NamedTuple, Self

from keepwell.language.duplicates import wording

ALIKE = 0.5
"""The share of their words that two wordings of one item have in common."""
ALIKE_IN_PLACE = 0.25
MOST_COMPARED = 1_000_000

Likeness = Literal["same", "alike", "place"]


@dataclass(frozen=True, slots=True)
class Entry:
    """What is kept of an item's last appearance in a file. All but its position are hashes."""

    position: int
    place: str
    """Its headings."""
    body: str
    """Its words, without those."""
    text: str
    """Its memory's wording, so that an edit made in Keepwell can be told."""
    whole: str
    """All that the file says of it."""

    def mark(self, file: str) -> str:
        return ":".join(map(str, (file, *astuple(self))))

    @classmethod
    def of(cls, mark: str) -> Self:
        _, position, *hashes = mark.split(":")
        return cls(int(position), *hashes)


class Version(NamedTuple):
    entry: Entry
    content: str
    headings: str = ""


def matched(
    gone: Sequence[Version], new: Sequence[Version], unchanged: Iterable[tuple[Entry, Entry]]
) -> dict[int, tuple[int, Likeness]]:
    """By the index of a new item, that of its earlier self, and what shows it.

    `unchanged` has each other item as it was and as it is. Words count before place, since an
    item may be moved and reworded at once.
    """
    found: dict[int, tuple[int, Likeness]] = {}
    taken: set[int] = set()

    def take(pairs: Iterable[tuple[int, int]], likeness: Likeness) -> None:
        for old, one in pairs:
            if old not in taken and one not in found:
                found[one] = old, likeness
                taken.add(old)

    def take_by(then: Iterable[Hashable], now: Iterable[Hashable], likeness: Likeness) -> None:
        """Where as many items came as went with one key."""
        groups: dict[Hashable, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
        for side, (keys, done) in enumerate(((then, taken), (now, found))):
            for index, key in enumerate(keys):
                groups[key][side].extend([] if index in done else [index])
        for olds, news in groups.values():
            take(zip(olds, news, strict=True) if len(olds) == len(news) else (), likeness)

    take_by((one.entry.body for one in gone), (one.entry.body for one in new), "same")
    overlaps = _overlaps(gone, new)
    take(((old, one) for share, old, one in overlaps if share >= ALIKE), "alike")
    take(((old, one) for _, old, one in overlaps), "place")
    unchanged = list(unchanged)
    then, now = _gaps(gone, (old for old, _ in unchanged)), _gaps(new, (e for _, e in unchanged))
    commands = (["`" in one.content for one in versions] for versions in (gone, new))
    take_by(zip(then, next(commands), strict=True), zip(now, next(commands), strict=True), "place")
    take_by(then, now, "place")
    return found


def is_another_file(earlier: int, now: int, recognised: int) -> bool:
    """Whether a list has so little of its earlier items that only its name is the same."""
    return earlier > 1 and 4 * recognised < min(earlier, now)


def _overlaps(gone: Sequence[Version], new: Sequence[Version]) -> list[tuple[float, int, int]]:
    """The pairs with enough words in common, the likeliest first."""
    if len(gone) * len(new) > MOST_COMPARED:
        return []
    earlier = [wording(old.content) for old in gone]
    found = []
    for index, one in enumerate(new):
        headings = wording(one.headings)
        these = wording(one.content) - headings
        for old, words in enumerate(earlier):
            share = len(these & words) / max(len(these | (words - headings)), 1)
            if share >= (ALIKE_IN_PLACE if gone[old].entry.place == one.entry.place else ALIKE):
                found.append((share, old, index))
    return sorted(found, key=lambda pair: -pair[0])


def _gaps(versions: Sequence[Version], unchanged: Iterable[Entry]) -> list[tuple[str, str]]:
    """For each, its headings and the last unchanged item before it under those."""
    marks = sorted((entry.place, entry.position, entry.whole) for entry in unchanged)
    gaps = []
    for entry in (version.entry for version in versions):
        index = bisect_left(marks, (entry.place, entry.position))
        place, _, whole = marks[index - 1] if index else ("", 0, "")
        gaps.append((entry.place, whole if place == entry.place else ""))
    return gaps
