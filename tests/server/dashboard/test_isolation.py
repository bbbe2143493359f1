"""Each route is aimed at one user's things by people who may not reach them, and then by the owner.

The owner's turn shows that the request was a real one, so that a refusal means something.
"""

from types import SimpleNamespace

import pytest

from keepwell.server.dashboard.pages.memories import CHANGES
from keepwell.service.caller import access_for
from tests.server.dashboard.people import PLANTED, Person, field, links

SECRET = "zanzibar"
ALPHA = {"project": "alpha", "scope": "project"}


def searching(page, question):
    return lambda v, it: [
        v.post("/search", page=page, question=question, project=project)
        for project in ("", "alpha", it.project)
    ]


def browsing(path, **query):
    return lambda v, it: [v.get(path, project=one, **query) for one in ("", "alpha", it.project)]


def acting(v, it):
    return [v.post("/memories/act", id=it.thread, action="forget")] + [
        v.post("/memories/act", id=it.memory, action=action, to="user:")
        for action in ("forget", *CHANGES)
    ]


def erasing(v, it):
    """Also with a preview that the owner asked for."""
    confirm = field(it.owner.post("/data/erase", project=it.project), "confirm")
    return [
        v.post("/data/erase", project=project, confirm=confirm, typed=typed)
        for project, typed in ((it.project, "alpha"), ("alpha", "alpha"), ("", "everything"))
    ]


READS = {
    "GET /": browsing("/", status="any"),
    "POST /search": searching("/", "where does Sara work"),
    "GET /memories/new": lambda v, it: [v.get("/memories/new")],
    "GET /memories/{id}": lambda v, it: [v.get(f"/memories/{id}") for id in (it.memory, it.turn)],
    "GET /briefing": browsing("/briefing"),
    "GET /inbox": browsing("/inbox"),
    "GET /inspector": searching("/inspector", "where does Sara work"),
    "GET /inspector/gate": browsing("/inspector/gate"),
    "POST /inspector/gate": lambda v, it: [
        v.post("/inspector/gate", content="Sara works at Acme", source="user", project=project)
        for project in ("", "alpha", it.project)
    ],
    "GET /timeline": browsing("/timeline"),
    "GET /graph": lambda v, it: browsing("/graph")(v, it) + searching("/graph", "Sara")(v, it),
    "GET /threads": browsing("/threads"),
    "GET /threads/{id}": lambda v, it: [v.get(f"/threads/{id}") for id in (it.thread, "chat")],
    "GET /audit": lambda v, it: [v.get("/audit", action="all", id=id) for id in ("", it.memory)],
    "GET /data": browsing("/data"),
    "POST /data/export": lambda v, it: [
        v.post("/data/export", project=project, format=format)
        for project in ("", it.project)
        for format in ("jsonl", "markdown")
    ],
}
WRITES = {
    "POST /memories/act": acting,
    "POST /memories/forget": lambda v, it: [
        v.post("/memories/forget", id=id) for id in (it.memory, it.turn, it.thread, it.held)
    ],
    "POST /memories/new": lambda v, it: [
        v.post("/memories/new", content="Sara works at Acme", to=f"{kind}:{it.project}")
        for kind in ("project", "team")
    ],
    "POST /memories/{id}": lambda v, it: [
        v.post(f"/memories/{it.memory}", content="Changed", revision=1, action=action)
        for action in ("reword", "supersede")
    ],
    "POST /briefing": lambda v, it: [
        v.post("/briefing", project=it.project, label="notes", text="Changed", scope="project")
    ],
    "POST /inbox/held": lambda v, it: [
        v.post("/inbox/held", id=it.held, action=action) for action in ("release", "erase")
    ],
    "POST /inbox/settle": lambda v, it: [
        v.post("/inbox/settle", id=id, other=other, action=action)
        for id, other in ((it.memory, it.rival), (it.other, it.memory))
        for action in ("replace", "both")
    ],
    "POST /data/import": lambda v, it: [
        v.post("/data/import", files={"file": ("a.md", b"- I like tea")}, project=it.project)
    ],
    "POST /data/pause": lambda v, it: [v.post("/data/pause", action="pause")],
    "POST /data/erase": erasing,
}
ELSEWHERE = {
    "/static/{version}/{name:path}": "test_authentication.py",
    "/sign-in": "test_authentication.py",
    "/sign-out": "test_authentication.py",
    **dict.fromkeys(("/mcp", "/healthz", "/readyz", "/metrics"), "../http/test_routes.py"),
}


def plant(site):
    """One of everything, in a project, each holding the secret."""
    ana = Person(site)
    memory = ana.remember(f"Sara is at {SECRET.title()}", **ALPHA)
    ana.update(memory, content=f"Sara works at {SECRET.title()}", project="alpha")
    rival = ana.remember(f"Sara works at {SECRET.title()}soft", source="external", **ALPHA)
    held = ana.remember(f"{PLANTED} {SECRET}", source="external", **ALPHA)
    ana.record("chat", f"We talked of Sara and {SECRET}", summary=f"About {SECRET}", **ALPHA)
    ana.write_block("notes", f"Mind {SECRET}", **ALPHA)
    site.token(ana.user, projects=[SECRET])  # a project's name is private too
    owner = ana.visitor()
    (thread,) = links(owner.get("/threads"), "/threads/")
    (turn,) = links(owner.get(thread), "/memories/")
    return SimpleNamespace(
        ana=ana,
        owner=owner,
        memory=memory,
        rival=rival,
        held=held,
        thread=thread.rpartition("/")[2],
        turn=turn.rpartition("/")[2],
        project=access_for(site.service, ana.caller, "alpha").project.id,
        other=rival,
    )


@pytest.fixture(scope="module")
def things(site):
    return plant(site)


@pytest.fixture(scope="module")
def intruders(site, things):
    ben = Person(site)
    things.other = ben.remember("Sara works at Initech", **ALPHA)
    return {
        "another user": ben.visitor(),
        "another project": things.ana.visitor(projects=["beta"]),
        "other projects": things.ana.visitor(projects=["beta", "gamma"]),
    }


def shown(responses):
    assert all(response.status_code < 500 for response in responses)
    return " ".join(response.text for response in responses).lower()


def test_every_route_is_covered(site):
    routes = {
        f"{method} {route.path}"
        for route in site.routes
        if route.path not in ELSEWHERE
        for method in (route.methods or {"ANY"}) - {"HEAD"}
    }
    assert routes == READS.keys() | WRITES.keys()


@pytest.mark.parametrize("route", READS)
def test_no_page_shows_what_is_anothers(things, intruders, route):
    for who, visitor in intruders.items():
        assert SECRET not in shown(READS[route](visitor, things)), who
    assert SECRET in shown(READS[route](things.owner, things))


@pytest.mark.parametrize("route", WRITES)
def test_no_form_changes_what_is_anothers_or_obeys_a_reader(site, things, intruders, route):
    before = things.ana.everything()
    for who, visitor in intruders.items():
        assert SECRET not in shown(WRITES[route](visitor, things)), who
    shown(WRITES[route](things.ana.visitor(read_only=True), things))
    assert things.ana.everything() == before

    spare = plant(site)
    before = spare.ana.everything()
    shown(WRITES[route](spare.owner, spare))
    assert spare.ana.everything() != before
