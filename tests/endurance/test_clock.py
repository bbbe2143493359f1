"""A clock that jumps back. tests/service/tools/test_time.py has what it means for supersession."""

import pytest

from tests.harness import contents, ids


@pytest.fixture
def assistant(world):
    return world.connect(models=False)


def test_every_tool_still_shows_what_was_stored_before_the_jump(world, assistant):
    fact = "My sister Sara works at Acme"
    id = assistant.call("remember", content=fact)["id"]
    assistant.call("record", thread="chat", turns=[{"role": "user", "content": "Walrus sighted"}])
    assistant.call("core", label="persona", action="set", text="Be brief.")
    world.clock.advance(days=-400)

    assert contents(assistant.call("recall", query="Acme")) == [fact]
    assert contents(assistant.call("recall", query="walrus")) == ["Walrus sighted"]
    assert assistant.call("list", ids=[id])["memories"][0]["strength"] == 1
    assert assistant.call("graph", entity="Sara")["relations"]
    assert assistant.call("review")["stale"] == []
    briefing = assistant.call("context", query="Acme", thread="chat")["text"]
    assert all(text in briefing for text in (fact, "Walrus", "Be brief."))
    assert "Coming up" not in briefing


def test_turns_and_edits_keep_the_order_in_which_they_came(world, assistant):
    id = assistant.call("remember", content="Draft one")["id"]
    for word in ("two", "three", "four"):
        assistant.call("record", thread="chat", turns=[{"role": "user", "content": f"Turn {word}"}])
        assistant.call("update", id=id, content=f"Draft {word}")
        world.clock.advance(days=-1)

    thread = assistant.read("memory://thread/chat")
    assert thread.index("Turn two") < thread.index("Turn three") < thread.index("Turn four")
    (memory,) = assistant.call("list", ids=[id])["memories"]
    assert [old["content"] for old in memory["history"]] == [
        "Draft one",
        "Draft two",
        "Draft three",
    ]
    assert (memory["content"], memory["status"]) == ("Draft four", "active")


def test_retiring_replacing_and_forgetting_take_effect_at_once(world, assistant):
    retired, replaced, forgotten = (
        assistant.call("remember", content=f"Crate {name} holds bolts")["id"]
        for name in ("alpha", "beta", "gamma")
    )
    world.clock.advance(days=-400)
    assistant.call("update", id=retired, action="retire")
    new = assistant.call("remember", content="The yard is closed", replaces=[replaced])["id"]
    assert assistant.call("forget", ids=[forgotten])["erasure"] == "done"
    for days in (0, 399, 2):
        world.clock.advance(days=days)
        assert ids(assistant.call("list")) == [new]


def test_a_briefing_made_while_the_clock_was_ahead_is_not_kept(world, assistant):
    assistant.call("remember", content="The permit is valid", expires_at="2026-04-01")
    world.clock.advance(days=400)
    assert "permit" not in assistant.call("context")["text"]
    world.clock.advance(days=-400)
    assert "permit" in assistant.call("context")["text"]
