"""Answering in the hook's own process, when no server does."""

from collections.abc import Iterator
from contextlib import contextmanager

from keepwell.cli.hook.options import Options
from keepwell.clients.hook_events import ReadTranscript
from keepwell.domain import KeepwellError
from keepwell.service.hooks.answering import answer, failure
from keepwell.service.hooks.messages import HookAnswer, HookRequest
from keepwell.service.runtime import Service
from keepwell.settings import load_settings


@contextmanager
def answered(options: Options, request: HookRequest, read: ReadTranscript) -> Iterator[HookAnswer]:
    """The store closes afterwards, since logging the read may have to wait for a writer."""
    try:
        settings = load_settings(
            home=options.home,
            cache=options.cache,
            user=options.user,
            models={"turn_encoder": ""},  # loading it would double the wait, to rank turns better
        )
        service = Service(settings)
    except KeepwellError as error:
        yield failure(request, str(error))
        return
    with service:
        if request.task == "recall":
            service.preload()
        yield answer(service, request, read)
