"""From a hook's request to its answer, the same in a server and in the hook's own process."""

import logging
from dataclasses import replace
from pathlib import Path

from keepwell.clients.hook_events import ReadTranscript
from keepwell.clients.steps import thread_of
from keepwell.domain import Access, KeepwellError
from keepwell.service.caller import Caller, access_for
from keepwell.service.hooks.messages import HookAnswer, HookRequest
from keepwell.service.logs import log_crash
from keepwell.service.projects.workspace import detect
from keepwell.service.runtime import Service
from keepwell.text import framing

log = logging.getLogger(__name__)


def answer(service: Service, request: HookRequest, read: ReadTranscript) -> HookAnswer:
    """A failure is an answer too."""
    try:
        binding = request.project or detect(Path(request.folder))
        access = access_for(service, Caller(request.user, request.agent, binding))
        return _perform(service, replace(access, folder=request.folder), request, read)
    except KeepwellError as error:
        return failure(request, str(error))
    except Exception as error:  # noqa: BLE001
        log_crash(log, "A hook", error)
        return failure(request, f"it failed with {type(error).__name__}; run `keepwell doctor`")


def failure(request: HookRequest, problem: str) -> HookAnswer:
    # Said once in a conversation, so that a broken store doesn't pass for an empty one.
    text = f"{framing.NOTE}Memory is unavailable: {problem}." if request.task == "brief" else ""
    return HookAnswer(text, problem=problem)


def _perform(
    service: Service, access: Access, request: HookRequest, read: ReadTranscript
) -> HookAnswer:
    # A hook that works alone pays for every import, so it loads only its own task.
    if request.task == "record":
        from keepwell.service.hooks.capture import capture

        return capture(service, access, request, read)
    if request.task == "recall":
        from keepwell.service.hooks.relevant import relevant

        return relevant(service, access, request)
    if request.task == "rules":
        from keepwell.service.hooks.path_rules import path_rules

        return path_rules(service, access, request)
    from keepwell.service.tools.context import Context, context

    briefing = context(service, access, Context(), own=thread_of(request.client, request.session))
    return HookAnswer(briefing.text, tuple(briefing.ids))
