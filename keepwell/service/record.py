"""Recording a conversation's turns."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

from pydantic import Field

from keepwell.domain import (
    MAX_CONTENT,
    MAX_TURNS,
    Access,
    InvalidInput,
    Role,
    ScopeKind,
    Source,
    Turn,
    new_id,
)
from keepwell.policies import framing
from keepwell.policies.access import destination, require_shareable
from keepwell.retrieval.mentions import turn_mark
from keepwell.service.arguments import Arguments, Name, Request, When, instant, listed, text
from keepwell.service.core import Service
from keepwell.service.gate import Gate, require_capture
from keepwell.service.indexing import Features, describe_turn, index
from keepwell.service.results import Result, notices, optional
from keepwell.storage.database import Store
from keepwell.storage.threads import Thread

SUMMARY_EVERY = 20
MAX_SUMMARY = 8_000
MAX_CALL = 5_000_000
SOURCES: dict[Role, Source] = {
    "user": "user",
    "assistant": "assistant",
    "system": "assistant",
    "tool": "external",
}


class NewTurn(Arguments):
    role: Role
    content: Annotated[str, text(MAX_CONTENT, blank=True)]
    speaker: Name | None = None
    at: When | None = None
    ref: Name | None = None
    """Your id for the turn; recording it again changes nothing."""


class Record(Request):
    thread: Name
    """A name that stays the same for this conversation."""
    turns: Annotated[list[NewTurn], listed(MAX_TURNS, commas=False)] = Field(default=[])
    summary: Annotated[str, text(MAX_SUMMARY)] | None = None
    """The whole thread so far; replaces the last summary."""
    scope: ScopeKind | None = None


class Recorded(Result):
    recorded: int
    summary_due: bool
    scope: ScopeKind
    skipped: int | None = optional()
    """Turns already recorded, or with nothing in them to keep."""
    held: int | None = optional()
    redacted: list[str] | None = optional()

    def lines(self) -> list[str]:
        named = {
            "skipped": self.skipped,
            "held": self.held,
            "redacted": " ".join(self.redacted or ()),
        }
        details = "".join(f"; {name} {value}" for name, value in named.items() if value)
        return [f"Recorded {self.recorded} turns in the {self.scope} scope{details}."]


def record(service: Service, access: Access, request: Record) -> Recorded:
    if not request.turns and not request.summary:
        raise InvalidInput("turns is empty; give turns, a summary or both")
    if sum(len(turn.content) for turn in request.turns) > MAX_CALL:
        raise InvalidInput(f"turns hold over {MAX_CALL:,} characters in all; send them in parts")
    gate = Gate(service.settings, "assistant")
    name = gate.name(request.thread)
    if gate.held:
        raise InvalidInput("thread reads as an instruction; use a plain name")
    summary = gate.content(framing.unframe(request.summary or "").text).strip()
    drafts = [
        draft
        for number, turn in enumerate(request.turns)
        if (draft := draft_turn(service, access, name, number, turn, gate.redacted))
    ]
    features = [describe_turn(draft) for draft in drafts]

    with service.write(access) as store:
        require_capture(store)
        thread = thread_for(store, name, request.scope)
        wanted = [
            (draft, described)
            for draft, described in zip(drafts, features, strict=True)
            if not _was_forgotten(store, thread, draft)
        ]
        thread, turns = append(service, store, thread, wanted)
        summarised = bool(summary) and not gate.held
        if summarised:
            require_shareable(thread.scope, gate.sensitive, service.settings.team)
            thread = replace(thread, summary=summary, summarised=thread.last_position)
        if turns or summarised:
            save_thread(store, replace(thread, updated_at=store.now), turns)
    service.work_due.set()

    held = [turn for turn in turns if turn.held]
    due = thread.last_position - thread.summarised >= SUMMARY_EVERY
    return Recorded(
        recorded=len(turns),
        summary_due=due,
        scope=thread.scope.kind,
        skipped=len(request.turns) - len(turns) or None,
        held=len(held) or None,
        redacted=gate.redacted,
        notice=notices(
            f"The summary was not stored: {gate.held}." if gate.held else None,
            "Held turns wait for the user in `keepwell held`." if held else None,
            "A summary is due: pass one in `summary` next time." if due else None,
        ),
    )


def _was_forgotten(store: Store, thread: Thread, turn: Turn) -> bool:
    """A client that sends its whole transcript each time must not bring a turn back."""
    if not (turn.ref and thread.last_position):
        return False
    return store.tombstones.has(turn_mark(thread.id, turn.ref))


def append(
    service: Service, store: Store, thread: Thread, drafts: Sequence[tuple[Turn, Features]]
) -> tuple[Thread, list[Turn]]:
    """Stores the turns whose `ref` is new. The thread that it returns is still to be saved."""
    known = store.threads.known_refs(thread, [draft.ref for draft, _ in drafts if draft.ref])
    turns: list[Turn] = []
    for draft, features in drafts:
        if draft.ref in known:
            continue
        known.update([draft.ref] if draft.ref else [])
        turn = replace(draft, scope=thread.scope, position=thread.last_position + len(turns) + 1)
        require_shareable(turn.scope, turn.sensitive, service.settings.team)
        store.items.add(turn, thread.id)
        index(store, turn, features)
        if service.settings.extraction.enabled and not turn.held:
            store.chores.add("extract", turn)
        turns.append(turn)
    return replace(thread, last_position=thread.last_position + len(turns)), turns


def save_thread(store: Store, thread: Thread, added: Sequence[Turn]) -> None:
    store.threads.save(thread)
    store.controls.audit(
        "share" if thread.scope.kind == "team" else "write",
        [thread.id, *(turn.id for turn in added if not turn.held)],
    )
    if held := [turn.id for turn in added if turn.held]:
        store.controls.audit("hold", held)


def draft_turn(
    service: Service,
    access: Access,
    thread: str,
    number: int,
    turn: NewTurn,
    redacted: list[str],
    *,
    external: bool = False,
) -> Turn | None:
    """None if nothing in it is to be kept. What it redacts is added to `redacted`."""
    now, source = service.clock(), SOURCES["tool" if external else turn.role]
    at = instant(f"turns.{number}.at", turn.at, service.settings.zone)
    gate = Gate(service.settings, source)
    content = gate.content(framing.unframe(turn.content).text)
    speaker = next(iter(gate.labels([turn.speaker or ""])), None)
    ref = turn.ref and gate.name(turn.ref)
    redacted += [type for type in gate.redacted if type not in redacted]
    if not content.strip():
        return None
    return Turn(
        id=new_id("t"),
        scope=destination(access, None),
        thread=thread,
        position=0,
        role=turn.role,
        speaker=speaker,
        ref=ref,
        content=content,
        source=source,
        agent=access.agent,
        sensitive=gate.sensitive,
        held=gate.held,
        valid_from=at or now,
        recorded_at=now,
    )


def thread_for(store: Store, name: str, kind: ScopeKind | None) -> Thread:
    """A thread that began as an agent's own stays so, but one of a wider scope isn't joined."""
    existing = {thread.scope.kind: thread for thread in store.threads.named(name)}
    scope = destination(store.access, kind or ("agent" if "agent" in existing else None))
    return existing.get(scope.kind) or store.threads.start(scope, name)
