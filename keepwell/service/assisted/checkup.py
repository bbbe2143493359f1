"""What `doctor` says of the endpoint."""

from typing import Literal

from keepwell.inference.llm import Answer
from keepwell.service.assisted.rounds import tasks_on
from keepwell.service.runtime import Service


class Ready(Answer):
    ready: bool


def check_endpoint(service: Service, *, paused: bool) -> tuple[Literal["ok", "warning"], str]:
    """Asks a fixed question that holds nothing stored. Raises `LLMError` with the remedy."""
    options = service.settings.llm
    where = f"{options.model} at {options.base_url}"
    if not options.enabled:
        return "ok", "off; set enabled under [llm] to use it"
    if paused:
        return "warning", f"{where} is not asked while memory is paused"
    service.llm.ask("Reply with JSON only.", 'Reply with {"ready": true}', Ready)
    if not options.on_this_machine and options.base_url.lower().startswith("http:"):
        return "warning", f"{where} answers, but text reaches it unencrypted; use https"
    return "ok", f"{where}, for {', '.join(tasks_on(service.settings)) or 'no task'}"
