"""The record of a conversation. It is a view of the thread's turns, never a second copy."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from keepwell.clients.shell import family
from keepwell.clients.steps import client_of
from keepwell.clients.work import Run, Work, is_work
from keepwell.domain import Thread, Turn
from keepwell.storage.database import Store
from keepwell.text.budget import shorten
from keepwell.text.phrases import PLACEHOLDER
from keepwell.text.sentences import sentence_texts

THREADS = 100
"""How many of a project's latest conversations are looked through."""
NOTES = 500
FIRST_PROMPTS = 3
LAST_TURNS = 60
REACH = 15
TITLE = 100
TELLING_REPLY = 600

_DECORATION = re.compile(
    r"```.*?(?:```|\Z)|^\s*#+ |\*\*|\\$|[\u2600-\u27bf\ufe0f\U0001f300-\U0001faff]", re.S | re.M
)


@dataclass(frozen=True, slots=True)
class ConversationRecord:
    thread: Thread
    title: str
    client: str
    at: datetime
    """Of its last turn."""
    asked: Sequence[Turn]
    """Its first prompts and its latest, in order."""
    work: Work
    """All its notes in one: the branch, files, commands and commits."""
    reply: Turn | None
    """The last answer, unless something was asked after it."""
    left_open: Sequence[str]

    @property
    def summary(self) -> str | None:
        return self.thread.summary

    @property
    def is_slight(self) -> bool:
        """One short question and its answer."""
        told = len(self.asked) > 1 or len(self.reply.content if self.reply else "") > TELLING_REPLY
        return not (self.work.done or self.summary or told)


def project_threads(store: Store) -> list[Thread]:
    """The user's own in this project, latest first."""
    scopes = [scope for scope in store.access.readable if scope.project and not scope.shared]
    return store.threads.latest(THREADS, within=scopes) if scopes else []


def notes_in(store: Store, threads: Sequence[Thread]) -> list[Turn]:
    """Their notes of work, latest first."""
    return list(filter(is_work, _trusted(store.threads.said_by("system", threads, NOTES))))


def recent_records(store: Store, limit: int, branch: str = "") -> list[ConversationRecord]:
    """Of this project, latest first, except that the one to go on from leads.

    That is the branch's latest, passing over a question that was asked by the way.
    """
    threads = project_threads(store)
    branches: dict[str, str] = {}
    for note in notes_in(store, threads)[::-1] if branch else ():
        branches[note.thread] = Work.read(note.content).branch or branches.get(note.thread, "")
    here = [one for one in threads if (branches.get(one.name) or branch) == branch][:limit]
    chosen = dict.fromkeys([*here, *threads[:limit]])
    records = sorted((record_of(store, one) for one in chosen), key=lambda r: r.at, reverse=True)
    records = [one for one in records if one.title]
    first = min(records, key=lambda r: (r.is_slight, r.thread not in here), default=None)
    return [first, *(one for one in records if one is not first)][:limit] if first else []


def record_of(store: Store, thread: Thread) -> ConversationRecord:
    last = _trusted(store.threads.tail(thread, LAST_TURNS))[::-1]
    first = _trusted(store.threads.said_by("user", [thread], FIRST_PROMPTS, earliest=True))
    asked = list({turn.id: turn for turn in (*first, *last) if turn.role == "user"}.values())
    notes = sorted(notes_in(store, [thread]), key=lambda note: note.position)
    work, failing = Work(), list[Run]()
    for note in notes:
        part = Work.read(note.content)
        work.extend(part)
        failing = _still_failing(failing, part)
    spoken = [turn for turn in last if turn.role in ("user", "assistant")]
    reply = spoken[-1] if spoken and spoken[-1].role == "assistant" else None
    cut_short = work.cut_short and bool(spoken) and spoken[-1].position < notes[-1].position
    reply = None if cut_short else reply
    left = [*work.to_do, *(f"`{run.command}` last failed" for run in failing)]
    if spoken and not reply:
        left.append("the last request got no final answer")
    elif reply and (ending := sentence_texts(plain(reply.content[-400:]))[-1:]):
        left += [f"it asked: {one}" for one in ending if one.endswith(("?", "？"))]
    return ConversationRecord(
        thread=thread,
        title=work.title or _title(thread, asked, work),
        client=client_of(thread.name) or (last[-1].agent if last else ""),
        at=min(last[-1].valid_from, store.now) if last else thread.updated_at,
        asked=asked,
        work=work,
        reply=reply,
        left_open=left,
    )


def exchange_around(store: Store, turn: Turn) -> list[Turn]:
    """The prompt that led to a turn, and all that followed it up to the next."""
    turns = _trusted(store.threads.before(turn, 2 * REACH, beyond=REACH))
    prompts = [one.position for one in turns if one.role == "user"]
    start = max((at for at in prompts if at <= turn.position), default=0)
    end = min((at for at in prompts if at > turn.position), default=None)
    return [one for one in turns if start <= one.position and (end is None or one.position < end)]


def plain(text: str) -> str:
    """On one line, without code blocks or decoration."""
    return " ".join(_DECORATION.sub("", text).split())


def _title(thread: Thread, asked: Sequence[Turn], work: Work) -> str:
    texts = [thread.summary or "", *(turn.content[:2000] for turn in asked), *work.runs]
    telling = (text for text in map(plain, texts) if text.replace(PLACEHOLDER, "").strip(" ."))
    return shorten(next(telling, ""), TITLE)


def _still_failing(earlier: Sequence[Run], work: Work) -> list[Run]:
    """A failure is over once as much passes, or a later exchange turns to that command again."""
    taken_up = {family(command)[0] for command in work.runs}
    failing = [run for run in earlier if family(run.command)[0] not in taken_up]
    for run in work.runs.values():
        name, narrowed = family(run.command)
        failing = [
            one
            for one in failing
            for its_name, its_part in [family(one.command)]
            if not (its_name == name and narrowed <= its_part)
        ]
        failing += [run] if run.outcome == "Failed" else []
    return failing


def _trusted(turns: Sequence[Turn]) -> list[Turn]:
    """A record is shown unasked, so other people's text stays out of it."""
    return [turn for turn in turns if turn.source != "external"]
