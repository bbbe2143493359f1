"""The list of memories, and every page's search box."""

from typing import get_args

from starlette.responses import Response

from keepwell.domain import InvalidInput, Kind
from keepwell.server.dashboard.visit import Visit, address
from keepwell.service.views.browsing import Browse, Browsed, browse

FILTERS = ("project", "scope", "kind", "status", "since", "until")
RECALLED = ("search", "as_of", "deep", "limit", "max_tokens")
SEARCHED = {
    "/": FILTERS,
    "/inspector": ("project", "agent", "about", *RECALLED),
    "/graph": ("project", "depth", "as_of"),
}
MAX_QUESTION = 1_000
"""Sealed, it must fit in an address."""


def show(visit: Visit) -> Response:
    filters = {name: visit.given(name) for name in FILTERS}
    given = {**filters, "query": visit.question, "cursor": visit.given("cursor")}
    found, error = Browsed([]), None
    try:
        found = browse(visit.viewer, Browse.parse(given))
    except InvalidInput as problem:
        error = problem
    narrowed = any(
        value for name, value in filters.items() if (name, value) != ("status", "active")
    )
    return visit.render(
        "memories.html", error, found=found, narrowed=narrowed, kinds=get_args(Kind)
    )


def ask(visit: Visit) -> Response:
    """A search box posts here, so that its words reach an address only sealed."""
    path = visit.form["page"] if visit.form["page"] in SEARCHED else "/"
    question = visit.form["question"].strip()
    if len(question) > MAX_QUESTION:
        raise InvalidInput(f"a search takes at most {MAX_QUESTION:,} characters; shorten it")
    kept = {name: visit.form[name] for name in SEARCHED[path]}
    return visit.redirect(address(path, {**kept, "q": question and visit.session.seal(question)}))
