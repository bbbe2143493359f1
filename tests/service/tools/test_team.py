import pytest

from keepwell.service.admin.members import Roster, add_member
from keepwell.service.caller import Caller, access_for
from keepwell.service.forgetting.marks import was_forgotten
from tests.harness import contents, ids, refusal


@pytest.fixture
def team(world):
    """Ana is the admin, Ben and Dev write, and Cy reads."""
    roles = {"ana": "admin", "ben": "writer", "cy": "reader", "dev": "writer"}
    service = world.service()
    for user, role in roles.items():
        add_member(service, Caller("root", "cli"), Roster(project="shop", user=user, role=role))
    return [world.connect("shop", user=user) for user in roles]


def test_private_is_the_default_and_a_shared_memory_shows_its_author(world, team):
    ana, ben, cy, _ = team
    private = ben.call("remember", content="The cache is Redis")
    assert private["scope"] == "project" and ana.call("list")["total"] == 0
    ben.call("update", id=private["id"], content="Sessions are cached in Redis")
    ben.call("update", id=private["id"], scope="team")
    (found,) = cy.call("recall", query="where do sessions live?")["results"]
    assert (found["scope"], found["author"]) == ("team", "ben")
    assert 'shared by "ben"' in ana.call("context")["text"]
    assert "The cache is" not in ana.text("list", ids=[private["id"]])
    assert world.connect("shop", user="eve").call("list")["total"] == 0
    log = world.json("audit", "--id", private["id"], env={"KEEPWELL_USER": "ben"})["entries"]
    assert "share" in [entry["action"] for entry in log]


def test_a_reader_changes_nothing_shared_and_a_writer_erases_only_their_own(team):
    ana, ben, cy, dev = team
    one, two = (ben.call("remember", content=f"Rule {n}", scope="team")["id"] for n in (1, 2))
    assert "writer" in refusal(cy, "remember", content="Mine", scope="team")
    assert "read-only" in refusal(cy, "update", id=one, action="retire")
    for other in (cy, dev):
        assert "author or an admin" in refusal(other, "forget", ids=[one])
        refusal(other, "update", id=one, scope="project")
    assert "author or an admin" in refusal(dev, "update", id=one, content="Words Ben never wrote")
    assert ben.call("forget", ids=[one])["forgotten"] == [one]
    assert ana.call("forget", ids=[two])["forgotten"] == [two]


def test_a_private_write_leaves_what_the_team_forgot_forgotten(world, team):
    ana, _, cy, _ = team
    service, text = world.service(), "Deploys happen on Tuesdays"

    def forgotten():
        with service.read(access_for(service, Caller("ana", "test", "shop"))) as store:
            return was_forgotten(store, text)

    ana.call("forget", ids=[ana.call("remember", content=text, scope="team")["id"]])
    cy.call("remember", content=text)
    assert forgotten()
    ana.call("remember", content=text, scope="team")
    assert not forgotten()


def test_a_private_write_never_supersedes_what_others_see(team):
    ana, ben, *_ = team
    shared = ana.call("remember", content="The API listens on port 80", key="port", scope="team")[
        "id"
    ]
    mine = ben.call("remember", content="The API listens on port 81", key="port")
    assert mine["superseded"] == []
    assert 'scope "team"' in refusal(ben, "remember", content="Port 82", replaces=[shared])
    assert 'scope "team"' in refusal(ben, "update", id=mine["id"], replaces=[shared])
    assert "private" in refusal(
        ben, "remember", content="Port 83", scope="agent", replaces=[mine["id"]]
    )
    assert ids(ana.call("list")) == [shared]
    assert ben.call("remember", content="Port 84", key="port", scope="team")["superseded"] == [
        shared
    ]


def test_nothing_sensitive_is_shared_by_any_tool_unless_the_policy_allows(world, team):
    ben, health = team[1], "I take insulin for my diabetes"
    private = ben.call("remember", content=health)["id"]
    shared = ben.call("remember", content="Lunch is at noon", scope="team")["id"]
    tagged = ben.call("remember", content="Away on Monday", tags=[health])["id"]
    for tool, arguments in (
        ("update", {"id": tagged, "content": "Away on Friday", "scope": "team"}),
        ("remember", {"content": health, "scope": "team"}),
        ("update", {"id": private, "scope": "team"}),
        ("update", {"id": shared, "content": health}),
        (
            "record",
            {"thread": "t", "turns": [{"role": "user", "content": health}], "scope": "team"},
        ),
        ("record", {"thread": "t", "summary": health, "scope": "team"}),
        ("core", {"label": "notes", "action": "set", "text": health, "scope": "team"}),
    ):
        assert "share_sensitive" in refusal(ben, tool, **arguments)
    world.configure('[team]\nshare_sensitive = ["health"]')
    assert (
        world.connect("shop", user="ben").call("update", id=private, scope="team")["scope"]
        == "team"
    )


def test_a_teams_thread_or_block_is_never_written_to_by_default(team):
    ana, ben, *_ = team
    ana.call(
        "record", thread="t", turns=[{"role": "user", "content": "We use Redis."}], scope="team"
    )
    ana.call("core", label="notes", action="set", text="We use Redis.", scope="team")
    ben.call("record", thread="t", turns=[{"role": "user", "content": "Grumble"}])
    ben.call("core", label="notes", action="append", text="Grumble")
    ben.call("forget", ids=[ben.call("remember", content="We use Redis")["id"]])
    seen = ana.text("context", thread="t")
    assert "Grumble" not in seen and seen.count("We use Redis") == 2


def test_a_removed_member_loses_access_at_once_and_keeps_their_own(world, team):
    ana, ben, *_ = team
    ben.call("remember", content="Deploys happen on Tuesdays", scope="team")
    ben.call("remember", content="My branch is wip")
    assert "Tuesdays" in ben.text("context")
    left = world.json("member", "remove", "shop", "ben")["members"]
    assert [member["user"] for member in left] == ["ana", "cy", "dev"]
    assert contents(ben.call("list")) == ["My branch is wip"] and "Tuesdays" not in ben.text(
        "context"
    )
    assert contents(ana.call("list")) == ["Deploys happen on Tuesdays"]
    world.json("member", "add", "Shop", "ben")
    assert ben.call("list")["total"] == 2


def test_erasing_a_shared_memory_erases_other_members_insights_from_it(team):
    ana, ben, *_ = team
    shared = ana.call("remember", content="Deploys happen on Tuesdays", scope="team")["id"]
    ben.call("remember", content="Tuesdays are risky", kind="insight", evidence=[shared])
    assert "derived" not in ana.call("forget", ids=[shared])
    assert ben.call("list")["total"] == 0


def test_what_a_colleague_shares_of_themselves_is_not_in_ones_profile(team):
    ana, ben, *_ = team
    ben.call("remember", content="I live in Oslo", scope="team")
    assert "Oslo" in ben.read("memory://profile") and "Oslo" not in ana.read("memory://profile")


def test_repeating_a_teammates_memory_with_evidence_gives_no_way_to_erase_it(team):
    _, ben, _, dev = team
    shared = ben.call("remember", content="Deploys are slow", scope="team")["id"]
    own = dev.call("remember", content="A deploy took an hour")["id"]
    dev.call("remember", content="Deploys are slow", scope="team", kind="insight", evidence=[own])
    dev.call("forget", ids=[own])
    assert ids(ben.call("list")) == [shared]


def test_forgetting_leaves_a_teammates_words_and_only_an_admin_is_offered_them(team):
    ana, ben, _, dev = team
    said = [{"role": "user", "content": "We ship on Tuesdays."}]
    for member in (ben, dev):
        shared = member.call("remember", content="We ship on Tuesdays", scope="team")["id"]
        member.call("record", thread="t", turns=said, scope="team")
        if member is ben:
            ben.call("update", id=shared, content="We ship weekly")
    result = dev.call("forget", ids=[shared])
    assert len(result["scrubbed"]) == 1 and result["confirm"] is None
    assert {"memory, earlier text", "user turn"} <= {quote["place"] for quote in result["stays"]}
    mine = ana.call("remember", content="We ship on Tuesdays", scope="team")["id"]
    result = ana.call("forget", ids=[mine])
    assert "scrubbed" not in result and result["confirm"]
    assert ben.read("memory://thread/t").count("We ship on Tuesdays.") == 1
