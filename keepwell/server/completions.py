"""Which arguments of prompts and resources can be completed."""

from mcp import types

from keepwell.server.prompts import PROMPTS
from keepwell.server.resources import RESOURCES
from keepwell.service.resources.completion import Subject

MAX_VALUES = 100  # the protocol's limit
_SUBJECTS: dict[str, Subject] = {"project": "project", "thread": "thread", "label": "label"}


def subject_of(params: types.CompleteRequestParams) -> Subject | None:
    name, reference = params.argument.name, params.ref
    if isinstance(reference, types.PromptReference):
        prompt = PROMPTS.get(reference.name)
        return _SUBJECTS.get(name) if prompt and name in prompt.arguments else None
    for resource in RESOURCES.values():
        if resource.template == reference.uri and name in resource.pattern.variable_names:
            return "thread" if (resource.name, name) == ("thread", "id") else _SUBJECTS.get(name)
    return None


def completed(values: list[str]) -> types.CompleteResult:
    return types.CompleteResult(
        completion=types.Completion(
            values=values[:MAX_VALUES], total=len(values), has_more=len(values) > MAX_VALUES
        )
    )
