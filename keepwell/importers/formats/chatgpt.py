"""ChatGPT's data export: conversations, the memories saved in them and custom instructions."""

import re
from collections.abc import Iterator
from typing import Any

from keepwell.importers.context import ReaderContext
from keepwell.importers.json_stream import JsonEntry
from keepwell.importers.records import ImportedTurn, Origin, Record, Remark, Skipped
from keepwell.text import fields

_SPOKEN = ("text", "multimodal_text", None)
# Citations are spans between private-use characters, which only ChatGPT can display.
_CITATION = re.compile("\ue200[^\ue200\ue201]*\ue201|[\ue200-\ue206]")
_FORGET = re.compile(r"(?:please )?forget\b", re.IGNORECASE)
_INSTRUCTIONS = (
    ("about-me", "about_user_message", "user_profile"),
    ("instructions", "about_model_message", "user_instructions"),
)

Message = dict[str, Any]


def is_entry(data: dict[str, Any]) -> bool:
    return "mapping" in data and not data.keys().isdisjoint({"current_node", "create_time"})


def read(context: ReaderContext) -> Iterator[Record]:
    saved = 0
    for entry in context.entries():
        if not isinstance(entry, JsonEntry):
            yield entry
            continue
        branch = _branch(entry.data)
        if not branch:
            yield Skipped(entry.origin, "the conversation has no messages")
            continue
        yield from context.title(list(_turns(context, entry, branch)), entry.data.get("title"))
        nodes = map(fields.mapping, fields.mapping(entry.data.get("mapping")).values())
        messages = sum(bool(fields.mapping(node.get("message"))) for node in nodes)
        context.leave_out("messages on other branches", messages - len(branch))
        for _, message in branch:
            _note_instructions(context, entry, message)
            if message.get("recipient") == "bio" and _role(message) == "assistant":
                saved += 1
                yield from _saved_memory(context, entry, message)
    if saved:
        yield Remark(
            context.origin(),
            "the export doesn't say which of ChatGPT's memories you have deleted since; "
            "they are tagged chatgpt-memory so that you can look through them",
        )


def _branch(conversation: dict[str, Any]) -> list[tuple[str, Message]]:
    """The messages that were last on screen. Edits and retries leave other branches behind."""
    nodes = fields.mapping(conversation.get("mapping"))
    key = conversation.get("current_node")
    if not isinstance(key, str) or key not in nodes:
        key = _newest_leaf(nodes)
    path: dict[str, Message] = {}
    while isinstance(key, str) and key in nodes and key not in path:
        node = fields.mapping(nodes[key])
        path[key] = fields.mapping(node.get("message"))
        key = node.get("parent")
    return [(key, message) for key, message in reversed(path.items()) if message]


def _newest_leaf(nodes: dict[str, Any]) -> str | None:
    def written(key: str) -> float:
        message = fields.mapping(fields.mapping(nodes[key]).get("message"))
        try:
            return float(message.get("create_time") or 0)
        except (TypeError, ValueError, OverflowError):
            return 0

    parents = {fields.name(fields.mapping(node).get("parent")) for node in nodes.values()}
    return max((key for key in reversed(nodes) if key not in parents), key=written, default=None)


def _turns(
    context: ReaderContext, entry: JsonEntry, branch: list[tuple[str, Message]]
) -> Iterator[ImportedTurn]:
    data = entry.data
    identity = fields.name(data.get("conversation_id") or data.get("id"))
    thread = f"chatgpt:{identity or fields.digest(branch[0][0], str(data.get('create_time')))}"
    at = data.get("create_time")
    for key, message in branch:
        at = message.get("create_time") or at
        role = _role(message)
        if (
            role in ("user", "assistant")
            and message.get("recipient") in ("all", None)
            and fields.mapping(message.get("content")).get("content_type") in _SPOKEN
            and not _metadata(message).get("is_visually_hidden_from_conversation")
        ):
            ref = fields.name(key) or fields.digest(key)
            yield from context.turns(entry.origin, thread, role, _words(message), at=at, ref=ref)
            parts = fields.items(fields.mapping(message.get("content")).get("parts"))
            media = sum(isinstance(part, dict) and not part.get("text") for part in parts)
            files = len(fields.items(_metadata(message).get("attachments")))
            context.leave_out("attachments", max(media, files))  # an image is listed as both
        elif message.get("recipient") != "bio":
            context.leave_out("hidden messages, thoughts and tool calls")


def _saved_memory(context: ReaderContext, entry: JsonEntry, message: Message) -> Iterator[Record]:
    words = _words(message)
    if _FORGET.match(words):
        yield Skipped(entry.origin, "it is a request to forget a memory, not a memory")
        return
    at = message.get("create_time") or entry.data.get("create_time")
    yield from context.memory(
        entry.origin, words, at=at, tags=("chatgpt-memory",), source="assistant"
    )


def _note_instructions(context: ReaderContext, entry: JsonEntry, message: Message) -> None:
    content = fields.mapping(message.get("content"))
    plain = fields.mapping(_metadata(message).get("user_context_message_data"))
    if not plain and content.get("content_type") != "user_editable_context":
        return
    at = context.time(message.get("create_time") or entry.data.get("create_time"), entry.origin)
    age = at.timestamp() if at else 0
    held = context.batch.newest.get("chatgpt")
    if held is None or age >= held[0]:
        blocks = list(_blocks(context, entry.origin, plain, content))
        context.batch.newest["chatgpt"] = (age, blocks)


def _blocks(
    context: ReaderContext, origin: Origin, plain: dict[str, Any], content: dict[str, Any]
) -> Iterator[Record]:
    for label, plain_key, wrapped_key in _INSTRUCTIONS:
        # The wrapped form is the person's text in backticks, inside ChatGPT's own prompt.
        wrapped = fields.text(content.get(wrapped_key))
        inner = wrapped.partition("```")[2].rpartition("```")[0].strip()
        if words := fields.text(plain.get(plain_key)) or (inner if "```" in wrapped else wrapped):
            yield context.block(origin, label, words)


def _role(message: Message) -> Any:
    return fields.keyword(fields.mapping(message.get("author")).get("role"))


def _metadata(message: Message) -> dict[str, Any]:
    return fields.mapping(message.get("metadata"))


def _words(message: Message) -> str:
    content = fields.mapping(message.get("content"))
    # Among the objects, a voice transcript has text and an image has none.
    parts = (
        fields.text(part.get("text") if isinstance(part, dict) else part)
        for part in fields.items(content.get("parts") or content.get("text"))
    )
    return _CITATION.sub("", "\n\n".join(filter(None, parts))).strip()
