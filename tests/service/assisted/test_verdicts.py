"""Conflicts and stale memories, where the model's word could cost a true memory."""

import pytest

from keepwell.service.caller import access_for
from tests.service.assisted.user import BEES, BEES_FOUND, found, memories

OLDER, NEWER = "The user studies French", "The user studies Spanish"
QUIT = "The beekeeping weekends ended in May."


def ruling(verdict, older=OLDER, newer=NEWER):
    return {"older_quote": older, "newer_quote": newer, "verdict": verdict}


def conflicts(user):
    return len(user.call("review")["conflicts"])


def in_conflict(user, older=None):
    """As the judge would leave a pair of which it isn't sure."""
    ids = older or user.remember(OLDER, key="a"), user.remember(NEWER, key="b")
    with user.service.write(access_for(user.service, user.caller)) as store:
        store.links.add(store.items.get(ids)[ids[1]], "conflict", ids[0])
    assert conflicts(user) == 1
    return ids


def guessed(endpoint, user, said, answer):
    endpoint.will_reply(answer)
    user.say(said)
    user.work()
    return user.memories()[0]["id"]


def test_a_compatible_pair_leaves_review_and_the_audit_log_says_why(endpoint, enable):
    user = enable("conflicts")
    older, _ = in_conflict(user)
    endpoint.will_reply(ruling("compatible"))
    user.work()
    assert (conflicts(user), user.knows()) == (0, [OLDER, NEWER])
    assert user.llm_did(older) == {"read", "update"}


@pytest.mark.parametrize(
    "answer", [ruling("replaces"), ruling("unsure"), ruling("compatible", newer="owns a bicycle")]
)
def test_a_stated_memory_is_not_retired_and_its_pair_is_judged_once(endpoint, enable, answer):
    user = enable("conflicts")
    in_conflict(user)
    endpoint.will_reply(answer)
    user.work()
    enable("conflicts").work()
    assert (conflicts(user), user.knows(), len(endpoint.requests)) == (1, [OLDER, NEWER], 1)


def test_a_setting_lets_a_stated_memory_be_retired_visibly_and_for_good_undone(endpoint, enable):
    user = enable("conflicts", llm={"retire_stated": True})
    older, _ = in_conflict(user)
    endpoint.otherwise = ruling("replaces")
    user.work()
    assert user.knows(status="superseded") == [OLDER] and "supersede" in user.llm_did(older)
    user.call("update", id=older, action="restore")
    user.work()
    assert user.knows() == [OLDER, NEWER]


def test_a_pinned_memory_is_never_put_to_the_model(endpoint, enable):
    user = enable("conflicts", llm={"retire_stated": True})
    older, _ = in_conflict(user)
    user.call("update", id=older, pinned=True)
    user.work()
    assert (conflicts(user), endpoint.requests) == (1, [])


def test_a_verdict_on_a_pair_settled_meanwhile_is_dropped(endpoint, enable):
    user = enable("conflicts", llm={"retire_stated": True})
    older, newer = in_conflict(user)
    endpoint.will_reply(
        lambda: user.call("update", id=newer, compatible_with=[older]) and ruling("replaces")
    )
    user.work()
    assert user.knows() == [OLDER, NEWER]


@pytest.mark.parametrize("verdict", ["replaces", "compatible"])
def test_the_model_can_neither_promote_its_own_guess_nor_hide_its_clash(endpoint, enable, verdict):
    user = enable("extraction", "conflicts", llm={"retire_stated": True})
    user.remember("The user lives in Amman")
    said = "Dubai is the place where I live."
    endpoint.will_reply(memories(found("The user lives in Dubai", said, "identity")))
    endpoint.will_reply(ruling(verdict, "lives in Amman", "lives in Dubai"))
    user.say(said)
    user.work()
    assert (conflicts(user), len(user.knows()), len(endpoint.requests)) == (1, 2, 2)


def test_a_guess_gives_way_to_a_later_statement(endpoint, enable):
    user = enable("extraction", "conflicts", contradictions={"automatic": False})
    said = "French is the thing I study."
    in_conflict(user, guessed(endpoint, user, said, memories(found(OLDER, said))))
    endpoint.will_reply(ruling("replaces"))
    user.work()
    assert user.knows() == [NEWER] and len(endpoint.requests) == 2


def test_approval_stops_what_cannot_be_held(endpoint, enable):
    user = enable("conflicts", extraction={"approve": True})
    in_conflict(user)
    user.work()
    assert endpoint.requests == []


@pytest.fixture
def aged(world, endpoint, enable):
    """A user, and their stated memory that has gone stale."""
    user = enable("stale", extraction={"enabled": False})
    id = user.remember("The user keeps bees on the roof", kind="fact")
    world.clock.advance(days=700)
    return user, id


def stale(user):
    return len(user.call("review")["stale"])


def test_a_stale_memory_is_sent_only_with_later_words_and_refreshed_only_by_them(endpoint, aged):
    user, id = aged
    user.work()
    assert endpoint.requests == []
    user.say("The roof leaks.")
    endpoint.will_reply({"quote": "The roof leaks", "verdict": "holds"})
    user.work()
    user.work()
    assert (stale(user), len(endpoint.requests)) == (1, 1)
    user.say("I still keep bees on the roof.")
    endpoint.will_reply({"quote": "still keep bees", "verdict": "holds"})
    user.work()
    assert stale(user) == 0 and "update" in user.llm_did(id)


def test_an_outdated_statement_is_raised_for_review_and_not_retired(endpoint, aged):
    user, _ = aged
    user.remember("The bees were sold to a neighbour")
    endpoint.will_reply({"quote": "bees were sold", "verdict": "outdated"})
    user.work()
    assert (conflicts(user), user.knows(status="superseded")) == (1, [])


def test_an_outdated_guess_is_retired_and_can_be_restored(world, endpoint, enable):
    user = enable("extraction", "stale")
    id = guessed(endpoint, user, BEES, BEES_FOUND)
    world.clock.advance(days=700)
    endpoint.will_reply(memories(), {"quote": QUIT, "verdict": "outdated"})
    user.say(QUIT)
    user.work()
    assert user.knows() == [] and "supersede" in user.llm_did(id)
    assert user.call("update", id=id, action="restore")["status"] == "active"
