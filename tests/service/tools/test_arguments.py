"""Arguments as models really send them."""

import pytest

from keepwell.domain import InvalidInput
from keepwell.service.admin.api_tokens import NewToken
from keepwell.service.admin.members import Roster
from tests.harness import contents, refusal


@pytest.fixture
def assistant(world):
    return world.connect(models=False)


@pytest.mark.parametrize("null", ["null", "None", "undefined", " NULL ", "nil", "N/A"])
def test_a_word_for_nothing_in_any_optional_argument_leaves_it_out(assistant, null):
    id = assistant.call("remember", content="I am allergic to nuts", key=null, tags=["food"])["id"]
    needed = {
        "remember": {"content": "I like tea"},
        "recall": {"query": "nuts"},
        "update": {"id": id, "pinned": True},
        "record": {"thread": "chat", "summary": "We talked."},
        "graph": {"entity": "Sara"},
        "forget": {"ids": ["m_000000000000"]},
    }
    for tool in assistant.request("list_tools").tools:
        given = dict.fromkeys(tool.input_schema["properties"], null) | needed.get(tool.name, {})
        assistant.call(tool.name, **given)
    listed = assistant.call("list")["memories"]
    assert [(one["content"], one["tags"], one["scope"], one.get("key")) for one in listed] == [
        ("I like tea", [], "user", None),
        ("I am allergic to nuts", ["food"], "user", None),
    ]


def test_turns_with_null_for_a_ref_are_not_one_turn(assistant):
    nulls = {"speaker": "None", "at": "null", "ref": "null"}
    turns = [{"role": "user", "content": text, **nulls} for text in ("null", "None")]
    assert assistant.call("record", thread="chat", turns=turns)["recorded"] == 2


def test_text_that_a_call_needs_is_taken_as_it_is(assistant):
    assert assistant.call("remember", content="None")["content"] == "None"
    assert contents(assistant.call("recall", query="None")) == ["None"]
    block = {"label": "blockers", "scope": "user"}
    assert assistant.call("core", action="set", text="None", **block)["blocks"][0]["text"] == "None"
    edited = assistant.call("core", action="replace", old_text="None", text="null", **block)
    assert edited["blocks"][0]["text"] == "null"


@pytest.mark.parametrize("tags", [["null"], [None], "[None]", "['null']", "[null]"])
def test_a_list_of_nothing_clears_no_tags(assistant, tags):
    id = assistant.call("remember", content="I throw pots", tags=["kiln", "None"])["id"]
    assert assistant.call("update", id=id, tags=tags, pinned=True)["tags"] == ["kiln"]
    assert assistant.call("update", id=id, tags="[]")["tags"] == []


def test_a_list_is_read_however_it_is_written(assistant):
    id = assistant.call("remember", content="I throw pots")["id"]
    for tags in [
        "['kiln', 'glaze']",
        "('kiln', 'glaze')",
        "{'kiln', 'glaze'}",
        "[kiln, glaze]",
        "'kiln', 'glaze'",
        '"kiln", "glaze"',
        "[“kiln”, “glaze”]",
        '["kiln", "glaze",]',
        "['kiln', null, 'glaze']",
        "kiln\nglaze",
        '"[\\"kiln\\", \\"glaze\\"]"',
        ["['kiln', 'glaze']"],
    ]:
        assert assistant.call("update", id=id, tags=tags)["tags"] == ["kiln", "glaze"], tags
    assert assistant.call("update", id=id, tags="'90s, c++")["tags"] == ["'90s", "c++"]
    assert contents(assistant.call("list", ids=f"['{id}']")) == ["I throw pots"]
    turns = "[{'role': 'user', 'content': \"It's fired, at last\", 'speaker': None}]"
    assert assistant.call("record", thread="chat", turns=turns)["recorded"] == 1


def test_a_broken_list_is_refused_and_nothing_is_stored(assistant):
    for tags in ["['kiln', 'gla", "['kiln, 'glaze]", "[kiln, glaze", "[" * 5_000]:
        assert "send a JSON array" in refusal(assistant, "remember", content="Pots", tags=tags)
    assert contents(assistant.call("list")) == []


def test_a_word_for_nothing_grants_nobody_more_than_was_meant():
    token = NewToken.parse({"user": "ana", "agent": "none", "projects": ["none"]})
    assert (token.agent, token.projects) == ("none", ["none"])
    with pytest.raises(InvalidInput, match="role"):
        Roster.parse({"project": "shop", "user": "ben", "role": "none"})
