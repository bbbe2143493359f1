"""A Letta agent file. Only blocks and messages are read, never tools or their environment."""

import json
from collections import Counter
from collections.abc import Iterator, Set
from typing import Any

from keepwell.importers.context import ReaderContext
from keepwell.importers.json_stream import JsonEntry
from keepwell.importers.records import Record, Remark, Skipped
from keepwell.text import fields


def is_wrapper(keys: Set[str]) -> bool:
    return {"agents", "blocks"} <= keys or "core_memory" in keys


def read(context: ReaderContext) -> Iterator[Record]:
    agents = context.entries("agents" if "agents" in context.keys else None)
    owners: dict[str, str] = {}
    blocks: list[tuple[JsonEntry, str]] = []
    names: Counter[str] = Counter()
    for agent in agents:
        if not isinstance(agent, JsonEntry):
            yield agent
            continue
        name = fields.name(agent.data.get("name")) or "agent"
        names[name] += 1
        name = name if names[name] == 1 else f"{name}-{names[name]}"
        for identity in fields.items(agent.data.get("block_ids")):
            owners.setdefault(fields.name(identity), name)
        for key in ("core_memory", "memory_blocks"):
            inline = map(fields.mapping, fields.items(agent.data.get(key)))
            blocks += ((JsonEntry(agent.origin, block), name) for block in inline)
        yield from _turns(context, agent, name)
        words = {key: agent.data.get(key) for key in ("system", "description", "tools")}
        context.leave_fields(words, ())
    for block in context.entries("blocks") if "blocks" in context.keys else ():
        if not isinstance(block, JsonEntry):
            yield block
        elif owner := owners.pop(fields.name(block.data.get("id")), None):
            blocks.append((block, owner))
        else:
            yield Skipped(block.origin, "no agent in the file uses this block")
    yield from _blocks(context, blocks)
    if owners:
        yield Skipped(context.origin(), f"{len(owners)} of its agents' blocks aren't in the file")
    yield Remark(
        context.origin(),
        "Letta leaves archival memory out of agent files; "
        "to bring it, save the passages as CSV or as a list and import that",
    )


def _blocks(context: ReaderContext, blocks: list[tuple[JsonEntry, str]]) -> Iterator[Record]:
    taken: set[str] = set()
    for block, owner in blocks:
        if block.data.get("is_deleted"):
            yield Skipped(block.origin, "the block is deleted in Letta")
            continue
        label = fields.name(block.data.get("label"))
        # Each agent has its own "persona", and one must not overwrite another.
        if label and label in taken:
            label = f"{label}-{owner}"
        taken.add(label)
        limit = fields.name(str(block.data.get("limit"))).partition(".")[0]
        room = int(limit) if limit.isdecimal() else None
        yield context.block(block.origin, label, fields.text(block.data.get("value")), room)


def _turns(context: ReaderContext, agent: JsonEntry, name: str) -> Iterator[Record]:
    repeats: Counter[str] = Counter()
    for message in map(fields.mapping, fields.items(agent.data.get("messages"))):
        role: Any = fields.keyword(message.get("role"))
        role = "assistant" if role == "approval" else role  # a reply whose tool call had to wait
        if role not in ("user", "assistant"):
            context.leave_out("system messages and tool results")
            continue
        if role == "user":
            words = _user_words(message)
            context.leave_out("Letta's own events", not words)
        else:
            words = _assistant_words(context, message, fields.keyword(agent.data.get("agent_type")))
        at = context.time(message.get("created_at"), agent.origin)
        # Each export numbers its messages afresh, so their ids can't be the refs.
        key = fields.digest(role, at and at.timestamp(), words)
        repeats[key] += 1
        yield from context.turns(
            agent.origin,
            f"letta:{name}",
            role,
            words,
            at=message.get("created_at"),
            ref=f"{key}-{repeats[key]}",
        )


def _user_words(message: dict[str, Any]) -> str:
    """Letta wraps the person's words in JSON, and sends its own events in the same way."""
    words = "\n\n".join(fields.spoken(message.get("content") or message.get("text")))
    packed = _unpacked(words)
    if packed.get("type") == "user_message":
        return fields.text(packed.get("message"))
    return "" if packed.get("type") in ("heartbeat", "login", "system_alert") else words


def _assistant_words(context: ReaderContext, message: dict[str, Any], agent_type: str) -> str:
    """Older types of agent think in `content`, and reply by calling `send_message`."""
    calls = map(fields.mapping, fields.items(message.get("tool_calls")))
    functions = [fields.mapping(call.get("function")) for call in calls]
    sent = [
        fields.text(_unpacked(function.get("arguments")).get("message"))
        for function in functions
        if function.get("name") == "send_message"
    ]
    content = fields.items(message.get("content") or message.get("text"))
    speaks = agent_type == "letta_v1_agent" or not (agent_type or functions)
    said = fields.spoken(content) if speaks else []
    context.leave_out("tool calls", len(functions) - len(sent))
    context.leave_out("thoughts", len(content) - len(said))
    return "\n\n".join(dict.fromkeys(filter(None, said + sent)))


def _unpacked(value: object) -> dict[str, Any]:
    try:
        return fields.mapping(json.loads(value, strict=False) if isinstance(value, str) else value)
    except (ValueError, RecursionError):
        return {}
