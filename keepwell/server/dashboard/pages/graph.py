"""The entity graph. The page is a table of relations, which a script then draws."""

from starlette.responses import Response

from keepwell.server.dashboard.visit import Visit, address
from keepwell.service.tools.graph import Graph, graph
from keepwell.service.views.graph import latest_relations


def show(visit: Visit) -> Response:
    viewer, project = visit.viewer, visit.project
    access = viewer.assistant(project) if project else viewer.everything
    if visit.question:
        given = {name: visit.given(name) for name in ("depth", "as_of")}
        found = graph(visit.service, access, Graph.parse({**given, "entity": visit.question}))
    else:
        found = latest_relations(visit.service, access)
    kept = {name: visit.given(name) for name in ("project", "depth", "as_of")}
    links = {
        entity.name: address("/graph", {**kept, "q": visit.session.seal(entity.name)})
        for entity in found.entities
    }
    return visit.render("graph.html", graph=found, links=links)
