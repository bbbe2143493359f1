"""The part of a briefing that says where the work stopped, and how it is run."""

from collections.abc import Sequence

from keepwell.domain import Thread
from keepwell.retrieval.briefing import BriefingLine, BriefingPage
from keepwell.service.coding import commands, digests
from keepwell.service.coding.records import (
    ConversationRecord,
    notes_in,
    project_threads,
    recent_records,
    record_of,
)
from keepwell.service.results import stamp
from keepwell.settings import Settings
from keepwell.storage.database import Store
from keepwell.text import framing
from keepwell.text.framing import Heading

EARLIER = 3
EARLIER_ANSWER = (130, 0)
LEADING_SHARE = 0.62


def add_conversations(
    settings: Settings,
    store: Store,
    page: BriefingPage,
    branch: str,
    in_hand: Thread | None,
    room: int,
) -> None:
    """Takes up to `room` tokens. A conversation that is `in_hand` leads, in place of the last."""

    def line(record: ConversationRecord, text: str) -> BriefingLine:
        id, at = record.thread.id, stamp(record.at, settings.zone)
        return BriefingLine(id, framing.line(id, at, digests.details(record), text))

    start, records = page.used, recent_records(store, EARLIER + 1, branch)
    own = [record for record in [in_hand and record_of(store, in_hand)] if record and record.title]
    records = [*own, *(one for one in records if one.thread != in_hand)]
    if not records:
        return
    forms = [line(records[0], digests.digest(records[0], size)) for size in digests.SIZES]
    forms.append(line(records[0], records[0].title))
    page.fit(Heading.IN_HAND if own else Heading.LAST, forms, start + int(room * LEADING_SHARE))
    known = commands.known_commands(notes_in(store, project_threads(store)))[: commands.MOST]
    forms = [_commands(settings, known[:count]) for count in range(len(known), 0, -1)]
    page.fit(Heading.COMMANDS, forms, page.used + (start + room - page.used) * 2 // 5)
    for record in records[1 : EARLIER + 1]:
        forms = [line(record, digests.one_line(record, answer)) for answer in EARLIER_ANSWER]
        page.fit(Heading.EARLIER, forms, start + room)


def _commands(settings: Settings, known: Sequence[commands.KnownCommand]) -> BriefingLine:
    note = known[0].note
    text = ", ".join(f"`{one.command}`" for one in known)
    at = stamp(note.valid_from, settings.zone)
    return BriefingLine(note.id, framing.line(note.id, at, ["run here before"], text))
