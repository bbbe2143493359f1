"""The `[llm]` table."""

import ipaddress
import os
from typing import Literal, Self, get_args
from urllib.parse import urlsplit

from pydantic import Field, JsonValue, SecretStr, field_validator, model_validator

from keepwell.domain import Section

Task = Literal["extraction", "summaries", "reflection", "conflicts", "stale", "rewrites"]


class LLMOptions(Section):
    enabled: bool = False
    base_url: str = ""
    """Of an OpenAI-compatible API. There is no default host."""
    model: str = ""
    api_key: SecretStr | None = None
    api_key_env: str | None = None
    """The name of an environment variable that holds the key."""
    timeout: float = Field(default=60, gt=0, le=3600)
    """Seconds for a whole background request."""
    recall_timeout: float = Field(default=4, gt=0, le=60)
    """Seconds for which a deep recall waits for rewrites."""
    tasks: tuple[Task, ...] = get_args(Task)
    response_format: Literal["json_schema", "json_object", "text"] = "json_schema"
    """The strictest that the endpoint accepts. Answers are validated in any case."""
    parameters: dict[str, JsonValue] | None = None
    """Sent with each request, in place of those that the endpoint is found to accept."""

    @field_validator("base_url")
    @classmethod
    def _plain_url(cls, url: str) -> str:
        """The URL appears in logs and in `doctor`, so it must have no room for a key."""
        try:
            parts = urlsplit(url)
            usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            usable = False
        if url and (not usable or not url.isprintable() or " " in url):
            raise ValueError("not a URL; use one such as http://localhost:11434/v1")
        if any(mark in url for mark in "@?#"):
            raise ValueError("takes no credentials or query; put the key in api_key_env")
        return url.rstrip("/")

    @field_validator("parameters")
    @classmethod
    def _only_extras(cls, parameters: dict[str, JsonValue] | None) -> dict[str, JsonValue] | None:
        if own := sorted(
            {"model", "messages", "stream", "response_format"} & {*(parameters or ())}
        ):
            raise ValueError(f"Keepwell sets {', '.join(own)} itself; take that out")
        return parameters

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.enabled and not (self.base_url and self.model):
            raise ValueError("needs base_url and model when it is enabled")
        if self.api_key and self.api_key_env:
            raise ValueError("has both api_key and api_key_env; keep one")
        return self

    def does(self, task: Task) -> bool:
        return self.enabled and task in self.tasks

    def key(self) -> str:
        """Empty if there is none."""
        if self.api_key_env:
            return os.environ.get(self.api_key_env, "").strip()
        return self.api_key.get_secret_value().strip() if self.api_key else ""

    @property
    def on_this_machine(self) -> bool:
        host = urlsplit(self.base_url).hostname or ""
        try:
            return ipaddress.ip_address(host).is_loopback
        except ValueError:
            return host == "localhost"
