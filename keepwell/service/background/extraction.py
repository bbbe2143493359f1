"""Drawing memories from recorded turns, in the background."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from keepwell.clients.steps import client_of
from keepwell.domain import Access, InvalidInput, Item, NotFound, Refused, Turn
from keepwell.language.duplicates import wording
from keepwell.language.extraction import Keepable, extract_memories, speaker_name
from keepwell.policies.access import grant
from keepwell.policies.decay import DecayPolicy
from keepwell.service.background.backlog import Step
from keepwell.service.coding.prompts import outlasts_the_request
from keepwell.service.forgetting.marks import was_forgotten
from keepwell.service.runtime import Service
from keepwell.service.write.admission import Consulted, admit, consult, plan
from keepwell.service.write.drafting import Draft, Remember, draft
from keepwell.service.write.labelling import impersonal
from keepwell.settings import Settings
from keepwell.storage.database import Store

AWAITING_APPROVAL = "extracted from a conversation, and awaiting approval"


def extract_from(service: Service, access: Access, items: Sequence[Item]) -> Step:
    turns = [turn for turn in items if isinstance(turn, Turn)]
    with service.read(access) as store:
        previous = {turn.id: store.threads.before(turn, 2) for turn in turns}
    barren, stored = [], 0
    for turn in turns:
        service.foreground.give_way()
        if candidates := _candidates(service, turn, previous[turn.id]):
            stored += _store(service, turn, candidates)
        else:
            barren.append(turn)
    with service.write(access) as store:
        for turn in barren:
            _claim(service.settings, store, turn)
    return Step(extracted=stored)


def _candidates(service: Service, turn: Turn, previous: Sequence[Turn]) -> list[Keepable]:
    # Nothing is shared but on purpose, so a team's turns stay turns.
    wanted = service.settings.extraction.enabled and not turn.scope.shared
    # A coding agent reports on the moment ("All tests pass now"), and the record keeps that.
    coding = bool(client_of(turn.thread))
    if not (wanted and service.understanding.enabled) or (coding and turn.role != "user"):
        return []
    found = extract_memories(turn, previous, service.understanding.weigh)
    return [one for one in found if not coding or outlasts_the_request(service, one.content)]


def _store(service: Service, turn: Turn, candidates: Sequence[Keepable]) -> int:
    access = access_of(service, turn)
    drafts = []
    for candidate in candidates:
        with suppress(Refused, InvalidInput, NotFound):
            drafted = draft_from(service, access, turn, candidate)
            drafts.append((drafted, consult(service, access, drafted)))
    with service.write(access) as store:
        if store.controls.paused_since():
            return 0
        current = store.items.get([turn.id]).get(turn.id)
        # A turn that was scrubbed in the meantime is read afresh.
        if (
            not current
            or current.content != turn.content
            or not _claim(service.settings, store, turn)
        ):
            return 0
        return sum(
            admit_extracted(store, service.settings.decay, drafted, consulted)
            for drafted, consulted in drafts
        )


def _claim(settings: Settings, store: Store, turn: Turn) -> bool:
    """An LLM reads a turn only after the reader has, so that its failing costs nothing."""
    claimed = store.jobs.claim("extract", turn.id)
    wanted = settings.extraction.enabled and settings.llm.does("extraction")
    if claimed and wanted and turn.role == "user" and not turn.scope.shared:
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
    own = turn.role == "user" and not speaker_name(turn)
    memory = drafted.memory if own else impersonal(drafted.memory)
    waiting = AWAITING_APPROVAL if service.settings.extraction.approve else None
    # What an assistant says of itself is not who the user is.
    scope = memory.scope if own and turn.scope.kind != "user" else turn.scope
    extracted = replace(
        memory, scope=scope, confidence=round(candidate.confidence, 2), held=memory.held or waiting
    )
    return replace(drafted, memory=extracted)


def admit_extracted(store: Store, decay: DecayPolicy, drafted: Draft, consulted: Consulted) -> bool:
    """Whether it was new. An assistant often remembers a fact and records the turn too."""
    if was_forgotten(store, drafted.memory.content):
        return False
    placement = plan(store, decay, drafted, consulted)
    if drafted.memory.source != "user" and (
        placement.duplicates or placement.outcome == "reinforced"
    ):
        return False  # an assistant that repeats what it was shown is no second witness
    for known in placement.duplicates:
        # One in another turn's words must go with that turn, unless this one has them all too.
        if known.confidence is None or wording(known.content) <= wording(drafted.memory.content):
            store.links.add(known, "evidence", drafted.request.evidence[0])
            return False
    admit(store, drafted, placement)
    return placement.outcome != "reinforced"
