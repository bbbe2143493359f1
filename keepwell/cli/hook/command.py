"""Running one hook: in bounded time, and with exit status 0, since 2 would block the prompt."""

import gc
import os
import sys
import threading
from collections.abc import Sequence
from contextlib import ExitStack, redirect_stdout, suppress
from typing import NoReturn, TextIO

from keepwell.cli.hook.options import Options, read_options
from keepwell.cli.hook.session import HookSession
from keepwell.clients.claude_code.events import read_event
from keepwell.clients.hook_events import Event
from keepwell.server.hooks.channel import ask_a_server
from keepwell.service.hooks.messages import HookAnswer, HookRequest

SECONDS = 8.0
"""Less than the shortest timeout that `install` gives Claude Code."""
CLOSING_SECONDS = 1.0
MAX_OUTPUT = 9_999
"""Of anything longer, Claude Code shows the model only the start."""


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
    _give_up_after(seconds, "it took too long; the store may be locked by another program")
    try:
        event = read_event(sys.stdin.buffer.read())
    except (ValueError, RecursionError):
        _complain("standard input is not a Claude Code event")
        return
    if event is None:
        return
    options = read_options(arguments)
    session = HookSession(options.home, options.user, event.session, event.transcript)
    if event.task == "record" and not session.has_transcript:
        return
    if event.fresh:
        session.sweep()
        session.set_shown([])
    request = _request(event, options, session, seconds)
    with ExitStack() as stack:
        answer = ask_a_server(options.home, request, session.read)
        if answer is None:
            gc.disable()  # it would walk the modules again and again as they load
            from keepwell.cli.hook.serverless import answered

            gc.freeze()
            gc.enable()
            answer = stack.enter_context(answered(options, request, session.read))
        _deliver(answer, session, output)
        _give_up_after(CLOSING_SECONDS, "the store is busy, so the audit log lacks this read")


def _request(event: Event, options: Options, session: HookSession, seconds: float) -> HookRequest:
    return HookRequest(
        task=event.task,
        session=event.session,
        user=options.user,
        agent=options.agent,
        project=options.project,
        folder=event.folder,
        prompt=event.prompt,
        shown=session.shown() if event.task == "recall" else [],
        offset=session.offset() if event.task == "record" else 0,
        last_reply=event.last_reply,
        seconds=seconds / 4,
    )


def _deliver(answer: HookAnswer, session: HookSession, output: TextIO) -> None:
    """Ids count as shown only once they are."""
    if text := answer.text:
        if len(text) >= MAX_OUTPUT:
            text = text[:MAX_OUTPUT].rpartition("\n")[0]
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


def _give_up_after(seconds: float, why: str) -> None:
    """Ending the process is safe at any moment: an open transaction just doesn't commit."""

    def give_up() -> None:
        try:
            _complain(why)
        finally:
            os._exit(0)

    timer = threading.Timer(seconds, give_up)
    timer.daemon = True
    timer.start()


def _complain(problem: str) -> None:
    if sys.stderr:
        print(f"keepwell hook: {problem}", file=sys.stderr, flush=True)
