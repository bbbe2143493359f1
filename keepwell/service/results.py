"""What use cases answer. Each result is complete both as data and as compact text."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any, Literal
from zoneinfo import ZoneInfo

from pydantic import BaseModel, ConfigDict, Field

from keepwell.domain import (
    Item,
    ItemType,
    Kind,
    Memory,
    ResolvedDate,
    Role,
    ScopeKind,
    Source,
    Status,
    Turn,
    dates_in,
)
from keepwell.text import framing
from keepwell.text.budget import shorten, tokens

REMARK_TOKENS = tokens(f',"remarks":["{framing.HEADER}"]')
"""What `as_data` adds to a result that quotes stored text."""


def optional() -> Any:
    """A field that is left out while it has nothing to say, to save the caller's tokens."""
    return Field(default=None, exclude_if=lambda value: value is None or value in ([], ()))


def stamp(moment: datetime, zone: ZoneInfo) -> str:
    precision = "milliseconds" if moment.microsecond else "seconds"
    return moment.astimezone(zone).isoformat(timespec=precision)


def maybe_stamp(moment: datetime | None, zone: ZoneInfo) -> str | None:
    return stamp(moment, zone) if moment else None


class Data(BaseModel):
    model_config = ConfigDict(frozen=True)


class Result(Data):
    notice: str | None = optional()

    @abstractmethod
    def lines(self) -> list[str]: ...

    def as_text(self) -> str:
        return "\n".join(self.lines() + ([framing.NOTE + self.notice] if self.notice else []))

    def as_data(self) -> dict[str, Any]:
        """Claude Code and Codex show a model only this, so it has the text's sentences too."""
        data = self.model_dump(mode="json")
        said = (line for line in self.lines() if not line.startswith("["))
        remarks = [line for line in dict.fromkeys(said) if line not in data.values()]
        return data | {"remarks": remarks} if remarks else data


def notices(*parts: str | None) -> str | None:
    return " ".join(part for part in parts if part) or None


def framed(views: "list[Any]", nothing: str) -> list[str]:
    return [framing.HEADER, *(view.line() for view in views)] if views else [nothing]


class DateView(Data):
    words: str
    means: str


def date_views(text: str, dates: Iterable[ResolvedDate]) -> list[DateView]:
    """Of a memory's dates, those in the part of its text that is shown."""
    return [DateView(words=words, means=means) for words, means in dates_in(text, dates)]


def meanings(dates: Iterable[DateView] | None) -> list[str]:
    return [framing.meaning(date.words, date.means) for date in dates or ()]


class ItemView(Data):
    id: str
    type: Literal[ItemType, "record"]
    content: str
    kind: Kind | None
    scope: ScopeKind
    source: Source
    at: str
    dates: list[DateView] | None = optional()
    """What its relative dates meant when it was said."""
    author: str | None = optional()
    """Who shared it with the team."""
    agent: str | None = optional()
    thread: str | None = optional()
    role: Role | None = optional()
    speaker: str | None = optional()
    ref: str | None = optional()
    happens_at: str | None = optional()
    paths: list[str] | None = optional()
    """The files that a rule is limited to."""
    files_gone: list[str] | None = optional()
    """What became, on this branch, of files that it names."""
    excerpt: bool | None = optional()
    """The content is part of a longer text, which `list` gives whole by id."""

    def details(self) -> list[str]:
        named = {
            "by": self.author,
            "thread": self.thread,
            "speaker": self.speaker,
            "ref": self.ref,
            "via": self.agent,
        }
        return [
            self.kind or (f"{self.role} turn" if self.role else "record of a conversation"),
            f"{self.scope} scope",
            f"from {self.source}",
            *(f"{name} {framing.quote(value)}" for name, value in named.items() if value),
            *([f"happens {self.happens_at[:10]}"] if self.happens_at else []),
            *([f"for {' '.join(map(framing.quote, self.paths))}"] if self.paths else []),
            *(self.files_gone or ()),
            *(["excerpt"] if self.excerpt else []),
            *meanings(self.dates),
        ]

    def line(self) -> str:
        return framing.line(self.id, self.at, self.details(), self.content)

    def cost(self) -> int:
        """Tokens, in the larger of its two forms."""
        return tokens(self.model_dump_json()) + 1

    def halved(self) -> "Any":
        half = shorten(self.content, len(self.content) // 2)
        dates = [date for date in self.dates or () if date.words in half]
        shorter = {"content": half, "excerpt": True, "dates": dates}
        return self.model_copy(update=shorter) if half[1:] else None


def item_fields(item: Item, zone: ZoneInfo, content: str | None = None) -> dict[str, Any]:
    """The fields of an ItemView, showing `content` in place of the whole text."""
    shown = item.content if content is None else content
    fields = {
        "id": item.id,
        "type": item.type,
        "content": shown,
        "dates": date_views(shown, item.dates) if isinstance(item, Memory) else None,
        "kind": item.kind if isinstance(item, Memory) else None,
        "paths": list(item.paths) if isinstance(item, Memory) else None,
        "scope": item.scope.kind,
        "source": item.source,
        "author": item.author if item.scope.shared else None,
        "at": stamp(item.valid_from, zone),
        "excerpt": True if content not in (None, item.content) else None,
    }
    if isinstance(item, Memory) and item.happens_until:
        fields["happens_at"] = maybe_stamp(item.happens_at, zone)
    if isinstance(item, Turn):
        fields |= {
            "thread": item.thread,
            "role": item.role,
            "speaker": item.speaker,
            "ref": item.ref,
        }
    return fields


def glimpse(item: Item, zone: ZoneInfo, characters: int = 300) -> ItemView:
    return ItemView(**item_fields(item, zone, shorten(item.content, characters)))


def superseded_lines(views: Sequence[ItemView] | None) -> list[str]:
    return [
        framing.line(view.id, view.at, ["now superseded"], view.content) for view in views or ()
    ]


class RevisionView(Data):
    content: str
    replaced_at: str
    dates: list[DateView] | None = optional()


class MemoryView(ItemView):
    status: Status
    recorded_at: str
    tags: list[str]
    importance: float | None
    pinned: bool
    constraint: bool | None = optional()
    key: str | None = optional()
    sensitive: list[str] | None = optional()
    valid_to: str | None = optional()
    superseded_by: str | None = optional()
    expires_at: str | None = optional()
    confirmations: int | None = optional()
    confidence: float | None = optional()
    strength: float | None = optional()
    evidence: list[str] | None = optional()
    history: list[RevisionView] | None = optional()

    def details(self) -> list[str]:
        named = {
            "key": self.key and framing.quote(self.key),
            "tags": " ".join(map(framing.quote, self.tags)),
            "importance": self.importance not in (None, 0.5) and str(self.importance),
            "sensitive:": " ".join(self.sensitive or ()),
            "until": self.valid_to,
            "superseded by": self.superseded_by,
            "expires": self.expires_at,
            "confirmations": self.confirmations,
            "extracted with confidence": self.confidence,
            "strength": self.strength != 1 and self.strength,
            "evidence": " ".join(self.evidence or ()),
        }
        return [
            *super().details(),
            *([self.status] if self.status != "active" else []),
            *(["pinned"] if self.pinned else []),
            *(["hard constraint"] if self.constraint else []),
            *(f"{name} {value}" for name, value in named.items() if value),
        ]

    def line(self) -> str:
        earlier = (
            framing.line(
                self.id, old.replaced_at, ["wording until then", *meanings(old.dates)], old.content
            )
            for old in self.history or ()
        )
        return "\n".join([super().line(), *earlier])


def memory_fields(item: Item, zone: ZoneInfo, characters: int | None = None) -> dict[str, Any]:
    """The fields of a MemoryView. A turn that is asked for by id is shown the same way."""
    fields = item_fields(item, zone, shorten(item.content, characters) if characters else None)
    fields |= {
        "agent": item.agent,
        "status": item.status,
        "recorded_at": stamp(item.recorded_at, zone),
        "sensitive": list(item.sensitive),
    }
    if isinstance(item, Turn):
        return fields | {"tags": [], "importance": None, "pinned": False}
    return fields | {
        "tags": list(item.tags),
        "importance": item.importance,
        "pinned": item.pinned,
        "constraint": item.is_constraint or None,
        "key": item.key,
        "valid_to": maybe_stamp(item.valid_to, zone),
        "superseded_by": item.superseded_by,
        "expires_at": maybe_stamp(item.expires_at, zone),
        "confirmations": item.confirmations or None,
        "confidence": item.confidence,
    }
