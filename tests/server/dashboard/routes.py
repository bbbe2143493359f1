"""A user with one of everything, and requests that aim each route at it."""

from types import SimpleNamespace

from keepwell.server.dashboard.pages.actions import CHANGES
from keepwell.service.caller import access_for
from tests.server.dashboard.people import PLANTED, Person, field, links

SECRET = "zanzibar"
WORKS = f"Sara works at {SECRET.title()}"
ALPHA = {"project": "alpha", "scope": "project"}


def searching(page, question):
    return lambda v, it: [
        v.post("/search", page=page, question=question, project=project)
        for project in ("", "alpha", it.project)
    ]


def inspecting(v, it):
    asked = [
        v.post("/search", page="/inspector", question="x", about=id) for id in (it.memory, it.held)
    ]
    return asked + searching("/inspector", "where does Sara work")(v, it)


def browsing(path, **query):
    return lambda v, it: [v.get(path, project=one, **query) for one in ("", "alpha", it.project)]


def acting(v, it):
    return [v.post("/memories/act", id=it.thread, action="forget")] + [
        v.post("/memories/act", id=it.memory, action=action, to="user:")
        for action in ("forget", *CHANGES)
    ]


def forgetting(v, it):
    """Also with a preview that the owner asked for."""
    confirm = field(it.owner.post("/memories/act", id=it.memory, action="forget"), "confirm")
    return [
        *(v.post("/memories/forget", id=id) for id in (it.turn, it.thread, it.held)),
        v.post("/memories/forget", id=it.block.rpartition("/")[2]),
        v.post("/memories/forget", id=it.memory, confirm=confirm),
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
    "GET /blocks/{id}": lambda v, it: [v.get(it.block)],
    "GET /inbox": browsing("/inbox"),
    "GET /inspector": inspecting,
    "GET /inspector/gate": browsing("/inspector/gate"),
    "POST /inspector/gate": lambda v, it: [
        v.post("/inspector/gate", content="Sara works at Acme", source="user", project=project)
        for project in ("", "alpha", it.project)
    ],
    "GET /timeline": browsing("/timeline"),
    "GET /graph": lambda v, it: browsing("/graph")(v, it) + searching("/graph", "Sara")(v, it),
    "GET /graph/names": browsing("/graph/names"),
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
    "POST /memories/forget": forgetting,
    "POST /memories/new": lambda v, it: [
        v.post("/memories/new", content="Sara works at Acme", to=f"{kind}:{it.project}")
        for kind in ("project", "team")
    ],
    "POST /memories/{id}": lambda v, it: [
        v.post(f"/memories/{it.memory}", content=action, was_content=was, action=action)
        for action, was in (("reword", WORKS), ("supersede", "reword"))
    ],
    "POST /briefing": lambda v, it: [
        v.post("/briefing", project=it.project, **form)
        for form in (
            {"block": 1, "label1": "notes", "place1": "project", "text1": "Changed"},
            {"label": "more", "place": "project", "text": "Added"},
        )
    ],
    "POST /blocks/{id}": lambda v, it: [v.post(it.block, version=1, seen=2)],
    "POST /threads/{id}": lambda v, it: [
        v.post(f"/threads/{it.thread}", summary="Changed", was_summary=was)
        for was in ("", f"About {SECRET}")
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


def plant(site):
    """One of everything, in a project, each holding the secret."""
    ana = Person(site)
    memory = ana.remember(f"Sara is at {SECRET.title()}", **ALPHA)
    ana.update(memory, content=WORKS, project="alpha")
    rival = ana.remember(f"Sara works at {SECRET.title()}soft", source="external", **ALPHA)
    with site.service.write(access_for(site.service, ana.caller, "alpha")) as store:
        store.links.add(store.items.get([rival])[rival], "conflict", memory)
    held = ana.remember(f"{PLANTED} {SECRET}", source="external", **ALPHA)
    ana.record("chat", f"We talked of Sara and {SECRET}", summary=f"About {SECRET}", **ALPHA)
    for text in (f"Visit {SECRET}", f"Mind {SECRET}"):
        ana.write_block("notes", text, **ALPHA)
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
        block=links(owner.get("/briefing", project="alpha"), "/blocks/")[0],
        turn=turn.rpartition("/")[2],
        project=access_for(site.service, ana.caller, "alpha").project.id,
        other=rival,
    )
