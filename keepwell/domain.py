"""The values that every layer shares."""

import secrets
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict

Kind = Literal["identity", "preference", "fact", "state", "episode", "procedure", "insight"]
ScopeKind = Literal["user", "project", "agent"]
Source = Literal["user", "assistant", "external"]
Status = Literal["active", "scheduled", "superseded", "expired", "archived", "held"]
ItemType = Literal["memory", "turn"]
Role = Literal["user", "assistant", "system", "tool"]

MAX_CONTENT = 200_000
MAX_QUERY = 8_000
MAX_TURNS = 500
MAX_TAGS = 32
MAX_NAME = 200


class KeepwellError(Exception):
    """An expected failure. Its message says what was wrong and what to do, in one line."""


class InvalidInput(KeepwellError):
    """An argument or setting can't be used."""


class Refused(KeepwellError):
    """The policy forbids the request."""


class NotFound(KeepwellError):
    """Nothing in the caller's reach has that id or name."""


class StoreError(KeepwellError):
    """The store can't be read or written."""


class ModelError(KeepwellError):
    """A model can't be prepared, loaded or run."""


class Section(BaseModel):
    """A table of config.toml. An unknown key is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True)


@dataclass(frozen=True, slots=True)
class Period:
    """From `start` up to, but not including, `end`."""

    start: datetime
    end: datetime


def new_id(prefix: str) -> str:
    """A random id. It reveals nothing about other ids, and stays unique when stores merge."""
    return (
        prefix
        + "_"
        + "".join(secrets.choice("0123456789abcdefghjkmnpqrstvwxyz") for _ in range(12))
    )
