"""A small, clean file in every format, and builders for the larger shapes."""

import json

from tests.clients import rows


def lines(*entries):
    return "".join(json.dumps(entry, ensure_ascii=False) + "\n" for entry in entries)


def pretty(value):
    return json.dumps(value, ensure_ascii=False, indent=2) + "\n"


def entity(name, *observations, **extra):
    return {
        "type": "entity",
        "name": name,
        "entityType": "person",
        "observations": list(observations),
    } | extra


def relation(subject, predicate, target):
    return {"type": "relation", "from": subject, "to": target, "relationType": predicate}


def gpt_message(role, *parts, **extra):
    return {
        "author": {"role": role},
        "create_time": None,
        "recipient": "all",
        "content": {"content_type": "text", "parts": list(parts)},
    } | extra


def gpt_instructions(profile, at):
    content = {
        "content_type": "user_editable_context",
        "user_profile": f"The user says this about themselves:\n```{profile}```",
        "user_instructions": "Answer in this way:\n```Be brief.```",
    }
    hidden = {"is_visually_hidden_from_conversation": True}
    return gpt_message("user", content=content, create_time=at, metadata=hidden)


def gpt_conversation(*messages, **extra):
    mapping = {"n0": {"parent": None, "message": None}}
    for number, message in enumerate(messages, 1):
        mapping[f"n{number}"] = {"parent": f"n{number - 1}", "message": message}
    return {
        "id": "c1",
        "title": "Lunch",
        "create_time": 1710496800.5,
        "current_node": f"n{len(messages)}",
        "mapping": mapping,
    } | extra


def claude_message(uuid, sender, text, **extra):
    return {
        "uuid": uuid,
        "sender": sender,
        "text": text,
        "content": [{"type": "text", "text": text}],
        "created_at": "2024-03-15T10:00:00Z",
    } | extra


def code_line(role, uuid, content, reply=None, **extra):
    return {
        "type": role,
        "uuid": uuid,
        "sessionId": "s1",
        "timestamp": "2024-03-15T10:00:00Z",
        "cwd": "/home/zoe/my-shop",
        "message": {"content": content} | ({"id": reply} if reply else {}),
    } | extra


def letta_message(role, text, **extra):
    content = [{"type": "text", "text": text}]
    return {"role": role, "content": content, "created_at": "2024-03-15T10:00:00Z"} | extra


def letta_call(name, **arguments):
    return {"function": {"name": name, "arguments": json.dumps(arguments)}}


CAFE = "Zoë’s café costs 5 €"
WHEN = "2024-03-15T10:00:00Z"

SAMPLES = {
    "mcp-memory": (
        "memory.jsonl",
        lines(
            entity("Zoë", "Runs a café", {"text": "Moved to Porto", "timestamp": "2024-03-15"}),
            relation("Zoë", "works_at", "Bica"),
        ),
    ),
    "mem0": (
        "mem0.json",
        pretty(
            {
                "results": [
                    {"memory": CAFE, "created_at": WHEN, "categories": ["food"]},
                    {"memory": "Is in Oslo", "expiration_date": "2030-01-31"},
                ]
            }
        ),
    ),
    "openmemory": (
        "memories.jsonl",
        lines(
            {"id": "a", "content": CAFE, "state": "active", "created_at": WHEN},
            {"id": "b", "content": "Smokes", "state": "deleted", "created_at": WHEN},
        ),
    ),
    "mcp-memory-service": (
        "service.json",
        pretty(
            {
                "export_metadata": {"total_memories": 1},
                "memories": [{"content": CAFE, "tags": ["food"], "created_at": 1710496800.5}],
            }
        ),
    ),
    "chatgpt": (
        "conversations.json",
        pretty([gpt_conversation(gpt_message("user", CAFE), gpt_message("assistant", "Fair."))]),
    ),
    "claude-ai": (
        "chats.json",
        pretty([{"uuid": "c1", "chat_messages": [claude_message("m1", "human", CAFE)]}]),
    ),
    "codex": ("rollout.jsonl", lines(*rows.codex(CAFE, "Fair."))),
    "gemini": ("chat.jsonl", lines(*rows.gemini(CAFE, "Fair."))),
    "claude-code": (
        "session.jsonl",
        lines(code_line("user", "u1", CAFE), code_line("assistant", "u2", "Fair.", "r1")),
    ),
    "letta": (
        "agent.af",
        pretty(
            {
                "agents": [
                    {"name": "Pip", "block_ids": ["b"], "messages": [letta_message("user", "Olá")]}
                ],
                "blocks": [{"id": "b", "label": "human", "value": CAFE, "limit": 5000}],
            }
        ),
    ),
    "keepwell": ("export.jsonl", lines({"keepwell_export": 1}, {"content": CAFE})),
    "csv": (
        "facts.csv",
        "text,date,tags,kind,project\n"
        f'"{CAFE}, or so",2024-03-15,"food,prices",fact,bica\n'
        "Prefers tea,2024-01-02,drink,preference,\n",
    ),
    "basic-memory": (
        "note.md",
        "---\ntitle: Zoë\ntags: [people]\npermalink: zoe\n---\n\n# Zoë\n\nWe met in Porto.\n\n"
        f"- [price] {CAFE} #food\n- works_at [[Bica]]\n",
    ),
    "claude-memory": (
        "topic.md",
        f"---\nname: Prices\ndescription: What things cost\ntype: project\n---\n\n{CAFE}\n",
    ),
    "rules": (
        "CLAUDE.md",
        f"# Shop\n\n## Prices\n\n- {CAFE}\n- Round down\n\nRun:\n\n```sh\nmake test\n```\n",
    ),
    "pasted": (
        "pasted.txt",
        f"Here they are:\n\n```\n[2024-03-15] - {CAFE}\n[unknown] - Prefers tea\n```\n",
    ),
}
