from concurrent.futures import ThreadPoolExecutor

import pytest

from keepwell.domain import InvalidInput, NotFound, Refused
from keepwell.policies.access import Limits
from keepwell.service.admin import api_tokens
from keepwell.service.admin.erase_all import erase_all
from keepwell.service.admin.members import Roster, add_member, remove_member
from keepwell.service.caller import Caller
from keepwell.service.projects.commands import existing_project, rename_project
from tests.harness import contents, refusal
from tests.server.http.servers import message, new_user, no_models, serving


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_client_of_either_era_remembers_and_recalls(site, mode):
    with site.connect(site.token(), mode=mode) as client:
        client.call("remember", content="The boiler was serviced in May")
        assert contents(client.call("recall", query="boiler")) == ["The boiler was serviced in May"]
        assert "boiler" in client.read("memory://recent")


@pytest.mark.parametrize("token", [None, "nonsense", "kw_" + "0" * 64, "a.b.c"])
def test_without_a_good_token_nothing_is_answered_even_on_loopback(site, token):
    response = site.post(token)
    assert response.status_code == 401 and "token" in message(response)
    assert response.headers["www-authenticate"].startswith("Bearer ")


def test_a_token_in_the_query_string_is_no_token(site):
    assert site.http.post("/mcp", params={"access_token": site.token()}).status_code == 401


def test_revocation_holds_at_once_on_every_replica_and_ends_sessions(shared_world, site):
    token = site.token()
    session = api_tokens.open_session(site.service, token)
    other = shared_world.service(models=no_models(shared_world), http={"worker": False})
    with serving(other) as replica:
        assert [one.post(token).status_code for one in (site, replica)] == [200, 200]
        assert api_tokens.verify_session(other, session)
        api_tokens.revoke_token(site.service, token)
        assert [one.post(token).status_code for one in (site, replica)] == [401, 401]
        assert api_tokens.verify_session(other, session) is None
    with pytest.raises(NotFound):
        api_tokens.revoke_token(site.service, token)


def test_a_token_and_its_session_expire_together(shared_world, site):
    token = site.token(user := new_user(), expires="2h")
    session = api_tokens.open_session(site.service, token)
    assert site.post(token).status_code == 200
    shared_world.clock.advance(hours=2)
    assert site.post(token).status_code == 401
    assert api_tokens.verify_session(site.service, session) is None
    assert api_tokens.list_tokens(site.service, user).tokens[0].expired


@pytest.mark.parametrize(
    "options",
    [
        *({"expires": when} for when in ("soon", "0d", "2020-01-01", "")),
        *({"agent": agent} for agent in ("!", "")),
        *({"projects": [project]} for project in ("!", "")),
        {"user": " "},
    ],
)
def test_a_bad_option_makes_no_token(site, options):
    with pytest.raises(InvalidInput):
        api_tokens.create_token(
            site.service, api_tokens.NewToken.parse({"user": "nobody"} | options)
        )
    assert api_tokens.list_tokens(site.service, "nobody").tokens == []


def test_a_read_only_token_reads_and_changes_nothing(site):
    user = new_user()
    with site.connect(site.token(user)) as writer:
        id = writer.call("remember", content="I keep bees")["id"]
    with site.connect(site.token(user, read_only=True)) as reader:
        assert "read-only" in refusal(reader, "remember", content="I keep goats")
        refusal(reader, "update", id=id, pinned=True)
        refusal(reader, "forget", ids=[id])
        refusal(reader, "core", label="notes", action="set", text="Goats")
        assert contents(reader.call("list")) == ["I keep bees"]


def test_an_agents_scope_rests_on_the_token_and_a_claimed_name_only_attributes(site):
    user = new_user()
    with site.connect(site.token(user, agent="Reviewer"), name="other") as agent:
        agent.call("remember", content="Check the tests first", scope="agent")
    with site.connect(site.token(user), name="reviewer") as claimant:
        assert claimant.call("list")["total"] == 0
        assert "names an agent" in refusal(claimant, "remember", content="Mine", scope="agent")
        id = claimant.call("remember", content="I keep bees")["id"]
        assert claimant.call("list", ids=[id])["memories"][0]["agent"] == "reviewer"


def test_one_project_binds_a_token_and_several_may_be_named(site):
    user = new_user()
    with site.connect(site.token(user, projects=["Shop"])) as one:
        assert one.call("remember", content="The cache is Redis")["project"] == "shop"
        assert "token" in refusal(one, "list", project="blog")
    with site.connect(site.token(user, projects=["shop", "blog"])) as two:
        assert [two.call("list", project=p)["total"] for p in (None, "shop", "blog")] == [0, 1, 0]
        assert "token" in refusal(two, "remember", content="New", project="diary")


def test_a_slip_points_only_to_projects_that_the_token_allows(site):
    user = new_user()
    site.post(site.token(user), "remember", content="Dear diary", project="diary")
    with site.connect(site.token(user, projects=["shop", "garden"])) as two:
        assert "garden" in refusal(two, "list", project="gardn")
        assert refusal(two, "list", project="diarry") == refusal(two, "list", project="zebra")


def test_no_renaming_widens_a_token(site):
    owner = Caller(new_user(), "cli")
    token = site.token(owner.user, projects=["shop"])
    site.post(token, "remember", content="The cache is Redis")
    site.post(site.token(owner.user), "remember", content="Dear diary", project="diary")
    shop = existing_project(site.service, owner, "shop")
    rename_project(site.service, owner, "shop", "store")
    rename_project(site.service, owner, "diary", "shop")
    with site.connect(token) as client:
        assert "token" in refusal(client, "list", project="shop")
        rename_project(site.service, owner, "shop", shop.id)
        assert contents(client.call("list")) == ["The cache is Redis"]
        assert contents(client.call("list", project=shop.id)) == ["The cache is Redis"]
        assert client.read("memory://projects").count("\n") == 0


def test_a_token_ends_with_its_project_and_gains_neither_a_namesake_nor_the_user_scope(site):
    owner = Caller(new_user(), "cli")
    token = site.token(owner.user, projects=["sealed"])
    site.post(token, "remember", content="The cache is Redis")
    project = existing_project(site.service, owner, "sealed")
    erase_all(site.service, owner, project, erase_all(site.service, owner, project, None).confirm)
    site.post(site.token(owner.user), "remember", content="A new start", project="sealed")
    assert site.post(token).status_code == 401
    assert "gone" in api_tokens.list_tokens(site.service, owner.user).as_text()


def test_a_team_shares_over_http_until_a_member_is_removed(site):
    ana, ben = (Roster(project="guild", user=new_user()) for _ in range(2))
    with (
        site.connect(site.token(ana.user, projects=["guild"])) as first,
        site.connect(site.token(ben.user, projects=["guild"])) as second,
    ):
        for member in (ana, ben):
            add_member(site.service, Caller("root", "cli"), member)
        first.call("remember", content="Deploys happen on Tuesdays", scope="team")
        assert second.call("list")["memories"][0]["author"] == ana.user
        remove_member(site.service, Caller("root", "cli"), ben)
        assert second.call("list")["total"] == 0


def test_a_link_opens_one_session_however_many_race_for_it(site):
    caller = Caller(new_user(), "dashboard", limits=Limits(read_only=True))
    link = api_tokens.issue_link(site.service, caller)
    with ThreadPoolExecutor(6) as pool:
        opened = pool.map(lambda _: api_tokens.open_session(site.service, link), range(6))
    (session,) = filter(None, opened)
    assert api_tokens.verify_session(site.service, session) == caller
    api_tokens.close_session(site.service, session)
    assert api_tokens.verify_session(site.service, session) is None


def test_a_link_lasts_minutes(shared_world, site):
    link = api_tokens.issue_link(site.service, Caller(new_user(), "dashboard"))
    shared_world.clock.advance(minutes=6)
    assert api_tokens.open_session(site.service, link) is None


def test_each_secret_opens_only_its_own_door_and_none_is_stored(shared_world, site):
    token = site.token(projects=["shop"], read_only=True)
    link = api_tokens.issue_link(site.service, Caller(new_user(), "dashboard"))
    session = api_tokens.open_session(site.service, token)
    limits = api_tokens.verify_token(site.service, token).limits
    assert api_tokens.verify_session(site.service, session).limits == limits
    assert [site.post(secret).status_code for secret in (link, session)] == [401, 401]
    assert not any(api_tokens.verify_session(site.service, secret) for secret in (token, link))
    assert api_tokens.open_session(site.service, session) is None
    assert shared_world.files_holding(*(secret[-64:] for secret in (token, link, session))) == []


def test_an_agents_token_does_not_open_the_dashboard(site):
    with pytest.raises(Refused, match="--agent"):
        api_tokens.open_session(site.service, site.token(agent="reviewer"))
