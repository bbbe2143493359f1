"""While memory is paused, an assistant changes nothing and the person adds nothing."""

import pytest

from tests.harness import contents, refusal


@pytest.fixture
def assistant(world):
    return world.connect(project="shop", models=False)


def test_an_assistant_can_only_recall_and_forget(world, assistant):
    tea, cat = (
        assistant.call("remember", content=text, tags=["home"], scope="user")["id"]
        for text in ("I like green tea", "I have a cat")
    )
    assistant.call("core", label="persona", action="set", text="Be brief.")
    before = assistant.call("list"), assistant.call("core", label="persona")
    assert world.run("pause").returncode == 0
    for change in [
        *({"action": action} for action in ("retire", "confirm", "restore")),
        *({name: [cat]} for name in ("replaces", "compatible_with")),
        *({"scope": "project"}, {"pinned": True}, {"kind": "fact"}, {"importance": 1}),
        *({"tags": []}, {"expires_at": "2026-03-11"}, {"content": "I like tea"}),
    ]:
        assert "paused" in refusal(assistant, "update", id=tea, **change)
    assert "paused" in refusal(assistant, "core", label="persona", action="set", text="")
    assert (assistant.call("list"), assistant.call("core", label="persona")) == before
    assert contents(assistant.call("recall", query="tea")) == ["I like green tea"]
    assert assistant.call("forget", ids=[cat])["forgotten"] == [cat]


def test_the_person_can_tidy_but_not_add(world, assistant):
    id = assistant.call("remember", content="I like green tea", tags="a, b", scope="user")["id"]
    assistant.call("core", label="persona", action="set", text="Be brief. Use metric units.")
    world.run("pause")
    tidied = world.json("update", id, "--pinned", "--tag", "a", "--content", "I like tea")
    assert (tidied["pinned"], tidied["tags"], tidied["content"]) == (True, ["a"], "I like tea")
    block = ("core", "persona", "--action", "set", "--text")
    assert world.json(*block, "Be brief.")["blocks"][0]["text"] == "Be brief."
    for adding in [
        ("update", id, "--content", "I like coffee"),
        ("update", id, "--tag", "new"),
        (*block, "Be thorough."),
    ]:
        assert "paused" in world.run(*adding).stderr
    assert world.json("update", id, "--action", "retire")["status"] == "superseded"
