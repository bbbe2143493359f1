"""Recording what was said since the last time."""

import time
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import partial
from itertools import groupby

from keepwell.clients.claude_code.speech import Speech
from keepwell.clients.claude_code.transcript import Follower
from keepwell.clients.hook_events import ReadTranscript
from keepwell.domain import Access, Clock, KeepwellError, StoreError
from keepwell.service.forgetting.marks import turn_mark
from keepwell.service.hooks.messages import HookAnswer, HookRequest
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
    follower = Follower(read, request.offset, request.session, request.last_reply)
    refusals: list[str] = []
    for speeches in _stretches(follower):
        for thread, of_thread in groupby(speeches, key=lambda speech: speech.thread):
            turns = _wanted(service, access, thread, list(of_thread))
            for start in range(0, len(turns), BATCH):
                refusals += _record(service, access, thread, turns[start : start + BATCH])
        if follower.offset > request.offset and time.monotonic() > deadline:
            break
    problem = f"{len(refusals)} turns were not recorded: {refusals[0]}" if refusals else None
    return HookAnswer(offset=follower.offset, problem=problem)


def _stretches(follower: Follower) -> Iterator[list[Speech]]:
    yield from iter(follower.more, None)
    patience = time.monotonic() + LAG_SECONDS
    while follower.lagging and time.monotonic() < patience:
        time.sleep(POLL_SECONDS)
        yield from iter(follower.more, None)
    yield follower.unfinished()


def _wanted(service: Service, access: Access, thread: str, speeches: list[Speech]) -> list[NewTurn]:
    """The turns that are not stored already, forgotten, or said during a pause."""
    as_stored = partial(stored_name, service)
    name, times = as_stored(thread), [_time(service.clock, speech) for speech in speeches]
    with service.read(access) as store:
        if store.controls.paused_since():
            return []
        pauses = store.controls.pauses(min(times))
        turns = {
            as_stored(ref): NewTurn(role=speech.role, content=part, at=at.isoformat(), ref=ref)
            for speech, at in zip(speeches, times, strict=True)
            if not any(pause.start <= at < pause.end for pause in pauses)
            for part, ref in fields.turn_parts(speech.text, speech.ref)
        }
        threads = store.threads.named(name)
        known = {ref for one in threads for ref in store.threads.known_refs(one, list(turns))}
        return [
            turn
            for ref, turn in turns.items()
            if ref not in known and not store.tombstones.has(turn_mark(name, ref))
        ]


def _time(clock: Clock, speech: Speech) -> datetime:
    try:
        at = datetime.fromisoformat(str(speech.at)).astimezone(UTC)
    except (ValueError, OverflowError, OSError):
        return clock()
    return at if 1900 <= at.year <= 9000 else clock()


def _record(service: Service, access: Access, thread: str, turns: list[NewTurn]) -> list[str]:
    """Why turns were refused. Those are passed over, or they would hold up all that follow."""
    try:
        record(service, access, Record(thread=thread, turns=turns), forkable=True)
    except StoreError:
        raise
    except KeepwellError as error:
        if len(turns) == 1:
            return [str(error)]
        return [why for turn in turns for why in _record(service, access, thread, [turn])]
    return []
