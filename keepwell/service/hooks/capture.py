"""Recording what was said since the last time."""

import time
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import partial
from itertools import groupby

from keepwell.clients.exchanges import Exchanges, Speech
from keepwell.clients.follower import Follower
from keepwell.clients.hook_events import ReadTranscript
from keepwell.domain import Access, Clock, KeepwellError, StoreError
from keepwell.service.forgetting.marks import turn_mark
from keepwell.service.hooks.messages import HookAnswer, HookRequest
from keepwell.service.projects.working_tree import WorkingTree
from keepwell.service.runtime import Service
from keepwell.service.tools.record import NewTurn, Record, record
from keepwell.service.write.names import stored_name
from keepwell.text import fields

# Few enough that other writers get their turn, and that the longest fit in one call.
BATCH = 20
# Claude Code runs the hook first, and writes the end of the transcript a moment later.
LAG_SECONDS = 0.3
POLL_SECONDS = 0.03


def capture(
    service: Service, access: Access, request: HookRequest, read: ReadTranscript
) -> HookAnswer:
    """Repeating it changes nothing, so it can be cut short anywhere."""
    deadline = time.monotonic() + request.seconds
    tree = WorkingTree.around(request.folder)
    exchanges: Exchanges[int] = Exchanges(
        request.client, request.session, tree.top, tree.branch, whole=not request.offset
    )
    follower = Follower(read, request.offset, exchanges)
    refusals: list[str] = []
    for speeches in stretches(follower, request.last_reply):
        refusals += keep(service, access, speeches)[1]
        if follower.offset > request.offset and time.monotonic() > deadline:
            break
    problem = f"{len(refusals)} turns were not recorded: {refusals[0]}" if refusals else None
    return HookAnswer(offset=follower.offset, problem=problem)


def stretches(follower: Follower, last_reply: str = "") -> Iterator[list[Speech[int]]]:
    yield from iter(follower.more, None)
    patience = time.monotonic() + LAG_SECONDS
    while last_reply and not follower.ends_with(last_reply) and time.monotonic() < patience:
        time.sleep(POLL_SECONDS)
        yield from iter(follower.more, None)
    yield follower.rest(over=not last_reply or follower.ends_with(last_reply))


def keep(service: Service, access: Access, speeches: list[Speech[int]]) -> tuple[int, list[str]]:
    """How many turns were new, and why any were refused."""
    recorded, refusals = 0, list[str]()
    for thread, of_thread in groupby(speeches, key=lambda speech: speech.thread):
        turns = _wanted(service, access, thread, list(of_thread))
        for start in range(0, len(turns), BATCH):
            recorded += _record(service, access, thread, turns[start : start + BATCH], refusals)
    return recorded, refusals


def _wanted(
    service: Service, access: Access, thread: str, speeches: list[Speech[int]]
) -> list[NewTurn]:
    """The turns that are not stored already, forgotten, or said during a pause."""
    as_stored = partial(stored_name, service)
    name = as_stored(thread)
    spans = [(_time(service.clock, one.since), _time(service.clock, one.at)) for one in speeches]
    with service.read(access) as store:
        if store.controls.paused_since():
            return []
        pauses = store.controls.pauses(min(map(min, spans)))
        turns = {
            as_stored(ref): NewTurn(role=speech.role, content=part, at=at.isoformat(), ref=ref)
            for speech, (since, at) in zip(speeches, spans, strict=True)
            if not any(pause.start <= at and since < pause.end for pause in pauses)
            for part, ref in fields.turn_parts(speech.text, speech.ref)
        }
        threads = store.threads.named(name)
        known = {ref for one in threads for ref in store.threads.known_refs(one, list(turns))}
        return [
            turn
            for ref, turn in turns.items()
            if ref not in known and not store.tombstones.has(turn_mark(name, ref))
        ]


def _time(clock: Clock, written: object) -> datetime:
    try:
        at = datetime.fromisoformat(str(written)).astimezone(UTC)
    except (ValueError, OverflowError, OSError):
        return clock()
    return at if 1900 <= at.year <= 9000 else clock()


def _record(
    service: Service, access: Access, thread: str, turns: list[NewTurn], refusals: list[str]
) -> int:
    """Turns that are refused are passed over, or they would hold up all that follow."""
    try:
        request = Record(thread=thread, turns=turns)
        return record(service, access, request, from_transcript=True).recorded
    except StoreError:
        raise
    except KeepwellError as error:
        if len(turns) > 1:
            return sum(_record(service, access, thread, [turn], refusals) for turn in turns)
        refusals.append(str(error))
        return 0
