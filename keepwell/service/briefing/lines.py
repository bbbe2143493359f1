"""One line for each thing that is shown unasked: its id, its date, whose word it is, its text."""

from collections.abc import Sequence

from keepwell.domain import Block, Item, Memory, Turn, dates_in
from keepwell.retrieval.briefing import BriefingLine
from keepwell.service.coding.files import told
from keepwell.service.projects.working_tree import Departure
from keepwell.service.results import stamp
from keepwell.settings import Settings
from keepwell.storage.database import Store
from keepwell.text import framing
from keepwell.text.budget import shorten

LINE_CHARACTERS = 600
MOST_DISPUTES = 200


def item_line(
    settings: Settings,
    item: Item,
    label: str | None = None,
    rival: Item | None = None,
    gone: Sequence[Departure] = (),
) -> BriefingLine:
    text = shorten(item.content, LINE_CHARACTERS)
    if isinstance(item, Turn):
        details = [f"{item.role} {framing.quote(item.speaker) + ' ' if item.speaker else ''}said"]
    else:
        details = [item.source, *([label] if label else [])]
    if item.scope.shared:
        details.append(f"shared by {framing.quote(item.author)}")
    if isinstance(item, Memory):
        details += [framing.meaning(*date) for date in dates_in(text, item.dates)]
        if item.happens_at and item.happens_until and not item.dates:
            details.append(f"happens {stamp(item.happens_at, settings.zone)[:10]}")
        if item.paths:
            details.append(f"for {' '.join(map(framing.quote, item.paths))}")
    if rival:
        age = "later" if rival.valid_from > item.valid_from else "earlier"
        details.append(f"may conflict with the {age} {framing.quote(shorten(rival.content, 120))}")
    at = stamp(item.valid_from, settings.zone)
    line = framing.line(item.id, at, [*details, *told(gone)], text)
    return BriefingLine(item.id, line, rival.id if rival else None)


def block_line(settings: Settings, block: Block) -> BriefingLine:
    details = [block.source, f"{'team ' if block.scope.shared else ''}{block.label} block"]
    at = stamp(block.updated_at, settings.zone)
    return BriefingLine(block.id, framing.line(block.id, at, details, block.text))


def disputes(store: Store) -> dict[str, Item]:
    """By id, the other side of each open conflict."""
    pairs = store.links.open_pairs("conflict", MOST_DISPUTES)
    items = store.items.get(id for pair in pairs for id in pair)
    return {a: items[b] for pair in pairs[::-1] for a, b in (pair, pair[::-1]) if b in items}
