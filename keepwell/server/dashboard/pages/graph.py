"""The entity graph. The page is a table of relations, which a script then draws."""

from collections.abc import Iterable
from typing import cast, get_args

from starlette.responses import Response

from keepwell.domain import Access, EntityType
from keepwell.server.dashboard.visit import Visit, address
from keepwell.service.tools.graph import Graph, graph
from keepwell.service.views.graph import latest_relations, names

TYPES = get_args(EntityType)


def show(visit: Visit) -> Response:
    service, access, cursor, alike = visit.service, _access(visit), None, []
    if visit.question:
        given = {name: visit.given(name) for name in ("depth", "as_of")}
        found = graph(service, access, Graph.parse({**given, "entity": visit.question}))
        named = (one.name for one in names(service, access, visit.question).entries)
        alike = [name for name in named if name != visit.question]
    else:
        found, cursor = latest_relations(service, access, visit.given("cursor"))
    links = _links(visit, [*alike, *(entity.name for entity in found.entities)])
    return visit.render("graph.html", graph=found, cursor=cursor, alike=alike, links=links)


def index(visit: Visit) -> Response:
    """Every name, in order. A page ends on one of them, so its cursor is sealed."""
    session, type = visit.session, visit.given("type")
    after = session.unseal(visit.given("cursor")) or ""
    wanted = cast(EntityType, type) if type in TYPES else None
    page = names(visit.service, _access(visit), "", after, wanted)
    return visit.render(
        "names.html",
        names=page.entries,
        cursor=page.cursor and session.seal(page.cursor),
        links=_links(visit, (entity.name for entity in page.entries)),
        types=TYPES,
    )


def _access(visit: Visit) -> Access:
    return visit.assistant if visit.project else visit.viewer.everything


def _links(visit: Visit, names: Iterable[str]) -> dict[str, str]:
    kept = {name: visit.given(name) for name in ("project", "depth", "as_of")}
    return {name: address("/graph", {**kept, "q": visit.session.seal(name)}) for name in names}
