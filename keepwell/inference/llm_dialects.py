"""The forms of a request. Endpoints disagree on what they accept, and a model's name won't say."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from pydantic import BaseModel

from keepwell.inference.llm_options import LLMOptions

TOKENS = 1024
TOKENS_WITH_THINKING = 8192


class _Form(NamedTuple):
    parameters: dict[str, Any]
    limit: str
    """The parameter that limits the answer's tokens."""
    max_items: bool


# The most wanted first.
_FORMS = (
    # Without the effort, Ollama has its models think until their tokens are gone.
    _Form({"temperature": 0, "reasoning_effort": "none"}, "max_tokens", max_items=True),
    _Form({"temperature": 0}, "max_tokens", max_items=True),
    # OpenAI's reasoning models refuse the rest, and recent Claude models all but max_tokens.
    _Form({}, "max_completion_tokens", max_items=False),
)


@dataclass(frozen=True, slots=True)
class Dialect:
    form: int = 0
    tokens: int = TOKENS

    def request(
        self, options: LLMOptions, instructions: str, material: str, shape: type[BaseModel]
    ) -> dict[str, Any]:
        messages = [
            {"role": "system", "content": instructions},
            {"role": "user", "content": material},
        ]
        return {"model": options.model, "messages": messages, **self._extras(options, shape)}

    def plainer(self, options: LLMOptions, shape: type[BaseModel]) -> "Dialect | None":
        """The next whose request differs, which the person's own parameters may prevent."""
        later = (replace(self, form=form) for form in range(self.form + 1, len(_FORMS)))
        tried = self._extras(options, shape)
        return next((one for one in later if one._extras(options, shape) != tried), None)

    def roomier(self, options: LLMOptions) -> "Dialect | None":
        fixed = options.parameters is not None or self.tokens == TOKENS_WITH_THINKING
        return None if fixed else replace(self, tokens=TOKENS_WITH_THINKING)

    def _extras(self, options: LLMOptions, shape: type[BaseModel]) -> dict[str, Any]:
        form = _FORMS[self.form]
        ours = {**form.parameters, form.limit: self.tokens}
        parameters = ours if options.parameters is None else options.parameters
        if options.response_format == "text":
            return parameters
        wanted: dict[str, Any] = {"type": options.response_format}
        if options.response_format == "json_schema":
            schema = shape.model_json_schema()
            schema = schema if form.max_items else _without_max_items(schema)
            wanted["json_schema"] = {"name": shape.__name__, "strict": True, "schema": schema}
        return {**parameters, "response_format": wanted}


def _without_max_items(schema: Any) -> Any:
    if not isinstance(schema, dict):
        return schema
    return {key: _without_max_items(value) for key, value in schema.items() if key != "maxItems"}
