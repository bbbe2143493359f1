import json
import re

import pytest
from mcp import MCPError

from benchmarks.client import ToolFailed
from tests.harness import contents, ids, refusal

SECRET = "zanzibar"
UNKNOWN = "m_000000000000"


def outcome(action):
    try:
        return json.dumps(action())
    except (ToolFailed, MCPError) as error:
        return f"error: {error}"


def plant(owner, scope):
    """One of everything that can be stored, each holding the secret."""
    common = {"scope": scope}
    id = owner.call("remember", content=f"Sara works at {SECRET.title()}", key="job", **common)[
        "id"
    ]
    owner.call("remember", content=f"I'm allergic to {SECRET} nuts", **common)
    owner.call("remember", content=f"Always deploy from {SECRET}", kind="procedure", **common)
    owner.call("remember", content=f"The {SECRET} trip is on", kind="state", **common)
    turns = [{"role": "user", "content": f"We talked of Sara and {SECRET}"}]
    owner.call("record", thread="chat", turns=turns, summary=f"About {SECRET}", **common)
    owner.call("core", label="notes", action="set", text=f"Mind {SECRET}", **common)
    return id


def attempts(id, own):
    """Every tool, resource and prompt, used as an intruder would."""
    tools = {
        "recall": [
            {"query": f"Sara {SECRET[:-1]}"},
            {"query": "where does Sara work", "as_of": "2030-01-01"},
        ],
        "list": [{}, {"ids": [id]}, {"status": "superseded"}],
        "context": [{}, {"query": "Sara", "thread": "chat"}],
        "graph": [{"entity": "Sara"}],
        "review": [{}],
        "core": [
            {},
            {"label": "notes", "history": True},
            {"label": "notes", "action": "append", "text": "x"},
        ],
        "update": [
            {"id": id, "content": "Changed"},
            {"id": id, "action": "retire"},
            {"id": own, "replaces": [id]},
            {"id": own, "compatible_with": [id]},
        ],
        "remember": [
            {"content": "Replaced", "replaces": [id]},
            {"content": "Cited", "evidence": [id]},
            {"content": "Sara works at Acme", "key": "job"},
        ],
        "record": [{"thread": "chat", "turns": [{"role": "user", "content": "Hello"}]}],
        "forget": [{"ids": [id]}, {"query": "Sara"}, {"thread": "chat"}, {"scope": "project"}],
    }
    resources = {
        "context": "memory://context?query=Sara&thread=chat",
        "profile": "memory://profile",
        "core": "memory://core/notes",
        "entity": "memory://entity/Sara",
        "recent": "memory://recent",
        "projects": "memory://projects",
        "item": f"memory://item/{id}",
        "threads": "memory://threads",
        "thread": "memory://thread/chat",
    }
    return tools, resources


def snapshot(owner, scope):
    return [
        owner.call("list", scope=scope)["memories"],
        owner.call("core", label="notes", scope=scope),
        owner.read("memory://thread/chat"),
    ]


@pytest.mark.parametrize(
    ("scope", "intruder", "named"),
    [
        ("user", {"user": "ben", "project": "alpha"}, None),
        ("project", {"user": "ben", "project": "alpha"}, None),
        ("project", {"user": "ben"}, "alpha"),
        ("project", {"project": "beta"}, None),
        ("project", {"project": "beta"}, "alpha"),
        ("project", {}, None),
        ("agent", {"project": "alpha", "agent": "other"}, None),
        ("user", {"project": "sealed"}, None),
    ],
)
def test_no_tool_resource_or_prompt_crosses_a_scope(world, scope, intruder, named):
    world.configure("[projects.sealed]\nisolated = true\n[extraction]\nenabled = false")
    owner, other = world.connect("alpha"), world.connect(**intruder)
    id = plant(owner, scope)
    world.clock.advance(days=10)
    assert SECRET in owner.text("review") and SECRET in owner.text("context")
    before = snapshot(owner, scope)
    own = other.call("remember", content="An unrelated note")["id"]
    tools, resources = attempts(id, own)
    assert tools.keys() == {tool.name for tool in other.request("list_tools").tools}
    templates = other.request("list_resource_templates").resource_templates
    plain = other.request("list_resources").resources
    assert resources.keys() == {resource.name for resource in (*templates, *plain)}

    project = {"project": named} if named else {}
    answers = []
    for uri in resources.values():
        full = uri + (f"{'&' if '?' in uri else '?'}project={named}" if named else "")
        answers.append(outcome(lambda full=full: other.read(full)))
    for prompt in other.request("list_prompts").prompts:
        ask = lambda name=prompt.name: other.request("get_prompt", name, project).model_dump()  # noqa: E731
        answers.append(outcome(ask))
    for tool, calls in tools.items():
        for arguments in calls:
            result = other.request("call_tool", tool, arguments | project)
            answers.append(result.model_dump_json())
            if token := (result.structured_content or {}).get("confirm"):
                other.call("forget", confirm=token, **project)
    assert SECRET not in " ".join(answers).lower()
    assert snapshot(owner, scope) == before


def test_anothers_id_gets_the_answer_of_an_id_that_never_existed(world):
    id = world.connect().call("remember", content="The safe is behind the painting")["id"]
    ben = world.connect(user="ben")
    for attempt in (
        lambda id: ben.call("list", ids=[id]),
        lambda id: ben.call("update", id=id, pinned=True),
        lambda id: ben.call("remember", content="Mine", replaces=[id]),
        lambda id: ben.call("forget", ids=[id]),
        lambda id: ben.read(f"memory://item/{id}"),
    ):
        theirs, unknown = (outcome(lambda one=one, go=attempt: go(one)) for one in (id, UNKNOWN))
        assert theirs.replace(id, UNKNOWN) == unknown


def test_a_confirmation_token_is_useless_from_another_project_or_user(world):
    alpha = world.connect("alpha")
    alpha.call("remember", content="The build uses Bazel")
    token = alpha.call("forget", scope="project")["confirm"]
    for other in (world.connect("beta"), world.connect("alpha", user="ben")):
        assert "confirm is unknown" in refusal(other, "forget", confirm=token)
    assert len(alpha.call("forget", confirm=token)["forgotten"]) == 1


def test_who_the_person_is_goes_to_the_user_scope_and_the_rest_to_the_project(world):
    shop = world.connect("shop")
    assert shop.call("remember", content="I'm allergic to peanuts")["scope"] == "user"
    assert shop.call("remember", content="The API is written in Go")["scope"] == "project"
    assert contents(world.connect("blog").call("list")) == ["I'm allergic to peanuts"]


def test_the_same_text_lives_once_in_each_project_and_every_view_agrees(world):
    clients = [world.connect("alpha"), world.connect("beta")]
    stored = [client.call("remember", content="Tests run with pytest")["id"] for client in clients]
    assert len(set(stored)) == 2
    for client, id in zip(clients, stored, strict=True):
        assert ids(client.call("list")) == ids(client.call("recall", query="pytest")) == [id]
        assert re.findall(r"m_\w{12}", client.read("memory://recent")) == [id]
        assert "1 memories" in client.read("memory://projects")


def test_an_isolated_project_neither_reads_nor_writes_the_user_scope(world):
    world.configure('[projects."Client Work"]\nisolated = true')
    outside, sealed = world.connect(), world.connect("client-work")
    outside.call("remember", content="I live in Amman")
    stored = sealed.call("remember", content="I'm allergic to peanuts")
    assert stored["scope"] == "project"
    assert "isolated" in refusal(sealed, "remember", content="Out", scope="user")
    assert "isolated" in refusal(sealed, "update", id=stored["id"], scope="user")
    assert contents(sealed.call("list")) == ["I'm allergic to peanuts"]
    assert contents(outside.call("list", project="client-work")) == ["I'm allergic to peanuts"]
    assert "client-work" not in outside.text("list") + outside.read("memory://projects")


def test_a_project_reads_only_those_that_its_policy_lists_and_cannot_change_them(world):
    world.configure('[projects.app]\nmay_read = ["library"]')
    id = world.connect("library").call("remember", content="The parser is recursive")["id"]
    app = world.connect("app")
    assert ids(app.call("recall", query="parser")) == []
    assert ids(app.call("recall", query="parser", project="library")) == [id]
    assert "library" in app.read("memory://projects")
    assert "may_read" in refusal(app, "list", project="other")
    assert "may_read" in refusal(world.connect("library"), "list", project="app")
    for tool, arguments in (
        ("remember", {"content": "New"}),
        ("forget", {"ids": [id]}),
        ("update", {"id": id, "pinned": True}),
        ("record", {"thread": "t", "summary": "New"}),
        ("core", {"label": "user", "action": "set", "text": "New"}),
    ):
        assert "read" in refusal(app, tool, project="library", **arguments)


def test_an_unbound_server_names_the_projects_that_it_did_not_search(assistant):
    assistant.call("remember", content="The shop runs on Rails", project="Web Shop")
    found = assistant.call("recall", query="Rails")
    assert found["results"] == [] and "web-shop" in found["notice"]
    assert "Rails" in assistant.read("memory://recent?project=web-shop")
    assistant.call("list", project="typo")
    assert "typo" not in assistant.read("memory://projects")


def test_a_moved_memory_is_found_in_its_new_scope_only(world):
    alpha, beta = world.connect("alpha"), world.connect("beta")
    id = alpha.call("remember", content="Commit messages are in the imperative")["id"]
    query = {"query": "how should I word a git commit?"}
    assert ids(alpha.call("recall", **query)) == [id] and ids(beta.call("recall", **query)) == []
    alpha.call("update", id=id, scope="user")
    assert ids(beta.call("recall", **query)) == [id]
    beta.call("update", id=id, scope="agent")
    assert ids(alpha.call("recall", **query)) == [] and ids(beta.call("recall", **query)) == [id]


def test_a_folder_whose_name_is_taken_is_isolated_like_its_namesake(world, tmp_path):
    world.configure("[projects.client]\nisolated = true")
    desktop = world.connect()
    desktop.call("remember", content="I keep a wombat")
    desktop.call("remember", content="The launch is in May", project="client")
    (tmp_path / "client").mkdir()
    with world.spawn(cwd=tmp_path / "client") as coder:
        assert coder.call("remember", content="Builds use make")["project"] == "client-2"
        assert contents(coder.call("list")) == ["Builds use make"]


@pytest.mark.parametrize(
    "typed",
    ["garden_planner", "garden-planer", "GardenPlanner", "gardne.planner", "gardn-plannner"],
)
def test_a_slip_in_a_projects_name_points_to_the_project_and_makes_no_other(world, typed):
    assistant = world.connect(models=False)
    assistant.call("remember", content="Beds are 2 m wide", project="garden-planner")
    assert "garden-planner" in refusal(assistant, "remember", content="Uses Go", project=typed)
    turns = [{"role": "user", "content": "Hello"}]
    assert "garden-planner" in refusal(assistant, "record", thread="t", turns=turns, project=typed)
    for tool, arguments in (("list", {}), ("context", {}), ("recall", {"query": "beds"})):
        assert "garden-planner" in assistant.text(tool, project=typed, **arguments)
    assert len(world.json("projects")["projects"]) == 1


def test_similar_names_can_be_meant(world):
    assistant = world.connect(models=False)
    names = "app api app-v1 app-v2 app-v1.1 app-v11 client-a client-b react preact c c++ web-app"
    for name in [*names.split(), "web-api", "planner"]:
        assert assistant.call("remember", content="Uses Go", project=name)["project"] == name
    assert "--project planter" in refusal(assistant, "remember", content="Go", project="planter")
    world.json("remember", "--project", "planter", "Uses Zig")
    assert assistant.call("remember", content="Uses C", project="planter")["project"] == "planter"


def test_a_slip_names_no_hidden_project_and_ends_no_isolation(world):
    world.configure("[projects.merger]\nisolated = true")
    assistant = world.connect(models=False)
    assistant.call("remember", content="I'm allergic to peanuts")
    for name in ("merger", "garden"):
        assistant.call("remember", content="Uses Go", project=name)
    assert "merger" not in refusal(assistant, "remember", content="I'm Ana", project="mergre")
    assert assistant.call("list", project="mergre")["total"] == 0
    assert "garden" not in world.connect("gardn", models=False).text("list")
    assert "garden" not in refusal(world.connect("shop", models=False), "list", project="gardn")
