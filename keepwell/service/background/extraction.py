"""Drawing memories from recorded turns, in the background."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from keepwell.domain import Access, InvalidInput, Refused, Turn
from keepwell.language.extraction import Keepable, extract_memories
from keepwell.policies.access import grant
from keepwell.service.forgetting.marks import was_forgotten
from keepwell.service.runtime import Service
from keepwell.service.write import supersession
from keepwell.service.write.admission import Draft, Remember, admit, draft
from keepwell.storage.database import Store

BATCH = 32
AWAITING_APPROVAL = "extracted from a conversation, and awaiting approval"


def extract_due(service: Service, access: Access) -> Iterator[int]:
    """Works through one scope's waiting turns, and yields how many memories each step stored."""
    while True:
        with service.read(access) as store:
            due = [] if store.controls.paused_since() else store.jobs.due("extract", BATCH)
            turns = [turn for turn in store.items.get(due).values() if isinstance(turn, Turn)]
            previous = {turn.id: store.threads.previous(turn) for turn in turns}
        if not turns:
            return
        barren = []
        for turn in turns:
            service.foreground.give_way()
            # Nothing is shared but on purpose, so a team's turns stay turns.
            wanted = service.settings.extraction.enabled and turn.scope.kind != "team"
            if wanted and (candidates := extract_memories(turn, previous[turn.id])):
                yield _store(service, turn, candidates)
            else:
                barren.append(turn)
        with service.write(access) as store:
            for turn in barren:
                _claim(service, store, turn)
        yield 0


def _store(service: Service, turn: Turn, candidates: Sequence[Keepable]) -> int:
    access = access_of(service, turn)
    drafts = []
    for candidate in candidates:
        with suppress(Refused, InvalidInput):
            drafts.append(draft_from(service, access, turn, candidate))
    with service.write(access) as store:
        if store.controls.paused_since():
            return 0
        current = store.items.get([turn.id]).get(turn.id)
        # A turn that was scrubbed in the meantime is read afresh.
        if not current or current.content != turn.content or not _claim(service, store, turn):
            return 0
        return sum(_admit(service, store, one, turn) for one in drafts)


def _claim(service: Service, store: Store, turn: Turn) -> bool:
    """An LLM reads a turn only after the rules have, so that its failing costs nothing."""
    claimed = store.jobs.claim("extract", turn.id)
    wanted = service.settings.extraction.enabled and service.settings.llm.does("extraction")
    if claimed and wanted and turn.role == "user" and turn.scope.kind != "team":
        store.jobs.add("assist", turn)
    return claimed


def access_of(service: Service, turn: Turn) -> Access:
    """What the call that recorded the turn could reach."""
    scope = turn.scope
    with service.database.projects(scope.user) as directory:
        project = next((one for one in directory.all() if one.id == scope.project), None)
    return grant(scope.user, scope.agent or turn.agent, project, None, service.settings.projects)


def draft_from(
    service: Service,
    access: Access,
    turn: Turn,
    candidate: Keepable,
    relations: Sequence[str] = (),
) -> Draft:
    request = Remember.parse(
        {
            "content": candidate.content,
            "kind": candidate.kind,
            "source": turn.source,
            "evidence": [turn.id],
            "relations": list(relations),
            "scope": "agent" if turn.scope.kind == "agent" else None,
        }
    )
    drafted = draft(service, access, request, stated_at=turn.valid_from)
    memory = drafted.memory
    waiting = AWAITING_APPROVAL if service.settings.extraction.approve else None
    # What an assistant says of itself is not who the user is.
    scope = memory.scope if turn.role == "user" and turn.scope.kind != "user" else turn.scope
    extracted = replace(
        memory, scope=scope, confidence=round(candidate.confidence, 2), held=memory.held or waiting
    )
    return replace(drafted, memory=extracted)


def already_known(service: Service, store: Store, drafted: Draft, turn: Turn) -> bool:
    """An assistant often remembers a fact and records the turn too. That makes one memory."""
    for near in supersession.neighbours(store, service.settings, drafted.memory, drafted.features):
        if near.duplicate:
            store.links.add(near.memory, "evidence", turn.id)
            return True
    return False


def _admit(service: Service, store: Store, drafted: Draft, turn: Turn) -> bool:
    if was_forgotten(store, drafted.memory.content):
        return False
    twins = store.items.repeated_by(drafted.memory)
    if not twins and already_known(service, store, drafted, turn):
        return False
    return admit(service, store, drafted).outcome != "reinforced"
