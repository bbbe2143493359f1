"""Answering a query with the memories and turns that bear on it."""

from collections import Counter
from dataclasses import replace
from datetime import timedelta
from typing import Annotated, Literal

from pydantic import Field

from keepwell.domain import Access, Filter, Item, ItemType, Memory, Status
from keepwell.language import dates
from keepwell.language.classifier import topic_of
from keepwell.language.questions import Intent
from keepwell.retrieval.query import asks_when
from keepwell.retrieval.selection import WHOLE_UP_TO, Hit, shown_part, with_other_sides
from keepwell.service import assisted
from keepwell.service.arguments import (
    Kinds,
    Limit,
    MaxTokens,
    Query,
    Request,
    Tags,
    When,
    instant,
    listed,
    span,
)
from keepwell.service.coding.answers import answer_fields, answers
from keepwell.service.coding.files import departures, named_paths, told
from keepwell.service.coding.questions import Asked, asked_in
from keepwell.service.projects.listing import elsewhere
from keepwell.service.results import (
    REMARK_TOKENS,
    ItemView,
    Result,
    framed,
    item_fields,
    maybe_stamp,
    notices,
    optional,
)
from keepwell.service.runtime import Service
from keepwell.service.search.browsing import browse
from keepwell.service.search.preparation import Question, prepare
from keepwell.service.search.stages import search
from keepwell.service.search.trail import Trail
from keepwell.service.write.indexing import model_notice
from keepwell.service.write.judging import outranked
from keepwell.settings import Settings
from keepwell.storage.database import Store
from keepwell.text.budget import pack, shorten, tokens

LISTED = 40
MORE = "More was found; raise max_tokens to see it."
TYPES: dict[str, tuple[ItemType, ...]] = {
    "all": ("memory", "turn"),
    "memories": ("memory",),
    "turns": ("turn",),
}


class Recall(Request):
    query: Query
    also: Annotated[list[Query], listed(8, commas=False)] = Field(default=[])
    """Rewrites of the query, or a guess at the answer."""
    limit: Limit = 10
    max_tokens: MaxTokens = 1500
    search: Literal["all", "memories", "turns"] = "all"
    kinds: Kinds = Field(default=[])
    tags: Tags = Field(default=[])
    """Any of these."""
    since: When | None = None
    """ISO date or time."""
    until: When | None = None
    as_of: When | None = None
    """What was, or will be, true then."""
    deep: bool = False
    """Slower, and a little better."""
    explain: bool = False


class ResultView(ItemView):
    score: float
    status: Status | None = optional()
    valid_to: str | None = optional()
    topic: str | None = optional()
    conflicts_with: list[str] | None = optional()
    overridden_by: str | None = optional()
    """A project memory that outranks this one here."""
    explain: dict[str, float] | None = optional()

    def details(self) -> list[str]:
        named = {
            "now": self.status,
            "topic": self.topic,
            "until": self.valid_to and self.valid_to[:10],
            "may conflict with": " ".join(self.conflicts_with or ()),
            "overridden in this project by": self.overridden_by,
            "score": self.score,
            "=": " ".join(f"{name} {part:+}" for name, part in (self.explain or {}).items()),
        }
        return super().details() + [f"{name} {value}" for name, value in named.items() if value]


class Recalled(Result):
    results: list[ResultView]
    semantic: bool
    truncated: bool

    def lines(self) -> list[str]:
        return framed(
            self.results, "Nothing fits." if self.truncated else "Nothing relevant is stored."
        )


def recall(
    service: Service, access: Access, request: Recall, trail: Trail | None = None
) -> Recalled:
    trail = trail or Trail()
    filter = _filter(service, request)
    rewrites = assisted.rewrites(service, access, request.query) if request.deep else []
    question = prepare(service, access, [request.query, *request.also, *rewrites], filter)
    trail.filter = question.filter
    shallow = request.deep and service.reranker and not service.reranker.get()
    with service.read(access) as store:
        listed = browse(store, question.intent, question.reading.periods, filter)
        hits: list[Hit] = []
        if listed is None:
            hits = search(service, store, question, request.limit, deep=request.deep, trail=trail)
            matches = _matches(service, store, hits, request)
        else:
            matches = _listed(service.settings, listed, request, question.intent)
            trail.kept["listed"] = [item.id for item in listed]
        matches = _with_answers(service, store, question, hits, matches, request)
        trail.kept["limited"] = [match.id for match in matches]
        more = (
            f"{len(matches)} of {len(listed)}; raise limit, or use list."
            if listed and len(listed) > len(matches)
            else None
        )
        besides = None if matches else _besides(service, store, question)
        unranked = model_notice(service, service.reranker) if shallow and service.reranker else None
        notice = notices(
            question.shortfall or unranked,
            more,
            besides,
            elsewhere(service.settings, store, request.query),
        )
    if notice and tokens(notice) > request.max_tokens // 3:
        notice = "Keywords only." if question.shortfall else None
    empty = Recalled(results=[], semantic=False, truncated=False, notice=notices(notice, MORE))
    budget = request.max_tokens - tokens(empty.model_dump_json()) - REMARK_TOKENS
    results, truncated = pack(matches, budget, ResultView.cost, ResultView.halved)
    service.audit_read(access, [match.id for match in results])
    return Recalled(
        results=sorted(results, key=lambda view: view.topic or ""),
        semantic=question.shortfall is None,
        truncated=truncated,
        notice=notices(notice, MORE if truncated else None),
    )


def _filter(service: Service, request: Recall) -> Filter:
    zone, now = service.settings.zone, service.local_now()
    since, until = span(request.since, request.until, zone)
    # A query about a later time reaches what is scheduled by then.
    ends = [found.period.end for found in dates.find_dates(request.query, now)]
    ends += [now + timedelta(days=3650)] if asks_when(request.query) else []
    later = max([*ends, *([until + timedelta(milliseconds=1)] if until else [])], default=now)
    return Filter(
        types=TYPES[request.search],
        kinds=tuple(request.kinds),
        tags=tuple(request.tags),
        since=since,
        until=until,
        as_of=instant("as_of", request.as_of, zone, end=True),
        upcoming=later - timedelta(milliseconds=1) if later > now and not request.as_of else None,
        planned=not request.as_of,
    )


def _listed(
    settings: Settings, items: list[Item], request: Recall, intent: Intent
) -> list[ResultView]:
    """As many as the budget allows, unless a limit is given."""
    overview = intent not in ("time", "upcoming")
    shown = items[: request.limit if "limit" in request.model_fields_set else LISTED]
    return [
        ResultView(
            **item_fields(item, settings.zone, shorten(item.content, WHOLE_UP_TO)),
            score=1,
            status=None if item.status == "active" else item.status,
            topic=topic_of(item.labels) if overview and isinstance(item, Memory) else None,
        )
        for item in shown
    ]


def _with_answers(
    service: Service,
    store: Store,
    question: Question,
    hits: list[Hit],
    matches: list[ResultView],
    request: Recall,
) -> list[ResultView]:
    """What the project's records answer comes first. Each memory says if its files are gone."""
    zone, score = service.settings.zone, max((match.score for match in matches), default=1)
    asked = asked_in(service, question) if store.access.project else Asked("other")
    leading = [
        ResultView(**answer_fields(one, zone), score=score)
        for one in answers(service, store, question, asked, hits)
    ]
    ids = {view.id for view in leading}
    most = (
        request.limit if "limit" in request.model_fields_set else max(request.limit, len(leading))
    )
    views = [*leading, *(one for one in matches if one.id not in ids)][: max(most, len(matches))]
    named = [view.id for view in views if view.type == "memory" and named_paths(view.content)]
    gone = departures(store.access, store.items.get(named).values())
    return [
        view.model_copy(update={"files_gone": told(gone[view.id])}) if view.id in gone else view
        for view in views
    ]


def _besides(service: Service, store: Store, question: Question) -> str | None:
    """What matches but doesn't hold now, for a search that found nothing."""
    if "memory" not in question.texts or question.filter.as_of:
        return None
    statuses: tuple[Status, ...] = ("scheduled", "superseded", "expired", "archived")
    wider = replace(
        question,
        texts={"memory": question.texts["memory"]},
        filter=replace(question.filter, statuses=statuses),
    )
    found = Counter(hit.item.status for hit in search(service, store, wider, 5, strict=True))
    counts = " and ".join(f"{count} {status}" for status, count in found.items())
    return (
        f"There are matches that don't hold now: {counts}. Use list with that status."
        if found
        else None
    )


def _matches(service: Service, store: Store, hits: list[Hit], request: Recall) -> list[ResultView]:
    """The best hits. One that is outranked, or in doubt, is shown beside the other side."""
    by_id = {hit.item.id: hit for hit in hits}
    leading = hits[: request.limit]
    conflicts = store.links.partners([hit.item.id for hit in leading], "conflict")
    if not request.as_of:  # the other side may be worded too differently to have been found
        for id, others in conflicts.items():
            for other in store.items.get(o for o in others if o not in by_id).values():
                if other.status == "active" and not (
                    request.kinds or request.tags or request.since or request.until
                ):
                    opening = by_id[id].passage._replace(start=0, end=WHOLE_UP_TO)
                    by_id[other.id] = Hit(other, opening, 0.0, {})
    rivals = {id: [by_id[o] for o in others if o in by_id] for id, others in conflicts.items()}
    beaten = outranked(service, (hit.item for hit in leading), (hit.item for hit in by_id.values()))
    overriders = {id: by_id[local.id] for id, local in beaten.items()}
    views = []
    for hit in with_other_sides(leading, rivals, overriders)[: request.limit]:
        id, overrider = hit.item.id, overriders.get(hit.item.id)
        doubts = [one.item.id for one in rivals.get(id, ())] or [
            o for o in rivals if id in conflicts[o]
        ]
        relations = {"overridden_by": overrider and overrider.item.id, "conflicts_with": doubts}
        views.append(_match(service.settings, hit, request).model_copy(update=relations))
    return views


def _match(settings: Settings, hit: Hit, request: Recall) -> ResultView:
    item, zone = hit.item, settings.zone
    parts = {name: round(part, 3) for name, part in hit.parts.items() if round(part, 3)}
    return ResultView(
        **item_fields(item, zone, shown_part(hit)),
        score=round(hit.score, 3),
        status=None if item.status == "active" else item.status,
        valid_to=maybe_stamp(item.valid_to, zone) if isinstance(item, Memory) else None,
        explain=parts if request.explain else None,
    )
