"""Running one hook: in bounded time, and with exit status 0, since 2 would block the prompt."""

import json
import os
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack, redirect_stdout, suppress
from typing import NoReturn, TextIO

from keepwell.cli.hook.options import Options, read_options
from keepwell.cli.hook.session import HookSession
from keepwell.cli.startup import importing
from keepwell.clients.hook_events import HOOKED, Event, events_of
from keepwell.server.hooks.channel import ask_a_server
from keepwell.service.hooks.messages import HookAnswer, HookRequest

SECONDS = 8.0
"""Less than the shortest timeout that `install` gives a client."""
CLOSING_SECONDS = 1.0
MAX_OUTPUT = 9_999
"""Of anything longer, Claude Code shows the model only the start."""
UNBRIEFED = "unbriefed"
"""Stands among the shown ids once the briefing has run out of time. The next prompt brings it."""


def run_hook(arguments: Sequence[str]) -> NoReturn:
    # Whatever a dependency prints must not reach the model.
    output = sys.stdout
    try:
        with redirect_stdout(sys.stderr):
            _run(arguments, output)
    except OSError as error:
        _complain(str(error))
    except Exception as error:  # noqa: BLE001 - its message may quote the conversation
        _complain(f"it failed with {type(error).__name__}; run `keepwell doctor`")
    finally:
        os._exit(0)  # all is committed, and unloading the libraries would take long


def _run(arguments: Sequence[str], output: TextIO) -> None:
    seconds = _seconds()
    if_late: list[Callable[[], None]] = []
    _give_up_after(seconds, "it took too long; the store may be locked by another program", if_late)
    options = read_options(arguments)
    if (event := _event(options.client)) is None:
        return
    session = HookSession(options.home, options.user, event.session, event.transcript)
    if event.task == "record" and not session.has_transcript:
        return
    if event.fresh:
        session.sweep()
        session.set_shown([])
        if_late.append(lambda: session.set_shown([*session.shown(), UNBRIEFED]))
    elif event.task == "recall" and UNBRIEFED in session.shown():
        session.set_shown([])  # tried only once more, lest it hold up every prompt
        event = event._replace(task="brief")
    request = _request(event, options, session, seconds)
    with ExitStack() as stack:
        answer = ask_a_server(options.home, request, session.read)
        if answer is None:
            with importing():
                from keepwell.cli.hook.serverless import answered
            answer = stack.enter_context(answered(options, request, session.read))
        if_late.clear()
        _deliver(answer, options.client, event, session, output)
        _give_up_after(CLOSING_SECONDS, "the store is busy, so the audit log lacks this read")


def _event(client: str) -> Event | None:
    if client not in HOOKED:
        _complain(f"--client is unknown; use {', '.join(HOOKED)}")
        return None
    events = events_of(client)
    with suppress(ValueError, RecursionError):
        data = json.loads(sys.stdin.buffer.read().decode("utf-8-sig", "replace"))
        if isinstance(data, dict):
            return events.read_event(data)
    _complain(f"standard input is not a {events.TITLE} event")
    return None


def _request(event: Event, options: Options, session: HookSession, seconds: float) -> HookRequest:
    return HookRequest(
        task=event.task,
        client=options.client,
        session=event.session,
        user=options.user,
        agent=options.agent or events_of(options.client).AGENT,
        project=options.project,
        folder=event.folder,
        prompt=event.prompt,
        files=list(event.files),
        shown=session.shown() if event.task in ("recall", "rules") else [],
        offset=session.offset() if event.task == "record" else 0,
        last_reply=event.last_reply,
        seconds=seconds / 4,
    )


def _deliver(
    answer: HookAnswer, client: str, event: Event, session: HookSession, output: TextIO
) -> None:
    """Ids count as shown only once they are."""
    text = answer.text
    if len(text) >= MAX_OUTPUT:
        text = text[:MAX_OUTPUT].rpartition("\n")[0]
    if text := events_of(client).output(event, text):
        output.buffer.write(text.encode(errors="replace") + b"\n")
        output.flush()
    if answer.ids:
        session.set_shown([*session.shown(), *answer.ids])
    if answer.offset is not None:
        session.set_offset(answer.offset)
    if answer.problem:
        _complain(answer.problem)


def _seconds() -> float:
    with suppress(ValueError):
        if 0 < (seconds := float(os.environ.get("KEEPWELL_HOOK_SECONDS", ""))) <= 3600:
            return seconds
    return SECONDS


def _give_up_after(seconds: float, why: str, first: Sequence[Callable[[], None]] = ()) -> None:
    """Ending the process is safe at any moment: an open transaction just doesn't commit."""

    def give_up() -> None:
        try:
            for step in first:
                step()
            _complain(why)
        finally:
            os._exit(0)

    timer = threading.Timer(seconds, give_up)
    timer.daemon = True
    timer.start()


def _complain(problem: str) -> None:
    if sys.stderr:
        print(f"keepwell hook: {problem}", file=sys.stderr, flush=True)
