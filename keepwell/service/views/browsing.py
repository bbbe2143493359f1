"""Looking through memories: newest first, or by a search."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from keepwell.domain import Filter, Kind, Memory, ScopeKind
from keepwell.service.arguments import Name, Query, Request, When, span
from keepwell.service.paging import SIZE, number, paged, position
from keepwell.service.runtime import Service
from keepwell.service.search.preparation import Question, prepare
from keepwell.service.search.stages import search
from keepwell.service.views.memories import SHOWN, memories_among
from keepwell.service.views.viewer import Viewer
from keepwell.storage.database import Store
from keepwell.text.terms import query_terms

MOST_RANKED = 100
MOST_COUNTED = 1_000
MOST_WORDS = 8
"""A longer query is searched only as an assistant's is."""
SHORTEST_STEM = 3


class Browse(Request):
    query: Query | None = None
    scope: ScopeKind | None = None
    kind: Kind | None = None
    status: Literal[
        "active", "pinned", "constraint", "scheduled", "superseded", "expired", "archived", "any"
    ] = "active"
    since: When | None = None
    until: When | None = None
    cursor: Name | None = None


@dataclass(frozen=True, slots=True)
class Browsed:
    memories: Sequence[Memory]
    cursor: str | None = None
    total: int | None = None
    """A listing is counted for its first page only."""
    at_least: bool = False
    """Whether counting stopped at `total`."""
    notice: str | None = None


def browse(viewer: Viewer, request: Browse) -> Browsed:
    """Newest first, or with a query the closest first."""
    service, access = viewer.service, viewer.within(viewer.project(request.project))
    since, until = span(request.since, request.until, service.settings.zone)
    status = request.status
    if status == "pinned" or status == "constraint":
        status = "active"
    filter = Filter(
        statuses=SHOWN if status == "any" else (status,),
        scopes=(request.scope,) if request.scope else (),
        kinds=(request.kind,) if request.kind else (),
        pinned=request.status == "pinned",
        constraint=request.status == "constraint",
        since=since,
        until=until,
    )
    question = prepare(service, access, [request.query], filter) if request.query else None
    with service.read(access) as store:
        if question:
            found = _searched(service, store, question, filter, number(request.cursor or "0"))
        else:
            found = _listed(store, filter, request.cursor)
    service.audit_read(access, [memory.id for memory in found.memories])
    return found


def _searched(
    service: Service, store: Store, question: Question, filter: Filter, start: int
) -> Browsed:
    """Every memory that has the words, and then the others that an assistant would find."""
    terms = query_terms(question.reading.text)
    worded = dict.fromkeys(_with_words(store, terms, filter))
    hits = [hit.item.id for hit in search(service, store, question, MOST_RANKED)]
    if worded and not all(map(store.search.frequencies(terms).get, terms)):
        hits = [id for id in hits if id in worded]  # half a word has no meaning to be close to
    # Search gives one of several copies, and whoever means to forget needs them all.
    meant = store.overview.with_copies(
        [id for id in hits if id not in worded], filter, MOST_COUNTED
    )
    ids = list(dict.fromkeys([*(id for id in hits if id in worded), *worded, *meant]))
    more = len(ids) > MOST_COUNTED or len(meant) >= MOST_RANKED
    del ids[MOST_COUNTED:]
    memories = memories_among(store.items.get(ids[start : start + SIZE]).values())
    cursor = str(start + SIZE) if start + SIZE < len(ids) else None
    return Browsed(memories, cursor, len(ids), more, question.shortfall)


def _with_words(store: Store, terms: Sequence[str], filter: Filter) -> list[str]:
    """Those that have each word of the query, or a word that starts with it."""
    if len(terms) > MOST_WORDS:
        return []
    if found := store.search.holding([[term] for term in terms], filter, MOST_COUNTED + 1):
        return found
    # The index has stems, and half a word may be longer than its stem: "runni", "universi".
    stems = [[term, *(term[:n] for n in range(SHORTEST_STEM, len(term)))] for term in terms]
    alike = store.items.get(store.search.holding(stems, filter, MOST_COUNTED + 1))
    return [id for id, item in alike.items() if all(t in item.content.casefold() for t in terms)]


def _listed(store: Store, filter: Filter, cursor: str | None) -> Browsed:
    archive = filter.statuses == ("archived",)  # it is in the order in which they faded
    latest = store.overview.faded if archive else store.items.newest
    ids = latest(filter, SIZE + 1, position(cursor))
    page = paged(
        memories_among(store.items.get(ids).values()),
        lambda memory: ((archive and memory.fades_at) or memory.recorded_at, memory.id),
    )
    if cursor:
        return Browsed(page.entries, page.cursor)
    if not page.cursor:
        return Browsed(page.entries, total=len(ids))
    if filter == Filter(scopes=filter.scopes):  # an index has this count
        return Browsed(page.entries, page.cursor, store.items.count(filter))
    total = store.overview.count(filter, MOST_COUNTED + 1)
    return Browsed(page.entries, page.cursor, min(total, MOST_COUNTED), total > MOST_COUNTED)
