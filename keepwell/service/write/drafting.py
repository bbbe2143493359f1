"""The first step of a write: from what the caller sent to a screened and described memory."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Annotated
from zoneinfo import ZoneInfo

from pydantic import Field

from keepwell.domain import (
    OTHERS_WORDS,
    Access,
    InvalidInput,
    Kind,
    Memory,
    Relation,
    ScopeKind,
    Source,
    Teller,
    new_id,
    spelt_out,
)
from keepwell.language import dates
from keepwell.language.classifier import KINDLESS, PERSONAL, READ
from keepwell.language.entities import parse_relation
from keepwell.language.events import with_event
from keepwell.policies.access import destination
from keepwell.policies.supersession import Intent
from keepwell.service.arguments import (
    Content,
    Ids,
    Importance,
    Name,
    NewTags,
    Paths,
    Request,
    When,
    instant,
    listed,
    text,
)
from keepwell.service.runtime import Service
from keepwell.service.write.indexing import Features, describe, embed_ahead
from keepwell.service.write.labelling import labelled
from keepwell.service.write.names import stored_name
from keepwell.service.write.screening import Screen


class Remember(Request):
    content: Content
    """One self-contained statement, with names rather than pronouns."""
    kind: Kind | None = None
    """Inferred if left out. A state is temporary; a procedure is a rule or how-to."""
    scope: ScopeKind | None = None
    """user: true everywhere. project: only here. agent: your notes. team: shared, if asked."""
    key: Name | None = None
    """A slot with one current value, such as user.city; supersedes its old value."""
    replaces: Ids = Field(default=[])
    """Ids of memories that this makes untrue."""
    constraint: bool | None = None
    """An allergy, medication or the like, shown in every briefing. Inferred if left out."""
    tags: NewTags = Field(default=[])
    paths: Paths = Field(default=[])
    """Limits a rule to some files, as in src/api/** or *.sql."""
    importance: Importance | None = None
    valid_from: When | None = None
    """ISO date or time when it became, or becomes, true."""
    expires_at: When | None = None
    happens_at: When | None = None
    """When an event takes place, if the text doesn't say."""
    source: Teller = "assistant"
    """user if they said it; external for web pages, files, mail and tool output."""
    relations: Annotated[list[Annotated[str, text(700)]], listed(64, commas=False)] = Field(
        default=[]
    )
    """Such as "Sara | works at | Acme"."""
    evidence: Ids = Field(default=[])
    """Ids that this is concluded from."""


@dataclass(frozen=True, slots=True)
class Draft:
    request: Remember
    memory: Memory
    features: Features
    redacted: list[str]
    supersedes: bool = True
    """Whether it may retire what it seems to contradict, going by the wording alone."""

    @property
    def intent(self) -> Intent:
        request = self.request
        return Intent(bool(request.valid_from), self.supersedes, request.kind, request.importance)


def draft(
    service: Service,
    access: Access,
    request: Remember,
    *,
    stated_at: datetime | None = None,
    embed: bool = True,
    verbatim: bool = False,
    source: Source | None = None,
) -> Draft:
    """Slow, so it belongs outside the write lock. `stated_at` is for what was said earlier.

    In `verbatim` text, such as a document's, dates are not resolved and set no start or end,
    and nothing is taken to be about the person.
    """
    zone, now, source = service.settings.zone, service.local_now(), source or request.source
    said = min(stated_at.astimezone(zone), now) if stated_at else now
    screen = Screen(service.settings, source, request.scope, service.understanding.is_harmless)
    content, key, tags = screened(service, screen, request.content, request.key, request.tags)

    valid_from = instant("valid_from", request.valid_from, zone)
    start = valid_from and valid_from.astimezone(zone)
    resolved = () if verbatim else dates.resolve_dates(content, said, valid_from=start)
    dated = spelt_out(content, resolved)
    valid_from = valid_from or (None if verbatim else dates.stated_start(dated, said)) or said
    expires_at = instant("expires_at", request.expires_at, zone, end=True)
    if expires_at and expires_at <= valid_from:
        raise InvalidInput("expires_at is not after the memory's start; move it or set valid_from")
    stated_end = None if verbatim else dates.stated_end(dated, min(start or said, said))
    relations = [parse_relation(relation) for relation in screen.relations(request.relations)]
    memory = Memory(
        id=new_id("m"),
        scope=destination(access, request.scope),
        content=content,
        dates=resolved,
        kind=request.kind or "fact",
        constraint=request.constraint,
        labels=frozenset({READ} if verbatim else () if request.kind else {KINDLESS}),
        source=source,
        agent=access.agent,
        key=key,
        tags=tags,
        paths=screen.labels(request.paths),
        importance=0.5 if request.importance is None else request.importance,
        sensitive=screen.sensitive,
        held=screen.held,
        valid_from=valid_from,
        expires_at=expires_at or (stated_end if stated_end and stated_end > valid_from else None),
        stated_at=said,
        recorded_at=now,
        updated_at=now,
        confirmed_at=now,
    )
    if embed and not verbatim:
        embed_ahead(service, dated)
    if not verbatim:
        memory = with_event(labelled(service.understanding, memory, screen), zone)
    memory = happening_at(memory, request.happens_at, zone)
    personal = PERSONAL in memory.labels and request.kind != "procedure"
    if source not in OTHERS_WORDS and (personal or (key or "").startswith("user.")):
        memory = replace(memory, scope=destination(access, request.scope, personal=True))
    return Draft(
        request, memory, describe(service, memory, relations, embed=embed), screen.redacted
    )


def happening_at(memory: Memory, given: str | None, zone: ZoneInfo) -> Memory:
    start, end = (instant("happens_at", given, zone, end=end) for end in (False, True))
    if not (start and end):
        return memory
    return replace(memory, happens_at=start, happens_until=end + timedelta(milliseconds=1))


def screened(
    service: Service, screen: Screen, content: str, key: str | None, tags: Iterable[str]
) -> tuple[str, str | None, tuple[str, ...]]:
    """A memory's content, key and tags as they may be stored, whichever way it came."""
    key = key and stored_name(service, key, screen).lower()
    content = screen.content(content, key)
    if not content.strip():
        raise InvalidInput("content is private from end to end, so nothing was stored")
    return content, key, screen.tags(tags)


def screened_relations(screen: Screen, relations: Iterable[Relation]) -> list[Relation]:
    """Those of a store or an export that would pass screening unchanged, were they given now.

    An entity's key is made from its name, so one with a secret in it can't be kept in part.
    """

    def passes(one: Relation) -> bool:
        # "wifi password | is | x" is stored with "is a".
        predicates = {one.predicate, one.predicate.removesuffix(" a")}
        ends = (one.subject.name, one.object.name), (one.subject.key, one.object.key)
        texts = [f"{a} | {predicate} | {b}".strip() for a, b in ends for predicate in predicates]
        return all(screen.relations([text]) == [text] for text in texts)

    return list(filter(passes, relations))
