"""Who waits for whom."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from keepwell.domain import Contended, Filter, Scope
from keepwell.policies.access import own
from keepwell.service.admin.members import Roster, add_member
from keepwell.service.caller import Caller, access_for
from tests.harness import eventually
from tests.storage.postgres.databases import sql
from tests.storage.shelves import private, shelve, unit_vectors

pytestmark = pytest.mark.postgres
ANA, BEN = private("ana"), private("ben")


@pytest.fixture
def pool():
    with ThreadPoolExecutor(2) as pool:
        yield pool


def someone_waits(world):
    waiting = (
        "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND wait_event = %s"
    )
    eventually(lambda: sql(world.database_url, waiting, "advisory"))


def count_in_a_write(service, access):
    with service.write(access) as store:
        return store.items.count(Filter())


def all_that_counts(store):
    """Draws on every store-wide counter."""
    memory, passage = shelve(store, "note")
    store.passages.add_vectors("model", [passage], unit_vectors(1, 8))
    store.tombstones.add(memory.scope, {"mark": None})
    store.item_writes.erase([memory])
    store.controls.audit("erase", [memory.id])


def test_one_users_open_write_does_not_hold_up_anothers(world):
    with world.service().write(ANA) as first:
        all_that_counts(first)
        with world.service().write(BEN) as second:
            all_that_counts(second)


def test_a_users_second_write_waits_for_the_first_and_then_sees_it(world, pool):
    with world.service().write(ANA) as store:
        shelve(store, "note")
        second = pool.submit(count_in_a_write, world.service(), ANA)
        someone_waits(world)
    assert second.result() == 1


def test_a_write_that_waits_for_its_user_does_not_hold_its_team_meanwhile(world, pool):
    service, team = world.service(), Scope("team", "", "g_shop")
    with service.write(ANA):
        waiting = pool.submit(count_in_a_write, service, own("ana", "test", [team, *ANA.writable]))
        someone_waits(world)
        assert count_in_a_write(service, own("ben", "test", [team])) == 0
    assert waiting.result() == 0


def test_following_a_citation_waits_for_the_user_whose_scope_it_leads_to(world, pool):
    service = world.service()
    with service.write(ANA) as store:
        cited, _ = shelve(store, "fact")
    with service.write(BEN) as store:
        insight, _ = shelve(store, "insight")
        store.links.add(insight, "evidence", cited.id)

    def follow():
        with service.write(ANA) as store:
            return store.widened([cited.id]).items.count(Filter())

    with service.write(BEN) as store:
        shelve(store, "written meanwhile")
        following = pool.submit(follow)
        someone_waits(world)
    assert following.result() == 3


def test_a_call_succeeds_even_if_it_and_another_write_each_need_the_others_scopes(world, pool):
    service = world.service()
    for user in ("ana", "ben"):
        add_member(service, Caller("root", "cli"), Roster(project="shop", user=user))
    ana, ben = (world.connect("shop", user=user, models=False) for user in ("ana", "ben"))
    own_note = ben.call("remember", content="Ben prefers mornings", scope="user")["id"]
    shared = ben.call("remember", content="Stand-up is at nine", scope="team", evidence=[own_note])
    ben.call("remember", content="Early suits us", kind="insight", evidence=[shared["id"]])
    replacing = {"content": "Stand-up is at two", "scope": "team", "replaces": [shared["id"]]}

    # Ana's call holds the team and needs Ben, whose write holds himself and needs the team.
    # Either may be the one to give way, but usually it is the call, which began to wait first.
    with suppress(Contended), service.write(access_for(service, Caller("ben", "test"))) as store:
        replaced = pool.submit(ana.call, "remember", **replacing)
        someone_waits(world)
        assert store.widened([own_note]).links.citing([own_note]) == [shared["id"]]
    assert replaced.result()["superseded"] == [shared["id"]]
    assert "Early suits us" not in ben.text("list")
