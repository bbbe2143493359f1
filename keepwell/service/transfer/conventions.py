"""What counts as a project's convention, on its way in from a file and on its way out to one."""

from collections.abc import Mapping

from keepwell.domain import Kind, Memory
from keepwell.importers.formats import claude_mem
from keepwell.importers.shared_section import Group
from keepwell.language.classifier import PERSONAL
from keepwell.language.purposes import LONGEST, Purpose
from keepwell.policies.safety.quarantine import gives_instruction
from keepwell.service.understanding import Understanding

UNSHARED = "unshared"
"""The tag that keeps a memory out of the section."""

_KEPT_OUT = frozenset({UNSHARED, "todo", claude_mem.TAG})
_NAMED: dict[str, Group] = {"rule": "Rules", "decision": "Decisions", "command": "Commands"}
# How likely it must be that a memory of each kind is a rule, or a decision.
_RULE = {"fact": 0.55, "insight": 0.8, "preference": 0.8}
_DECISION = {"fact": 0.5, "insight": 0.5, "episode": 0.6, "preference": 0.7}
_NO_RULE = 0.65

# The same for an item of a rules file. Chosen on public ones.
_LISTED, _LISTED_IMPERATIVE = 0.4, 0.1


def kind_of(understanding: Understanding, content: str, headings: str) -> Kind | None:
    """In a file of instructions, what isn't one is a description. Neither is short-lived."""
    body = content.removeprefix(headings)
    heading, body = content.removesuffix(body).rpartition(" > ")[2], body.lstrip(": \n")[:LONGEST]
    chances = understanding.purpose(body, heading)
    if chances is None or chances["personal"] > 0.5:
        return "procedure" if gives_instruction(f"{heading}: {body}") else None
    bar = _LISTED_IMPERATIVE if gives_instruction(body) else _LISTED
    return "procedure" if chances["rule"] + chances["command"] >= bar else "fact"


def may_leave(memory: Memory) -> bool:
    return (
        memory.status == "active"
        and memory.source != "external"
        and not (memory.sensitive or memory.is_constraint or PERSONAL in memory.labels)
        and not (memory.key or "").startswith("user.")
        and _KEPT_OUT.isdisjoint(memory.tags)
    )


def group_for(understanding: Understanding, memory: Memory) -> Group | None:
    """None for what a teammate needn't follow: a description, news, or one person's taste."""
    label = memory.content.partition(":")[0].lower()
    if named := next((_NAMED[word] for word in (*memory.tags, label) if word in _NAMED), None):
        return named
    if memory.expires_at or memory.kind in ("state", "identity"):
        return None
    chances = understanding.purpose(memory.content)
    if chances is None:
        return "Rules" if memory.kind == "procedure" else None
    if memory.kind == "procedure":
        if _is_no_rule(chances) and memory.source != "repository":
            return None
    elif chances["decision"] >= _DECISION[memory.kind]:
        return "Decisions"
    elif chances["rule"] + chances["command"] < _RULE.get(memory.kind, 2):
        return None
    return "Commands" if chances["command"] > chances["rule"] else "Rules"


def may_succeed(understanding: Understanding, memory: Memory) -> bool:
    """What took a shared item's place has the benefit of the doubt, but may be a private note."""
    chances = understanding.purpose(memory.content)
    return not (chances and _is_no_rule(chances)) or bool(group_for(understanding, memory))


def _is_no_rule(chances: Mapping[Purpose, float]) -> bool:
    return max(chances["progress"], chances["personal"]) > _NO_RULE
