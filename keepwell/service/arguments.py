"""Arguments as callers send them, and errors that name the argument and the remedy."""

import json
import re
from collections.abc import Mapping
from datetime import UTC, date, datetime, time
from typing import Annotated, Any, ClassVar, Self
from zoneinfo import ZoneInfo

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    WithJsonSchema,
    model_validator,
)
from pydantic_core import ErrorDetails, PydanticUseDefault

from keepwell.domain import MAX_CONTENT, MAX_NAME, MAX_QUERY, MAX_TAGS, InvalidInput, Kind
from keepwell.service.spellings import as_list, is_null
from keepwell.text.budget import shorten

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_END_OF_DAY = time(23, 59, 59, 999_000)


def text(limit: int, *, blank: bool = False) -> AfterValidator:
    def check(value: str) -> str:
        if len(value) > limit:
            raise ValueError(
                f"has {len(value):,} characters and the limit is {limit:,}; shorten it"
            )
        if not blank and not value.strip():
            raise ValueError("is empty; give some text")
        if _UNSTORABLE.search(value):
            raise ValueError("holds a NUL character or broken Unicode; remove it")
        return value

    return AfterValidator(check)


def listed(limit: int, *, commas: bool = True) -> BeforeValidator:
    """Reads a list however it is sent."""

    def parse(value: object, info: ValidationInfo) -> object:
        entries = as_list(value, commas=commas)
        if not isinstance(entries, list | tuple):
            return entries
        if len(entries) > limit:
            raise ValueError(f"has {len(entries):,} entries and the limit is {limit:,}; send fewer")
        kept = [entry for entry in entries if not _stands_for_nothing(entry, info)]
        if entries and not kept:  # an empty list could clear what the caller meant to leave alone
            raise PydanticUseDefault
        return kept

    return BeforeValidator(parse)


def _stands_for_nothing(value: object, info: ValidationInfo) -> bool:
    """Only in a tool's arguments. To an administrator, the role "none" is not the default one."""
    return bool(info.context) and is_null(value)


def _number_as_text(value: object) -> object:
    return str(value) if type(value) in (int, float) else value


def _date_as_text(value: object) -> object:
    """For callers in Python."""
    return value.isoformat() if isinstance(value, date) else value


def _tags(tags: list[str]) -> list[str]:
    return list(dict.fromkeys(tag.lower() for tag in tags))


Content = Annotated[str, text(MAX_CONTENT)]
Query = Annotated[str, text(MAX_QUERY)]
Name = Annotated[str, text(MAX_NAME), AfterValidator(str.strip), BeforeValidator(_number_as_text)]
When = Annotated[str, text(MAX_NAME), BeforeValidator(_date_as_text)]
Ids = Annotated[list[Name], listed(500)]
NewTags = Annotated[list[Name], listed(MAX_TAGS)]
"""Lower-cased only once they are screened, since a key is known by its capitals."""
Tags = Annotated[NewTags, AfterValidator(_tags)]
Paths = Annotated[list[Name], listed(MAX_TAGS, commas=False)]
Kinds = Annotated[list[Kind], listed(16)]
Importance = Annotated[float, Field(ge=0, le=1, allow_inf_nan=False)]
Limit = Annotated[int, Field(ge=1, le=200)]
MaxTokens = Annotated[int, Field(ge=50, le=100_000), WithJsonSchema({"type": "integer"})]


class Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)
    may_be_blank: ClassVar[frozenset[str]] = frozenset()

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, given: Any, info: ValidationInfo) -> Any:
        """Models often fill an argument that they don't need with null, "null" or ""."""
        if not isinstance(given, Mapping):
            return given
        exact = cls._needed(given) | cls.may_be_blank
        return {
            name: value
            for name, value in given.items()
            if value is not None
            and (name in exact or not (value == "" or _stands_for_nothing(value, info)))
        }

    @classmethod
    def _needed(cls, given: Mapping[str, Any]) -> set[str]:
        """The arguments that this call can't leave out, whose text is therefore taken as it is."""
        return {name for name, field in cls.model_fields.items() if field.is_required()}

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> Self:
        try:
            return cls.model_validate(given, context=issubclass(cls, Request))
        except ValidationError as error:
            problems = [_problem(cls, details) for details in error.errors()[:5]]
            raise InvalidInput("; ".join(problems)) from None


class Request(Arguments):
    project: Name | None = None
    """Project name, if the server has none."""


def _problem(arguments: type[Arguments], error: ErrorDetails) -> str:
    name = shorten(".".join(str(part) for part in error["loc"]), 60)
    match error["type"]:
        case "missing":
            return f"{name} is required"
        case "extra_forbidden" if len(error["loc"]) == 1:
            return f"{name} is not an argument; use {', '.join(arguments.model_fields)}"
        case "extra_forbidden":
            return f"{name} is not a known field; leave it out"
        case "value_error":
            return f"{name} {error['msg'].removeprefix('Value error, ')}".strip()
        case _:
            return f"{name} {error['msg'].removeprefix('Input ')}"


def instant(name: str, value: str | None, zone: ZoneInfo, *, end: bool = False) -> datetime | None:
    """A plain date is the start of that day in the user's zone, or with `end` its last moment."""
    if value is None:
        return None
    value = value.strip()
    try:
        if _DATE.fullmatch(value):
            moment = datetime.combine(date.fromisoformat(value), _END_OF_DAY if end else time())
        else:
            moment = datetime.fromisoformat(value)
        if not 1000 <= moment.year <= 9000:
            raise ValueError
    except ValueError:
        raise InvalidInput(
            f"{name} {json.dumps(shorten(value, 40))} is not a date; "
            "use 2027-01-31 or 2027-01-31T09:30:00+01:00"
        ) from None
    moment = moment.replace(
        tzinfo=moment.tzinfo or zone, microsecond=moment.microsecond // 1000 * 1000
    )
    return moment.astimezone(UTC)


def span(
    since: str | None, until: str | None, zone: ZoneInfo
) -> tuple[datetime | None, datetime | None]:
    start, end = instant("since", since, zone), instant("until", until, zone, end=True)
    if start and end and start > end:
        raise InvalidInput("since is later than until; swap them")
    return start, end
