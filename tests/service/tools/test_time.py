from datetime import date

import pytest

from keepwell import Memory
from tests.harness import contents, eventually, ids, refusal


def current(assistant, **options):
    return sorted(contents(assistant.call("list", **options)))


def test_a_move_supersedes_and_as_of_reads_the_past(world, assistant):
    amman = assistant.call("remember", content="I live in Amman")
    world.clock.advance(days=30)
    dubai = assistant.call("remember", content="I just moved to Dubai")
    assert dubai["superseded"] == [amman["id"]] and "restore" in dubai["notice"]
    assert ids(assistant.call("recall", query="Amman Dubai")) == [dubai["id"]]
    assert ids(assistant.call("recall", query="Amman Dubai", as_of="2026-03-20")) == [amman["id"]]
    assert ids(assistant.call("recall", query="Amman Dubai", as_of="2020-01-01")) == []
    (old,) = assistant.call("list", status="superseded")["memories"]
    assert (old["superseded_by"], old["valid_to"]) == (dubai["id"], dubai["at"])


def test_compatible_facts_and_episodes_all_stay(assistant):
    for text in ("I have a dog", "I have a cat"):
        assert assistant.call("remember", content=text)["superseded"] == []
    for text in ("The deploy failed on port 5432", "The deploy failed on port 6543"):
        assert assistant.call("remember", content=text, kind="episode")["superseded"] == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("I like green tea", "I don't like green tea"),
        ("The database listens on port 5432", "The database listens on port 6543"),
    ],
)
def test_a_correction_is_stored_however_like_the_error_it_is(assistant, old, new):
    assistant.call("remember", content=old)
    assert assistant.call("remember", content=new)["status"] == "stored"
    assert current(assistant) == [new]


def test_a_key_or_replaces_supersedes_whatever_the_wording(assistant):
    first = assistant.call("remember", content="Teal", key="Theme.Colour")
    second = assistant.call("remember", content="Something warm", key="theme.colour")
    third = assistant.call("remember", content="No theme at all", replaces=[second["id"]])
    assert (second["superseded"], third["superseded"]) == ([first["id"]], [second["id"]])


@pytest.mark.parametrize("key", [None, "user.city"])
def test_a_late_arriving_older_fact_is_stored_already_closed(assistant, key):
    assistant.call("remember", content="I live in Dubai", valid_from="2024-06-01", key=key)
    late = assistant.call("remember", content="I live in Amman", valid_from="2019-01-01", key=key)
    assert late["superseded"] == [] and late["valid_to"].startswith("2024-06-01")
    assert current(assistant) == ["I live in Dubai"]
    assert ids(assistant.call("recall", query="where I live", as_of="2020-01-01")) == [late["id"]]


def test_news_of_a_recent_move_corrects_an_undated_memory(assistant):
    assistant.call("remember", content="I live in Amman")
    assistant.call("remember", content="I moved to Dubai last month")
    assert current(assistant) == ["I moved to Dubai last month"]


def test_a_planned_move_leaves_the_present_home_current_until_then(world, assistant):
    istanbul = assistant.call("remember", content="I live in Istanbul")["id"]
    berlin = assistant.call("remember", content="Moving to Berlin next month")
    assert berlin["at"] == "2026-04-01T00:00:00+00:00"
    assert ids(assistant.call("recall", query="Istanbul Berlin")) == [istanbul]
    assert ids(assistant.call("list", status="scheduled")) == [berlin["id"]]
    assert berlin["id"] in ids(assistant.call("recall", query="where am I moving next month?"))
    assert ids(assistant.call("recall", query="Istanbul Berlin", as_of="2026-05-01")) == [
        berlin["id"]
    ]
    assert f"## Coming up\n[{berlin['id']} 2026-04-01" in assistant.call("context")["text"]
    world.clock.advance(days=30)
    assert ids(assistant.call("list")) == [berlin["id"]]
    assert "Istanbul" not in assistant.call("context")["text"]


@pytest.mark.parametrize("tool", ["forget", "update"])
def test_a_plan_that_is_called_off_leaves_the_present_in_place(world, assistant, tool):
    assistant.call("remember", content="I live in Istanbul")
    id = assistant.call("remember", content="Moving to Berlin next month")["id"]
    assistant.call(tool, **({"ids": [id]} if tool == "forget" else {"id": id, "action": "retire"}))
    world.clock.advance(days=60)
    assert current(assistant) == ["I live in Istanbul"]


def test_relative_dates_resolve_in_the_users_zone(world):
    world.clock.advance(hours=11)
    stored = world.connect(timezone="Asia/Tokyo").call("remember", content="Dentist tomorrow")
    assert stored["dates"] == [{"words": "tomorrow", "means": "2026-03-12"}]


def test_restore_undoes_a_supersession_and_the_pair_is_not_raised_again(assistant):
    amman = assistant.call("remember", content="I live in Amman")["id"]
    assistant.call("remember", content="I live in Dubai")
    assert assistant.call("update", id=amman, action="restore")["status"] == "active"
    assert current(assistant) == ["I live in Amman", "I live in Dubai"]
    assert assistant.call("update", id=amman, content="I live in Amman!").get("conflicts")
    assistant.call("update", id=amman, compatible_with=ids(assistant.call("list"))[:1])
    assert assistant.call("review")["conflicts"] == []


def test_restoring_a_keys_old_value_closes_its_new_one(assistant):
    first = assistant.call("remember", content="Teal", key="colour")["id"]
    second = assistant.call("remember", content="Red", key="colour")["id"]
    assert assistant.call("update", id=first, action="restore")["superseded"] == [second]
    assert current(assistant) == ["Teal"]


def test_replacing_what_is_already_superseded_raises_a_conflict_with_what_holds(assistant):
    first = last = assistant.call("remember", content="The door code is alpha")["id"]
    for text in ("Ring the bell", "Ask the porter"):
        last = assistant.call("remember", content=text, replaces=[last])["id"]
    late = assistant.call("remember", content="Use the side gate", replaces=[first])
    assert [conflict["id"] for conflict in late["conflicts"]] == [last]
    assert "is superseded" in refusal(assistant, "update", id=last, compatible_with=[first])
    assert "is superseded" in refusal(assistant, "update", id=first, compatible_with=[last])


def test_moving_back_is_a_new_memory(assistant):
    for text in ("I live in Amman", "I live in Dubai", "I live in Amman"):
        assert assistant.call("remember", content=text)["status"] == "stored"
    assert current(assistant) == ["I live in Amman"]


def test_a_project_rule_outranks_a_user_rule_there_without_retiring_it(world):
    shop = world.connect("shop")
    general = shop.call("remember", content="Always use tabs for indentation", scope="user")["id"]
    local = shop.call("remember", content="Always use spaces for indentation")
    assert local["superseded"] == []
    first, second = shop.call("recall", query="tabs indentation")["results"]
    assert (first["id"], second["overridden_by"]) == (local["id"], local["id"])
    assert shop.call("context", query="tabs")["ids"] == [local["id"]]
    assert world.connect("blog").call("context")["ids"] == [general]


def test_an_unsettled_conflict_is_returned_shown_in_recall_and_settled_once(world):
    assistant = world.connect(contradictions={"automatic": False})
    old = assistant.call("remember", content="I live in Amman")["id"]
    new = assistant.call("remember", content="I live in Dubai")
    assert new["superseded"] == [] and [c["id"] for c in new["conflicts"]] == [old]
    found = assistant.call("recall", query="Dubai")["results"]
    assert [(r["id"], r["conflicts_with"]) for r in found] == [
        (new["id"], [old]),
        (old, [new["id"]]),
    ]
    (pair,) = assistant.call("review")["conflicts"]
    assert (pair["newer"]["id"], pair["older"]["id"]) == (new["id"], old)
    assistant.call("update", id=old, replaces=[new["id"]])
    assert current(assistant) == ["I live in Amman"] and assistant.call("review")["conflicts"] == []


def test_a_pinned_memory_is_not_retired_without_asking(assistant):
    id = assistant.call("remember", content="I live in Amman")["id"]
    assistant.call("update", id=id, pinned=True)
    result = assistant.call("remember", content="I live in Dubai")
    assert result["superseded"] == [] and result["conflicts"][0]["id"] == id


def test_near_duplicates_are_stored_and_offered_for_review(world):
    early = world.connect(models=False)
    one = early.call("remember", content="I really enjoy hiking in the mountains")["id"]
    two = early.call("remember", content="I love hiking in the mountains")["id"]
    for number in (1, 2):
        early.call("remember", content=f"Ticket {number} is about the login page")
    assistant = world.connect()
    (pair,) = eventually(lambda: assistant.call("review")["duplicates"])
    assert {pair["newer"]["id"], pair["older"]["id"]} == {one, two}
    assistant.call("update", id=one, compatible_with=[two])
    assert assistant.call("review")["duplicates"] == []


def test_a_state_goes_stale_then_to_the_archive_however_often_it_is_recalled(world, assistant):
    state = assistant.call("remember", content="I have a cold", kind="state")["id"]
    assistant.call("remember", content="My name is Noor")
    world.clock.advance(days=10)
    assert ids(assistant.call("recall", query="cold"))[0] == state
    assert [memory["id"] for memory in assistant.call("review")["stale"]] == [state]
    world.clock.advance(days=10)
    assert state not in ids(assistant.call("recall", query="cold"))
    assert current(assistant, status="archived") == ["I have a cold"]
    assistant.call("update", id=state, action="restore")
    assert ids(assistant.call("recall", query="cold"))[0] == state
    world.clock.advance(days=20 * 365)
    assert current(assistant) == ["My name is Noor"]


def test_repeats_confirmation_and_pinning_slow_or_stop_the_fading(world, assistant):
    names = ("repeated", "confirmed", "pinned", "left")
    stored = {
        n: assistant.call("remember", content=f"Task {n}", kind="state", key=n)["id"] for n in names
    }
    repeat = assistant.call("remember", content="Task  repeated.")
    assert (repeat["status"], repeat["id"]) == ("reinforced", stored["repeated"])
    assistant.call("update", id=stored["confirmed"], action="confirm")
    assistant.call("update", id=stored["pinned"], pinned=True)
    world.clock.advance(days=20)
    assert current(assistant, status="archived") == ["Task left"]
    world.clock.advance(days=9000)
    assert current(assistant) == ["Task pinned"]


def test_decay_counts_from_storing_and_follows_a_changed_policy(world, assistant):
    assistant.call("remember", content="Was at the fair", kind="episode", valid_from="2001-01-01")
    world.clock.advance(days=5)
    assert current(assistant) == ["Was at the fair"]
    world.configure("[decay.half_life_days]\nepisode = 1")
    restarted = world.connect()
    eventually(lambda: current(restarted, status="archived"))


def test_an_expired_memory_is_archived_not_erased(world, assistant):
    id = assistant.call("remember", content="The door is painted", expires_at="2026-03-11")["id"]
    world.clock.advance(days=1)
    assert ids(assistant.call("list")) == [id]
    world.clock.advance(days=1)
    assert ids(assistant.call("recall", query="door")) == []
    assert ids(assistant.call("list", status="expired")) == [id]
    assert ids(assistant.call("list", status="archived")) == [id]
    assert '"restore"' in refusal(assistant, "update", id=id, action="confirm")
    assert assistant.call("update", id=id, expires_at="never")["status"] == "active"


def test_retention_limits_erase_all_but_what_is_pinned(world, assistant):
    assistant.call("remember", content="Visited the planetarium", kind="episode")
    pinned = assistant.call("remember", content="Saw the eclipse", kind="episode")["id"]
    assistant.call("update", id=pinned, pinned=True)
    assistant.call("remember", content="Vermilion", key="colour")
    assistant.call("remember", content="Teal", key="colour")
    assistant.call("record", thread="gossip", turns=[{"role": "user", "content": "Hello walrus"}])
    world.configure("[retention]\nturn_days = 7\ninactive_days = 7\nkind_days = {episode = 7}")
    world.clock.advance(days=8)
    restarted = world.connect()
    eventually(lambda: not world.files_holding("planetarium", "vermilion", "walrus", "gossip"))
    assert current(restarted) == ["Saw the eclipse", "Teal"]


@pytest.mark.parametrize("key", [None, "user.city"])
def test_a_clock_that_jumps_back_undoes_nothing(world, assistant, key):
    assistant.call("remember", content="I live in Amman", key=key)
    assistant.call("remember", content="I live in Dubai", key=key)
    world.clock.advance(days=-400)
    assert current(assistant) == ["I live in Dubai"]
    assert assistant.call("remember", content="I live in Dubai", key=key)["status"] == "reinforced"
    assistant.call("remember", content="I live in Oslo", key=key)
    assert current(assistant) == ["I live in Oslo"]
    world.clock.advance(days=800)
    assert current(assistant) == ["I live in Oslo"]


@pytest.mark.parametrize("way", ["cancelled", "staying", "changed and dropped"])
def test_a_plan_that_is_replaced_before_it_begins_leaves_the_present_in_place(world, way):
    assistant = world.connect(models=False)
    home = assistant.call("remember", content="I live in Istanbul", key="user.city")["id"]
    later = {"key": "user.city", "valid_from": "2026-04-01"}
    plan = assistant.call("remember", content="I live in Berlin", **later)["id"]
    if way == "cancelled":
        assistant.call("remember", content="The relocation is off", replaces=[plan])
    elif way == "staying":
        stays = assistant.call("remember", content="I live in Istanbul", replaces=[plan])
        assert "valid_to" not in stays
    else:
        other = assistant.call("remember", content="I live in Paris", **later)["id"]
        assert assistant.call("list", ids=[home])["memories"][0]["superseded_by"] == other
        assistant.call("update", id=other, action="retire")
    world.clock.advance(days=40)
    assert assistant.call("list", ids=[home])["memories"][0]["status"] == "active"


def test_the_python_api_takes_a_date_as_an_object(tmp_path):
    models = {"encoder": str(tmp_path / "none")}
    with Memory(tmp_path, user="ana", background=False, models=models) as memory:
        stored = memory.remember("I live in Amman", valid_from=date(2020, 5, 1))
    assert stored.at.startswith("2020-05-01")


def test_an_end_that_was_read_from_the_wording_follows_an_edit(assistant):
    stored = assistant.call("remember", content="The office is closed until 2026-04-01")
    edited = assistant.call(
        "update", id=stored["id"], content="The office is closed until 2026-06-01"
    )
    assert stored["expires_at"] < "2026-05" < edited["expires_at"]
