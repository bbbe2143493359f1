"""Claude.ai's data export: conversations, memories and projects, in one zip or in parts."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

from keepwell.domain import Role
from keepwell.importers import markdown
from keepwell.importers.context import ReaderContext
from keepwell.importers.formats import document
from keepwell.importers.front_matter import further_description, split_front_matter
from keepwell.importers.json_stream import JsonDocument, JsonEntry
from keepwell.importers.records import (
    ImportedMemory,
    ImportedTurn,
    Origin,
    Record,
    Remark,
    Skipped,
    Unreadable,
)
from keepwell.importers.text import as_text, public
from keepwell.text import fields

_ROLES: dict[str, Role] = {"human": "user", "user": "user", "assistant": "assistant"}
_MEMORY_KEYS = frozenset({"conversations_memory", "project_memories", "memory_files"})
_PROJECT_KEYS = frozenset({"prompt_template", "docs", "is_starter_project"})
_PART = re.compile(r"(([\w-]+?)(?:-(\d+))?)\.zip")
_IN_PROJECT = re.compile(r"/?projects/([^/]+)/")
_MARK = re.compile(r"^( *(?:[-*+] +)?)\[(stated|observed|inferred)\] *", re.I | re.MULTILINE)


def is_entry(data: dict[str, Any]) -> bool:
    return not data.keys().isdisjoint({"chat_messages", "data_files", *_MEMORY_KEYS}) or (
        _is_project(data)
    )


def _is_project(data: dict[str, Any]) -> bool:
    return "uuid" in data and not _PROJECT_KEYS.isdisjoint(data)


def read(context: ReaderContext) -> Iterator[Record]:
    for entry in context.entries():
        if not isinstance(entry, JsonEntry):
            yield entry
        elif "chat_messages" in entry.data:
            yield from _conversation(context, entry)
        elif _is_project(entry.data):
            yield from _project(context, entry)
        elif "data_files" in entry.data:
            yield from _parts(context, entry)
        elif is_entry(entry.data):
            yield from _memories(context, entry)
        else:
            yield Skipped(entry.origin, "it isn't a conversation, a project or a set of memories")


def _parts(context: ReaderContext, manifest: JsonEntry) -> Iterator[Record]:
    """Each part is looked for beside the manifest. Its link is never used."""
    for listed in map(fields.mapping, fields.items(manifest.data.get("data_files"))):
        part = _PART.fullmatch(fields.name(listed.get("filename")))
        if not part:
            yield Skipped(manifest.origin, "it lists a part that has no zip's name")
            continue
        name, unpacked, category, number = part.group(0, 1, 2, 3)
        loose = [] if (number or "").strip("0") else [category, f"{category}.json"]
        places = (context.path.parent / place for place in (name, unpacked, *loose))
        if files := next(filter(None, map(context.batch.tree.files, places)), None):
            context.references += files
        else:
            reason = f"its part {name} is missing; download it to the same folder and import again"
            yield Skipped(context.origin(), reason)


def _conversation(context: ReaderContext, entry: JsonEntry) -> Iterator[Record]:
    data = entry.data
    messages = [fields.mapping(message) for message in fields.items(data.get("chat_messages"))]
    if not messages:
        yield Skipped(entry.origin, "the conversation has no messages")
        return
    context.leave_out("summaries of conversations", bool(data.get("summary")))
    identity = fields.name(data.get("uuid")) or fields.digest(data.get("created_at"), messages[0])
    turns: list[ImportedTurn] = []
    for number, message in enumerate(messages, 1):
        role = _ROLES.get(fields.keyword(message.get("sender")))
        if role is None:
            yield Skipped(entry.origin, f"message {number} has no known sender")
            continue
        # `text` also holds thinking and placeholders for tool calls.
        blocks = fields.items(message.get("content") or message.get("text"))
        words = "\n\n".join(fields.spoken(blocks))
        types = (fields.keyword(fields.mapping(block).get("type")) for block in blocks)
        context.leave_out(
            "thoughts and tool calls", sum(type not in ("", "text") for type in types)
        )
        files = (len(fields.items(message.get(key))) for key in ("attachments", "files"))
        context.leave_out("attachments", max(files))
        turns += context.turns(
            entry.origin,
            f"claude-ai:{identity}",
            role,
            words,
            at=message.get("created_at") or data.get("created_at"),
            ref=fields.name(message.get("uuid")) or fields.digest(number, words),
        )
    yield from context.title(turns, data.get("name"))


def _memories(context: ReaderContext, entry: JsonEntry) -> Iterator[Record]:
    data, origin = entry.data, entry.origin
    context.leave_fields(data, {*_MEMORY_KEYS, "account_uuid"})
    yield from _prose(context, origin, data.get("conversations_memory"))
    of_projects = {
        identity: list(_prose(context, origin, prose))
        for identity, prose in fields.mapping(data.get("project_memories")).items()
    }
    for number, file in enumerate(map(fields.mapping, fields.items(data.get("memory_files"))), 1):
        records = _memory_file(context, replace(origin, entry=f"memory file {number}"), file)
        if project := _IN_PROJECT.match(fields.name(file.get("path"))):
            of_projects.setdefault(project[1], []).extend(records)
        else:
            yield from records
    for identity, held in of_projects.items():
        if held:
            name = _name_beside(context, identity)
            context.batch.deferred.append(_in_project(context, identity, name, held))


def _memory_file(context: ReaderContext, origin: Origin, file: dict[str, Any]) -> Iterator[Record]:
    header, body = split_front_matter(public(fields.text(file.get("content"))))
    path = PurePosixPath(fields.name(file.get("path")))
    name = fields.name(header.get("name")) or path.stem
    subject = re.sub(r"[-_]", " ", name).strip()
    body = f"{further_description(header, body)}\n\n{body}"
    context.leave_fields(header, ("name", "description", "sources"))
    for piece in markdown.pieces(body, context.leave_out):
        guessed = any(mark.lower() != "stated" for _, mark in _MARK.findall(piece.words))
        yield from context.memory(
            origin,
            replace(piece, words=_MARK.sub(r"\1", piece.words)).in_context(subject),
            at=file.get("updated_at"),
            source="assistant" if guessed else "user",
            headings=piece.trail(subject),
            ordered=False,  # the time is that of the file's last change
            subject=subject if path.parent.name == "people" else "",
        )


def _prose(
    context: ReaderContext, origin: Origin, prose: object, project: str | None = None
) -> Iterator[Record]:
    """Memories, or the instructions of a `project`."""
    for piece in markdown.pieces(public(fields.text(prose)), context.leave_out):
        yield from context.memory(
            origin,
            piece.in_context(),
            project=project,
            headings=piece.trail(),
            instructs=bool(project),
        )


def _in_project(
    context: ReaderContext, identity: str, name: str, records: list[Record]
) -> Iterator[Record]:
    project = name or context.batch.project_names.get(identity)
    if not project:
        # Left without a project, these would show up in every other one.
        project = f"claude-{fields.name(identity)[:8]}"
        message = "a project's name isn't in the export, so it is named after its id"
        yield Remark(records[0].origin, message)
    for record in records:
        yield replace(record, project=project) if isinstance(record, ImportedMemory) else record


def _name_beside(context: ReaderContext, identity: str) -> str:
    """For when the memories are imported without the rest of their folder."""
    for reference in (f"projects/{fields.name(identity)}.json", "projects.json"):
        path = context.resolve(reference)
        file = context.batch.tree.find(path) if path else None
        if file is None:
            continue
        try:
            for entry in JsonDocument(as_text(file, None), reference).entries():
                if isinstance(entry, JsonEntry) and entry.data.get("uuid") == identity:
                    return _usable_name(entry)
        except Unreadable:
            # That file is reported when its own turn comes.
            continue
    return ""


def _usable_name(project: JsonEntry) -> str:
    """One without a letter or a digit would count as no project at all."""
    name = fields.name(project.data.get("name"))
    return name if any(map(str.isalnum, name)) else ""


def _project(context: ReaderContext, entry: JsonEntry) -> Iterator[Record]:
    data, origin = entry.data, entry.origin
    context.batch.project_names[fields.name(data.get("uuid"))] = _usable_name(entry)
    if data.get("is_starter_project"):
        yield Skipped(origin, "it is the example project that Claude.ai provides")
        return
    project = _usable_name(entry) or f"claude-{fields.name(data.get('uuid'))[:8]}"
    if description := fields.text(data.get("description")):
        content = fields.about(project, description)
        yield from context.memory(origin, content, at=data.get("created_at"), project=project)
    yield from _prose(context, origin, data.get("prompt_template"), project)
    for doc in map(fields.mapping, fields.items(data.get("docs"))):
        context.leave_out("documents with no text", not fields.text(doc.get("content")))
        yield from document.sections(
            context,
            public(fields.text(doc.get("content"))),
            fields.name(doc.get("filename")),
            lambda _: origin,
            at=context.time(doc.get("created_at"), origin),
            project=project,
        )
