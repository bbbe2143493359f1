"""What could be lost, shared or brought back when both stores have a version of one thing."""

import pytest

from keepwell.domain import Workspace
from keepwell.service.admin.members import Roster, add_member
from keepwell.service.caller import Caller


def say(person, *contents, **arguments):
    turns = [
        {"role": "user", "content": content, "ref": str(number)}
        for number, content in enumerate(contents)
    ]
    person.call("record", thread="trip", turns=turns, **arguments)


def said(person):
    return [turn["content"] for turn in person.exported("turn")]


@pytest.fixture
def team(ana):
    """Ana in a project that she shares with Ben."""
    for user in ("ana", "ben"):
        add_member(ana.service, Caller("root", "cli"), Roster(project="shop", user=user))
    return ana.but(binding="shop")


def test_different_turns_that_got_the_same_ref_are_both_kept(ana, elsewhere):
    say(ana, "Where to?", "Porto")
    say(elsewhere, "Where to?", "Lisbon")
    assert elsewhere.imports(ana.export_file()).turns == 1
    assert ana.imports(elsewhere.export_file()).turns == 1
    assert elsewhere.imports(ana.export_file()).turns == 0
    assert said(ana) == ["Where to?", "Porto", "Lisbon"]
    assert said(elsewhere) == ["Where to?", "Lisbon", "Porto"]


def test_a_turn_is_no_new_one_for_having_lost_a_forgotten_sentence(ana, elsewhere):
    for person in (ana, elsewhere):
        say(person, "Well, the office is in Braga now. Lunch is at one.")
    ana.call("forget", ids=[ana.remember("The office is in Braga")])
    assert ana.imports(elsewhere.export_file()).turns == 0
    assert "Braga" not in ana.export()


def test_a_thread_and_a_block_that_began_on_both_sides_stay_forgotten(ana, elsewhere):
    for person, city in ((ana, "Porto"), (elsewhere, "Lisbon")):
        turns = [{"role": "user", "content": city}]
        person.call("record", thread="trip", turns=turns, summary=f"Going to {city}")
        person.call("core", label="plans", action="set", text=f"See {city}")
    export = elsewhere.export_file()
    ana.imports(export)
    ana.call("forget", confirm=ana.call("forget", thread="trip").confirm)
    ana.call("forget", ids=[ana.exported("block")[0]["id"]])
    assert ana.imports(export).stored == 0
    assert "Lisbon" not in ana.export() and not ana.exported("thread")


def test_a_copy_stays_forgotten_once_the_id_of_its_original_is_free(ana):
    ana.call("record", thread="trip", turns=[{"role": "user", "content": "Porto"}])
    ben, export = ana.but(user="ben"), ana.export_file()
    ben.imports(export)
    for person in (ben, ana):
        person.call("forget", ids=[person.exported("turn")[0]["id"]])
    assert ben.imports(export).forgotten == 1 and not said(ben)


def test_a_name_does_not_take_the_project_that_a_remote_identifies(ana, elsewhere):
    repository = Workspace("shop", "/a/shop", "host/acme/shop")
    ana.but(binding="shop").remember("The cache is Redis")
    ana.but(binding=repository).remember("The queue is Kafka")
    elsewhere.but(binding=repository).remember("It is in Go")
    elsewhere.imports(ana.export_file())
    assert set(elsewhere.but(binding=repository).memories()) == {
        "The queue is Kafka",
        "It is in Go",
    }


def test_two_projects_of_an_export_do_not_become_one_by_their_names(ana, elsewhere):
    ana.but(binding=Workspace("shop", "/a/shop", "host/acme/shop")).remember("The queue is Kafka")
    ana.but(binding=Workspace("shop", "/b/shop", None)).remember("The cache is Redis")
    elsewhere.but(binding=Workspace("shop", "/shop", "host/bica/shop")).remember("It is in Go")
    export = ana.export_file()
    assert elsewhere.imports(export).stored == 2
    assert elsewhere.imports(export).stored == 0
    assert len({one["scope"]["project"] for one in elsewhere.exported("memory")}) == 3
    assert len(elsewhere.exported("project")) == 3


def test_a_teams_thread_that_went_on_in_private_keeps_its_new_turns_private(team, elsewhere):
    say(team, "Porto", scope="team")
    elsewhere.imports(team.export_file())
    say(elsewhere.but(binding="shop"), "Porto", "Lisbon")
    export = elsewhere.export_file()
    assert team.imports(export).turns == 1
    assert team.imports(export).turns == 0
    assert sorted(said(team)) == ["Lisbon", "Porto"]
    assert not team.but(user="ben").call("recall", query="Lisbon").results


@pytest.mark.parametrize("sharing", [False, True])
def test_a_private_change_to_what_is_shared_here_is_reported_and_not_shared(
    team, elsewhere, sharing
):
    id = team.remember("Standup is at nine", scope="team")
    team.call("core", label="plans", action="set", text="Ship it", scope="team")
    laptop = elsewhere.but(binding="shop")
    laptop.imports(team.export_file())
    laptop.call("update", id=id, content="Standup is a waste of time")
    laptop.call("core", label="plans", action="set", text="Ship it, what a waste")
    add_member(laptop.service, Caller("root", "cli"), Roster(project="shop", user="ana"))
    laptop.call("core", label="goals", action="set", text="Grow", scope="team")
    report = team.imports(laptop.export_file(), team=sharing)
    assert (report.updated, report.skipped) == (0, 2)
    assert "waste" not in team.export()


def test_an_import_puts_no_words_under_a_teammates_name(team, elsewhere):
    ben, laptop = team.but(user="ben"), elsewhere.but(binding="shop")
    add_member(laptop.service, Caller("root", "cli"), Roster(project="shop", user="ana"))
    id = laptop.remember("Standup is at nine", scope="team")
    ben.remember("Standup is at nine", scope="team")
    team.imports(laptop.export_file(), team=True)
    laptop.call("update", id=id, content="Standup is at ten")
    assert team.imports(laptop.export_file(), team=True).skipped == 1
    assert set(ben.memories()) == {"Standup is at nine"}


def test_the_first_and_last_dates_that_can_be_remembered_can_be_exported(ana, elsewhere):
    ana.remember(
        "The oak stands", valid_from="1000-01-01T00:00+05:00", expires_at="9000-12-31T23:00-05:00"
    )
    elsewhere.imports(ana.export_file())
    assert elsewhere.rows() == ana.rows()
