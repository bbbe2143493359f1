import pytest
from mcp import MCPError

from keepwell.service.admin.members import Roster, add_member
from keepwell.service.caller import Caller
from tests.harness import refusal
from tests.server.http.servers import message, no_models, serving


def test_a_user_past_the_rate_limit_is_told_the_limit_and_the_wait(world):
    service = world.service(http={"requests_per_minute": 6}, models=no_models(world))
    with serving(service) as site, site.connect(site.token("ana")) as client:
        world.clock.advance(hours=1)
        tokens = [site.token("ana"), site.token("ana")]
        assert [site.post(tokens[n % 2]).status_code for n in range(7)] == [200] * 6 + [429]
        refused = site.post(tokens[0])
        assert "6 requests a minute" in message(refused)
        with pytest.raises(MCPError, match="requests_per_minute"):
            client.call("list")
        assert site.post(site.token("ben")).status_code == 200
        world.clock.advance(seconds=int(refused.headers["retry-after"]))
        assert [site.post(tokens[0]).status_code for _ in range(2)] == [200, 429]


def test_a_quota_counts_all_of_a_users_projects_and_what_they_shared(world):
    service = world.service(quota={"items": 3}, models=no_models(world))
    for user in ("ana", "ben"):
        add_member(service, Caller("root", "cli"), Roster(project="shop", user=user))
    with (
        serving(service) as site,
        site.connect(site.token("ana")) as ana,
        site.connect(site.token("ben")) as ben,
    ):
        id = ana.call("remember", content="I keep bees")["id"]
        ana.call("remember", content="Deploys are on Tuesdays", project="shop", scope="team")
        turns = [{"role": "tool", "content": f"Line {n}"} for n in range(3)]
        assert "quota is 3" in refusal(ana, "record", thread="t", turns=turns[:2])
        ana.call("record", thread="t", turns=turns[:1], project="blog")
        assert "4 items" in refusal(ana, "remember", content="The roof leaks")
        assert ana.call("remember", content="I keep bees")["status"] == "reinforced"
        assert ben.call("record", thread="t", turns=turns, project="shop")["recorded"] == 3
        ana.call("forget", ids=[id])
        assert ana.call("remember", content="The roof leaks")["status"] == "stored"


def test_no_kind_of_text_escapes_the_quota_and_forgetting_is_never_refused(world):
    earlier = world.connect(models=False)
    one, two, three = (
        earlier.call("remember", content=f"{topic} " * 20)["id"] for topic in ("Bees", "Oak", "Elm")
    )
    earlier.call("core", label="notes", action="set", text="Mind the step")
    service = world.service(quota={"characters": 50}, models=no_models(world))
    with serving(service) as site, site.connect(site.token("ana")) as ana:
        assert "characters" in refusal(ana, "update", id=one, content="Wasps")
        ana.call("update", id=one, action="retire")
        ana.call("core", label="notes", action="set", text="")
        assert ana.call("forget", ids=[one])["forgotten"] == [one]
        ana.call("forget", ids=[two, three])
        id = ana.call("remember", content="The roof leaks above the stairs")["id"]
        long = "A sentence that is long enough to pass it"
        for tool, arguments in (
            ("remember", {"content": long}),
            ("update", {"id": id, "content": long}),
            ("record", {"thread": "t", "summary": long}),
            ("core", {"label": "notes", "action": "set", "text": long}),
        ):
            assert "quota is 50" in refusal(ana, tool, **arguments)
