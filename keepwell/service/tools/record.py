"""Recording a conversation's turns."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Literal

from pydantic import Field

from keepwell.domain import (
    MAX_CONTENT,
    MAX_TURNS,
    Access,
    InvalidInput,
    Role,
    Scope,
    ScopeKind,
    Source,
    Thread,
    Turn,
    new_id,
)
from keepwell.policies.access import destination
from keepwell.service.arguments import Arguments, Name, Request, When, instant, listed, text
from keepwell.service.forgetting.marks import Scrubber, copy_mark, is_copy, turn_mark
from keepwell.service.results import Result, notices, optional
from keepwell.service.runtime import Service
from keepwell.service.write.indexing import Features, describe_turn, index
from keepwell.service.write.names import stored_name, unkeyed_name
from keepwell.service.write.pause import require_capture
from keepwell.service.write.screening import Screen
from keepwell.settings import Settings
from keepwell.storage.database import Store
from keepwell.text import framing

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
    """The whole thread so far; replaces the last summary. The next briefing shows it."""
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


def record(
    service: Service, access: Access, request: Record, *, from_transcript: bool = False
) -> Recorded:
    """A transcript may be old, and its turns copies of those in the one that it was forked from."""
    if not request.turns and not request.summary:
        raise InvalidInput("turns is empty; give turns, a summary or both")
    if sum(len(turn.content) for turn in request.turns) > MAX_CALL:
        raise InvalidInput(f"turns hold over {MAX_CALL:,} characters in all; send them in parts")
    screen = Screen(service.settings, "assistant", request.scope)
    name = stored_name(service, request.thread, screen)
    if screen.held:
        raise InvalidInput("thread reads as an instruction; use a plain name")
    summary = screen.content(framing.unframe(request.summary or "").text).strip()
    with service.read(access) as store:
        ends = [turn for one in store.threads.named(name) for turn in store.threads.tail(one, 1)]
    said = ["\n".join(turn.content for turn in ends), *(turn.content for turn in request.turns)]
    drafts = [
        (draft, describe_turn(draft))
        for number, turn in enumerate(request.turns)
        if (
            draft := draft_turn(
                service, access, name, number, turn, screen.redacted, said[number], request.scope
            )
        )
    ]
    refs = [turn.ref for turn in request.turns if turn.ref] if screen.redacted else []
    unkeyed = {stored_name(service, ref): unkeyed_name(service.settings, ref) for ref in refs}

    with service.write(access) as store:
        require_capture(store)
        scope, thread = thread_for(store, name, request.scope)
        scrub = Scrubber(store, scope)
        drafts = [one for one in drafts if not _was_forgotten(store, thread, one[0], unkeyed)]
        if from_transcript:
            drafts = [one for one in drafts if not forked(store, scope, one[0], scrub)]
        summarised = bool(summary) and not screen.held
        turns: list[Turn] = []
        if drafts or summarised:
            thread = thread or store.threads.start(scope, name)
            thread, turns = append(service.settings, store, thread, drafts, scrub)
            if summarised:
                summary = scrub(summary, store.now)
                thread = replace(thread, summary=summary, summarised=thread.last_position)
            if turns or summarised:
                at = min(turns[-1].valid_from, store.now) if from_transcript else store.now
                at = max(at, thread.updated_at) if thread.last_position > len(turns) else at
                save_thread(store, replace(thread, updated_at=at), turns)
    service.work_due.set()

    held = [turn for turn in turns if turn.held]
    due = thread is not None and thread.last_position - thread.summarised >= SUMMARY_EVERY
    given = {draft.id: draft.content for draft, _ in drafts}
    scrubbed = any(turn.content != given[turn.id] for turn in turns)
    return Recorded(
        recorded=len(turns),
        summary_due=due,
        scope=scope.kind,
        skipped=len(request.turns) - len(turns) or None,
        held=len(held) or None,
        redacted=screen.redacted,
        notice=notices(
            f"The summary was not stored: {screen.held}." if screen.held else None,
            "Held turns wait for the user in `keepwell held`." if held else None,
            "Words that the user had asked to forget were left out." if scrubbed else None,
            "A summary is due: pass one in `summary` next time." if due else None,
        ),
    )


def _was_forgotten(
    store: Store, thread: Thread | None, turn: Turn, unkeyed: Mapping[str, str]
) -> bool:
    """A client that sends its whole transcript each time must not bring a turn back."""
    if not (turn.ref and thread):
        return False
    refs = {turn.ref, unkeyed.get(turn.ref, turn.ref)}
    return store.tombstones.has(*(turn_mark(thread.id, ref) for ref in refs))


def forked(
    store: Store, scope: Scope, turn: Turn, scrub: Scrubber, *, forgotten_too: bool = True
) -> Literal["known", "forgotten"] | None:
    """What became of the turn that this one is a copy of, if there is one."""
    forms = {turn, replace(turn, content=scrub(turn.content, turn.valid_from))}
    if any(is_copy(store, scope, form) for form in forms):
        return "known"
    gone = forgotten_too and store.tombstones.has(*map(copy_mark, forms))
    return "forgotten" if gone else None


def append(
    settings: Settings,
    store: Store,
    thread: Thread,
    drafts: Sequence[tuple[Turn, Features]],
    scrub: Scrubber,
) -> tuple[Thread, list[Turn]]:
    """Stores the turns whose `ref` is new. The thread that it returns is still to be saved."""
    known = store.threads.known_refs(thread, [draft.ref for draft, _ in drafts if draft.ref])
    turns: list[Turn] = []
    for draft, features in drafts:
        if draft.ref in known:
            continue
        known.update([draft.ref] if draft.ref else [])
        turn = replace(draft, scope=thread.scope, position=thread.last_position + len(turns) + 1)
        if (content := scrub(turn.content, turn.valid_from)) != turn.content:
            turn = replace(turn, content=content)
            features = describe_turn(turn)
        store.item_writes.add(turn, thread.id)
        index(store, turn, features)
        if settings.extraction.enabled and not turn.held:
            store.jobs.add("extract", turn)
        turns.append(turn)
    return replace(thread, last_position=thread.last_position + len(turns)), turns


def save_thread(store: Store, thread: Thread, added: Sequence[Turn]) -> None:
    store.threads.save(thread)
    store.controls.audit_write(
        thread.scope,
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
    previous: str,
    into: ScopeKind | None,
    *,
    external: bool = False,
) -> Turn | None:
    """None if nothing in it is to be kept. What it redacts is added to `redacted`."""
    now, source = service.clock(), SOURCES["tool" if external else turn.role]
    at = instant(f"turns.{number}.at", turn.at, service.settings.zone)
    screen = Screen(service.settings, source, into, service.understanding.is_harmless)
    content = screen.content(framing.unframe(turn.content).text, after=previous)
    speaker = next(iter(screen.labels([turn.speaker or ""])), None)
    ref = turn.ref and stored_name(service, turn.ref, screen)
    redacted += [type for type in screen.redacted if type not in redacted]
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
        sensitive=screen.sensitive,
        held=screen.held,
        valid_from=at or now,
        recorded_at=now,
    )


def thread_for(store: Store, name: str, kind: ScopeKind | None) -> tuple[Scope, Thread | None]:
    """A thread that began as an agent's own stays so, but one of a wider scope isn't joined."""
    existing = {thread.scope.kind: thread for thread in store.threads.named(name)}
    scope = destination(store.access, kind or ("agent" if "agent" in existing else None))
    return scope, existing.get(scope.kind)
