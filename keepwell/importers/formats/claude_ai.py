"""Claude.ai's data export: conversations, memories and projects."""

from collections.abc import Iterator
from typing import Any

from keepwell.domain import Role
from keepwell.importers import markdown
from keepwell.importers.context import ReaderContext
from keepwell.importers.formats import document
from keepwell.importers.json_stream import JsonDocument, JsonEntry
from keepwell.importers.records import Origin, Record, Remark, Skipped, Unreadable
from keepwell.importers.text import as_text, public
from keepwell.text import fields

_ROLES: dict[str, Role] = {"human": "user", "user": "user", "assistant": "assistant"}
_MEMORY_KEYS = frozenset({"conversations_memory", "project_memories"})
_PROJECT_KEYS = frozenset({"prompt_template", "docs", "is_starter_project"})


def is_entry(data: dict[str, Any]) -> bool:
    return "chat_messages" in data or not _MEMORY_KEYS.isdisjoint(data) or _is_project(data)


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
        elif is_entry(entry.data):
            yield from _memories(context, entry)
        else:
            yield Skipped(entry.origin, "it isn't a conversation, a project or a set of memories")


def _conversation(context: ReaderContext, entry: JsonEntry) -> Iterator[Record]:
    data = entry.data
    messages = [fields.mapping(message) for message in fields.items(data.get("chat_messages"))]
    if not messages:
        yield Skipped(entry.origin, "the conversation has no messages")
        return
    identity = fields.name(data.get("uuid")) or fields.digest(data.get("created_at"), messages[0])
    for number, message in enumerate(messages, 1):
        role = _ROLES.get(fields.keyword(message.get("sender")))
        if role is None:
            yield Skipped(entry.origin, f"message {number} has no known sender")
            continue
        # `text` also holds thinking and placeholders for tool calls.
        words = "\n\n".join(fields.spoken(message.get("content") or message.get("text")))
        yield from context.turns(
            entry.origin,
            f"claude-ai:{identity}",
            role,
            words,
            at=message.get("created_at") or data.get("created_at"),
            ref=fields.name(message.get("uuid")) or fields.digest(number, words),
        )


def _memories(context: ReaderContext, entry: JsonEntry) -> Iterator[Record]:
    yield from _prose(context, entry.origin, entry.data.get("conversations_memory"), None)
    for identity, prose in fields.mapping(entry.data.get("project_memories")).items():
        if not fields.text(prose):
            continue
        project = _project_name(context, identity)
        if not project:
            # Left without a project, these would show up in every other one.
            project = f"claude-{fields.name(identity)[:8]}"
            message = "a project's name isn't in the export, so it is named after its id"
            yield Remark(entry.origin, message)
        yield from _prose(context, entry.origin, prose, project)


def _prose(
    context: ReaderContext, origin: Origin, prose: object, project: object
) -> Iterator[Record]:
    for piece in markdown.pieces(public(fields.text(prose))):
        yield from context.memory(
            origin, piece.in_context(), project=project, headings=piece.trail()
        )


def _project_name(context: ReaderContext, identity: str) -> str:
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
    if data.get("is_starter_project"):
        yield Skipped(origin, "it is the example project that Claude.ai provides")
        return
    project = _usable_name(entry) or f"claude-{fields.name(data.get('uuid'))[:8]}"
    if description := fields.text(data.get("description")):
        content = fields.about(project, description)
        yield from context.memory(origin, content, at=data.get("created_at"), project=project)
    yield from _prose(context, origin, data.get("prompt_template"), project)
    for doc in map(fields.mapping, fields.items(data.get("docs"))):
        yield from document.sections(
            public(fields.text(doc.get("content"))),
            fields.name(doc.get("filename")),
            lambda _: origin,
            at=context.time(doc.get("created_at"), origin),
            project=project,
        )
