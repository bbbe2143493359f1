"""Answering a question about the work from the records, ahead of what a search finds."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from keepwell.clients.work import Work
from keepwell.domain import Item, Memory, Thread, Turn
from keepwell.retrieval.selection import Hit
from keepwell.service.coding import commands, digests
from keepwell.service.coding.files import named_paths
from keepwell.service.coding.notes import project_notes
from keepwell.service.coding.questions import OF_THE_WORK, Asked
from keepwell.service.coding.records import (
    ConversationRecord,
    exchange_around,
    notes_in,
    project_threads,
    recent_records,
    record_of,
)
from keepwell.service.coding.rules import rules_for
from keepwell.service.projects.working_tree import WorkingTree
from keepwell.service.results import item_fields, stamp
from keepwell.service.runtime import Service
from keepwell.service.search.preparation import Question
from keepwell.storage.database import Store
from keepwell.text.budget import shorten
from keepwell.text.terms import index_terms

MOST = 2
"""The latest conversation may be the very one that is asking."""
LOOKED_AT = 8
LONGEST = 700


@dataclass(frozen=True, slots=True)
class Answer:
    """A part of a conversation's record."""

    thread: Thread
    at: datetime
    text: str
    details: Sequence[str] = ()


def answer_fields(answer: Answer | Memory, zone: ZoneInfo) -> dict[str, Any]:
    """The fields of an ItemView."""
    if isinstance(answer, Memory):
        return item_fields(answer, zone, shorten(answer.content, LONGEST))
    thread = answer.thread
    return {
        "id": thread.id,
        "type": "record",
        "content": "\n".join(filter(None, [answer.text, ", ".join(answer.details)])),
        "kind": None,
        "scope": thread.scope.kind,
        "source": "assistant",
        "at": stamp(answer.at, zone),
        "thread": thread.name,
    }


def answers(
    service: Service, store: Store, question: Question, asked: Asked, hits: Sequence[Hit]
) -> list[Answer | Memory]:
    """Empty for any other question. `hits` say which conversation a subject belongs to."""
    filter = question.filter
    if question.narrowed or filter.as_of:
        return []
    found: list[Answer | Memory] = []
    if "memory" in filter.types:
        found += rules_for(store, named_paths(question.reading.text))
    if not store.access.project:
        return found
    if asked.about == "to do" and "memory" in filter.types:
        to_do = project_notes(service, store).to_do
        on_subject = _on_subject(asked, hits)
        found += [one for one in to_do if one in on_subject] or (to_do if asked.sure else [])
    if asked.about in OF_THE_WORK and "turn" in filter.types:
        found += _from_records(store, question, asked, _on_subject(asked, hits))
    return found


def _on_subject(asked: Asked, hits: Sequence[Hit]) -> list[Item]:
    shared = {hit.item: len(asked.subject.intersection(hit.passage.terms)) for hit in hits}
    most = max(shared.values(), default=0)
    return [item for item, count in shared.items() if count == most > len(asked.subject) / 2]


def _from_records(
    store: Store, question: Question, asked: Asked, on_subject: Sequence[Item]
) -> list[Answer]:
    left_out = question.filter.not_in_threads
    threads = {one.name: one for one in project_threads(store) if one.id not in left_out}
    if asked.about == "commands":
        return _commands(store, threads, question.reading.text, asked)
    turns = [one for one in on_subject if isinstance(one, Turn) and one.thread in threads]
    if asked.subject and not (turns or asked.sure):
        return []
    # An error may have been pasted and mended with no command that failed.
    if asked.about == "attempts" and (attempts := _attempts(store, threads, turns)):
        return attempts
    if turns:
        records = [
            record_of(store, threads[name]) for name in dict.fromkeys(t.thread for t in turns)
        ]
    else:
        records = recent_records(store, LOOKED_AT, WorkingTree.around(store.access.folder).branch)
    if periods := question.reading.periods:
        records = [r for r in records if r.at < max(period.end for period in periods)]
    parts = (
        Answer(record.thread, record.at, text, digests.details(record))
        for record in records
        if record.thread.name in threads and (text := _part(record, asked))
    )
    return list(parts)[:MOST]


def _part(record: ConversationRecord, asked: Asked) -> str:
    if asked.about == "files":
        return digests.files_digest(record) if record.work.files else ""
    if asked.about == "to do":
        return digests.open_digest(record) if record.left_open else ""
    return digests.digest(record)


def _commands(store: Store, threads: dict[str, Thread], query: str, asked: Asked) -> list[Answer]:
    """Nothing for "How do I deploy?" if no command is like that."""
    known = commands.known_commands(notes_in(store, list(threads.values())))
    stems = [term[:4] for term in index_terms(query) if len(term) > 3 or term in asked.subject]
    likeness = {one.command: sum(stem in one.command.lower() for stem in stems) for one in known}
    if asked.subject and not any(likeness.values()):
        return []
    known.sort(key=lambda one: -likeness[one.command])
    text = "Known commands: " + "; ".join(one.text() for one in known[: 2 * commands.MOST])
    return [Answer(threads[one.note.thread], one.note.valid_from, text) for one in known[:1]]


def _attempts(store: Store, threads: dict[str, Thread], turns: Sequence[Turn]) -> list[Answer]:
    """Without turns on its subject, the latest exchanges in which a command failed."""
    turns = turns or [
        note
        for note in notes_in(store, list(threads.values()))
        if any(run.failures for run in Work.read(note.content).runs.values())
    ]
    best: dict[str, Turn] = {}
    for turn in turns:
        best.setdefault(turn.thread, turn)
    return [
        Answer(
            threads[name], turn.valid_from, digests.attempts_digest(exchange_around(store, turn))
        )
        for name, turn in list(best.items())[:MOST]
    ]
