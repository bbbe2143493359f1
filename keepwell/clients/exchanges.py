"""From a transcript's rows to the turns that are kept: prompts, notes of work, and answers.

The hooks and the importer share this, so that neither records again what the other has.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Generic, TypeVar

from keepwell.clients.steps import (
    Break,
    Called,
    Changed,
    Entry,
    Planned,
    Prompt,
    Ran,
    Reply,
    Step,
    Tasked,
    Titled,
    thread_of,
    transcripts_of,
)
from keepwell.clients.work import REF_ENDING
from keepwell.clients.worklog import Worklog, is_within
from keepwell.domain import Role
from keepwell.text import fields

SUBSTANTIAL = 300
"""Characters. Anything shorter that is said on the way to a tool only announces the next step."""

Place = TypeVar("Place")


@dataclass(frozen=True, slots=True)
class Speech(Generic[Place]):
    place: Place
    """Where in the transcript it starts."""
    thread: str
    role: Role
    ref: str
    text: str
    at: object
    since: object
    """When it began: a note of work covers a stretch of time."""


@dataclass(slots=True)
class Exchange(Generic[Place]):
    """A prompt, and all that follows up to its answer."""

    start: Place | None = None
    said: list[Speech[Place]] = field(default_factory=list)
    reply: Speech[Place] | None = None
    """The answer, unless a tool call follows."""
    log: Worklog = field(default_factory=Worklog)
    note: Speech[Place] | None = None
    """The note of work, still without its text."""
    acted: bool = False
    forgets: bool = False
    """Whether the assistant forgot something in it. Then its words name what is to be gone."""

    @property
    def can_end(self) -> bool:
        return bool(self.reply) or (self.acted and not self.forgets)

    def speeches(self) -> list[Speech[Place]]:
        work, note = self.log.work, self.note
        if note:
            text = replace(work, cut_short=work.done and self.acted and not self.reply).text()
            # A title or a branch alone is noted once, however often the transcript repeats it.
            ref = note.ref if work.done else fields.digest(text)
            note = replace(note, text=text, ref=ref[:100] + REF_ENDING)
        return [one for one in (*self.said, note, self.reply) if one and one.text]


class Exchanges(Generic[Place]):
    def __init__(
        self, client: str, session: str, root: str = "", branch: str = "", *, whole: bool = True
    ) -> None:
        """The arguments stand in for what rows leave out. `whole` is whether all rows will come."""
        self._client, self._read = client, transcripts_of(client).reader()
        self._now = Entry(session=session, branch=branch)
        self._root = root
        # A model's title may come from words that are not to be kept.
        self._trusts_titles = whole
        self.folder = ""
        """Where the conversation began."""
        self.open: Exchange[Place] = Exchange()

    def take(self, row: dict[str, Any], place: Place) -> Iterator[Exchange[Place]]:
        """The exchanges that the row ends."""
        entry, before = self._read(row), self._now
        self._now = Entry(
            ref=entry.ref or (fields.digest(entry.at, entry.steps) if entry.steps else ""),
            at=entry.at or before.at,
            session=entry.session or before.session,
            folder=entry.folder or before.folder,
            branch=entry.branch or before.branch,
        )
        if entry.folder and not self.folder:
            self.folder = entry.folder
            self._root = self._root if is_within(self._root, entry.folder) else entry.folder
        for step in entry.steps:
            if isinstance(step, Prompt | Break) and self.open.can_end:
                yield self.close()
            if not isinstance(step, Break):
                self._add(step, place)

    def close(self) -> Exchange[Place]:
        ended, self.open = self.open, Exchange()
        return ended

    def _add(self, step: Step, place: Place) -> None:
        exchange, now = self.open, self._now
        thread = thread_of(self._client, now.session)
        here = Speech(place, thread, "system", now.ref, "", now.at, since=now.at)
        exchange.start = place if exchange.start is None else exchange.start
        exchange.log.work.branch = now.branch
        if isinstance(step, Titled):  # its row may have no id or time to name the note by
            if (step.by_person or self._trusts_titles) and len(step.text) <= SUBSTANTIAL:
                exchange.log.work.title = " ".join(step.text.split())
                exchange.note = exchange.note or replace(here, ref="")
            return
        first = exchange.note if exchange.note and exchange.note.ref else here
        exchange.note = replace(first, at=now.at)
        match step:
            case Prompt(text):
                if not (exchange.said and exchange.said[-1].ref == now.ref):
                    exchange.said.append(replace(here, role="user", text=text))
            case Reply(text):
                self._replied(replace(here, role="assistant", text=text))
            case Called():
                self._called(step)
            case Ran() | Changed() | Planned() | Tasked():
                exchange.log.add(step, self._root, now.folder or self._root)

    def _replied(self, reply: Speech[Place]) -> None:
        exchange = self.open
        last = exchange.reply
        if not last and exchange.said and exchange.said[-1].ref == reply.ref:
            last = exchange.said.pop()
        if last and last.ref != reply.ref:
            exchange.said.append(last)
        elif last and reply.text in last.text:
            reply = last
        elif last and not reply.text.startswith(last.text):
            reply = replace(last, text=f"{last.text}\n\n{reply.text}")
        exchange.reply = reply

    def _called(self, call: Called) -> None:
        exchange = self.open
        if remark := exchange.reply:
            exchange.log.remark(remark.text)
            if len(remark.text) > SUBSTANTIAL:
                exchange.said.append(remark)
        exchange.reply, exchange.acted = None, True
        if call.forgets:
            exchange.forgets, self._trusts_titles = True, False
