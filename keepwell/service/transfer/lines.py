"""The lines of an export. docs/exporting.md promises this format to later versions.

A field may be added, with a default. Anything else needs a new FORMAT, and a way to read this one.
"""

import json
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, AwareDatetime, BaseModel, ConfigDict, Field, ValidationError

from keepwell.domain import (
    MAX_CONTENT,
    MAX_DATES,
    MAX_TAGS,
    EntityType,
    InvalidInput,
    Kind,
    LinkKind,
    Role,
    ScopeKind,
    Source,
)
from keepwell.policies.blocks import MAX_LIMIT
from keepwell.service.arguments import Importance, text

FORMAT = 1

# Valid in JSON, but many programs end a line at them or drop them.
_FRAGILE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff]")


def _as_stored(moment: datetime) -> datetime:
    # A caller's years run from 1000 to 9000 in their own time zone, and so a little past in UTC.
    if not 999 <= moment.year <= 9001:
        raise ValueError("is not between the years 1000 and 9000")
    return moment.replace(microsecond=moment.microsecond // 1000 * 1000).astimezone(UTC)


def _id(prefixes: str) -> Any:
    return Field(pattern=f"^[{prefixes}]_[0-9a-z]{{12}}$")


Time = Annotated[AwareDatetime, AfterValidator(_as_stored)]
# Stored text can be longer than what a caller may send, as after redaction.
Content = Annotated[str, text(2 * MAX_CONTENT)]
Name = Annotated[str, text(1_000)]
Agent = Annotated[str, text(1_000, blank=True)]
BlockText = Annotated[str, text(2 * MAX_LIMIT, blank=True)]
Number = Annotated[int, Field(ge=0, le=10**9)]
_FILE_MARK = "^[0-9a-f]{32}(:[0-9]{1,10}(:[0-9a-f]{16}){4})?$"
Hash = Annotated[str, Field(pattern="^[0-9a-f]{32}$")]


class Line(BaseModel):
    """Unknown fields are ignored: a later version of this format may have added them."""

    model_config = ConfigDict(frozen=True)

    def written(self) -> str:
        data = json.dumps(self.model_dump(mode="json", exclude_none=True), ensure_ascii=False)
        return _FRAGILE.sub(lambda found: f"\\u{ord(found[0]):04x}", data) + "\n"


class Header(Line):
    keepwell_export: int = FORMAT
    keepwell: Name | None = None
    user: Name | None = None
    exported_at: Time | None = None


class ProjectLine(Line):
    type: Literal["project"] = "project"
    id: Name
    name: Name
    locations: list[Annotated[str, text(5_000), Field(pattern="^(remote|path):.")]] = []
    isolated: bool = False


class Place(Line):
    kind: ScopeKind
    project: Name | None = None
    agent: Name | None = None


class Date(Line):
    words: Name
    means: Annotated[str, Field(pattern=r"^[0-9]{4}(-[0-9]{2}){0,2}( to [0-9]{4}(-[0-9]{2}){2})?$")]


Dates = Annotated[list[Date], Field(max_length=MAX_DATES)]


class Wording(Line):
    content: Content
    dates: Dates | None = None
    replaced_at: Time
    agent: Agent = ""


class End(Line):
    key: Name
    name: Name
    type: EntityType = "thing"


class GivenRelation(Line):
    subject: End
    predicate: Name
    object: End


class ItemLine(Line):
    type: str
    id: str
    content: Content
    source: Source = "user"
    agent: Agent = ""
    valid_from: Time
    recorded_at: Time
    sensitive: list[Annotated[str, Field(pattern=r"^[\w -]{1,64}$")]] = Field([], max_length=64)
    held: Name | None = None


class MemoryLine(ItemLine):
    type: Literal["memory"] = "memory"
    id: Annotated[str, _id("m")]
    scope: Place
    dates: Dates | None = None
    kind: Kind
    key: Name | None = None
    tags: list[Name] = Field([], max_length=MAX_TAGS)
    paths: Annotated[list[Name], Field(max_length=MAX_TAGS)] | None = None
    importance: Importance = 0.5
    pinned: bool = False
    constraint: bool | None = None
    confidence: Importance | None = None
    stated_at: Time
    updated_at: Time
    confirmed_at: Time
    confirmations: Number = 0
    valid_to: Time | None = None
    superseded_by: Annotated[str, _id("m")] | None = None
    replaces: Annotated[list[Annotated[str, _id("m")]], Field(max_length=1_000)] | None = None
    """What a held memory is to supersede once it is released."""
    expires_at: Time | None = None
    happens_at: Time | None = None
    happens_until: Time | None = None
    history: list[Wording] = []
    relations: list[GivenRelation] = []
    records: list[Hash] = []
    documents: list[Hash] = []
    files: list[Annotated[str, Field(pattern=_FILE_MARK)]] | None = None


class ThreadLine(Line):
    type: Literal["thread"] = "thread"
    id: Annotated[str, _id("h")]
    scope: Place
    name: Name
    updated_at: Time
    last_position: Number = 0
    summary: Content | None = None
    summarised: Number = 0


class TurnLine(ItemLine):
    type: Literal["turn"] = "turn"
    id: Annotated[str, _id("t")]
    thread: Annotated[str, _id("h")]
    position: Number
    role: Role
    speaker: Name | None = None
    ref: Name | None = None
    extracted: bool = True


class BlockVersion(Line):
    version: Number
    text: BlockText
    replaced_at: Time
    agent: Agent = ""


class BlockLine(Line):
    type: Literal["block"] = "block"
    id: Annotated[str, _id("b")]
    scope: Place
    label: Name
    text: BlockText
    version: Annotated[Number, Field(ge=1)] = 1
    updated_at: Time
    agent: Agent = ""
    limit: Annotated[int, Field(ge=1, le=MAX_LIMIT)] | None = None
    history: list[BlockVersion] = Field([], max_length=1_000)


class LinkLine(Line):
    type: Literal["link"] = "link"
    memory: Annotated[str, _id("m")]
    kind: LinkKind
    other: Annotated[str, _id("mt")]


class Closing(Line):
    type: Literal["end"] = "end"
    lines: Number
    """Between the header and this line."""


L = TypeVar("L", bound=Line)
_TYPES: dict[str, type[Line]] = {
    model.model_fields["type"].default: model
    for model in (ProjectLine, MemoryLine, ThreadLine, TurnLine, BlockLine, LinkLine, Closing)
}


def parse_header(data: Mapping[str, Any]) -> Header:
    version = data["keepwell_export"]
    if type(version) is not int or version < 1:
        raise InvalidInput("the export's first line names no format; export it again")
    if version > FORMAT:
        raise InvalidInput(
            f"the export has format {min(version, 10**6)}, from a newer version of Keepwell; "
            "upgrade Keepwell and import it again"
        )
    return _validated(Header, data)


def parse_line(data: Mapping[str, Any]) -> Line:
    """The error names fields, and quotes none of their values."""
    if model := _TYPES.get(str(data.get("type"))):
        return _validated(model, data)
    raise InvalidInput(f"its type is none of {', '.join(_TYPES)}")


def _validated(model: type[L], data: Mapping[str, Any]) -> L:
    try:
        return model.model_validate(data)
    except ValidationError as error:
        problems = (
            f"{'.'.join(map(str, one['loc']))}: {one['msg'].removeprefix('Value error, ')}"
            for one in error.errors()[:3]
        )
        raise InvalidInput("; ".join(problems)) from None
