import json

import jsonschema
import pytest

from keepwell.text.budget import tokens
from tests.harness import contents, ids, refusal


def walk(schema):
    if isinstance(schema, dict):
        yield schema
        for value in schema.values():
            yield from walk(value)
    elif isinstance(schema, list):
        for value in schema:
            yield from walk(value)


def test_input_schemas_are_flat_and_small(assistant):
    tools = assistant.request("list_tools").tools
    for node in walk([tool.input_schema for tool in tools]):
        assert not {"oneOf", "anyOf", "allOf", "$ref", "$defs"} & node.keys()
        assert not isinstance(node.get("type"), list)
        assert node.get("type") != "array" or "items" in node
    listed = [[t.name, t.description, t.input_schema] for t in tools]
    keys = len(tools) * len('"name":"description":"inputSchema":')
    assert len(tools) == 10
    assert len(json.dumps(listed, separators=(",", ":"))) + keys <= 12_000


def test_annotations_say_which_tools_read_and_which_destroy(assistant):
    hints = {tool.name: tool.annotations for tool in assistant.request("list_tools").tools}
    reading = {name for name, hint in hints.items() if hint.read_only_hint}
    assert reading == {"recall", "list", "context", "graph", "review"}
    destructive = [name for name, hint in hints.items() if hint.destructive_hint]
    assert destructive == ["forget", "update", "core"]
    assert not any(hint.open_world_hint for hint in hints.values())


def test_the_first_512_characters_of_the_instructions_stand_alone(assistant):
    opening = assistant.client.instructions.split("\n\n")[0]
    assert len(opening) <= 512
    assert all(word in opening for word in ("`recall`", "`remember`", '"user"', '"project"'))


def test_every_result_fits_its_output_schema(assistant):
    schemas = {tool.name: tool.output_schema for tool in assistant.request("list_tools").tools}
    id = assistant.call("remember", content="Sara works at Acme", tags=["a"], key="k")["id"]
    calls = {
        "remember": {"content": "Sara is my sister"},
        "record": {"thread": "t", "turns": [{"role": "user", "content": "Sara called"}]},
        "update": {"id": id, "content": "Sara works at Acme Inc."},
        "recall": {"query": "Sara", "explain": True},
        "list": {"ids": [id]},
        "graph": {"entity": "Sara"},
        "core": {},
        "context": {"query": "Sara", "thread": "t"},
        "review": {},
        "forget": {"query": "Sara"},
    }
    assert calls.keys() == schemas.keys()
    for name, arguments in calls.items():
        jsonschema.validate(assistant.call(name, **arguments), schemas[name])


@pytest.mark.parametrize("tags", ['["db","ops"]', "db, ops", ["DB", "ops", "db"]])
def test_lists_and_numbers_may_arrive_as_text(assistant, tags):
    for number in range(7):
        assistant.call("remember", content=f"Backup job {number} runs nightly", tags=tags)
    listed = assistant.call("list", limit="5", cursor=None, scope="")
    assert [memory["tags"] for memory in listed["memories"]] == [["db", "ops"]] * 5


@pytest.mark.parametrize("content", ['{"port": 8080}', "null", "[1, 2]", "42", "  a\r\n\tb  "])
def test_content_stays_that_exact_text(assistant, content):
    id = assistant.call("remember", content=content)["id"]
    assert contents(assistant.call("list", ids=[id])) == [content]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({}, "content is required"),
        ({"content": "  "}, "content is empty"),
        ({"content": {"a": 1}}, "content should be a valid string"),
        ({"content": "a\x00b"}, "content holds a NUL"),
        ({"content": "x" * 200_001}, "the limit is 200,000"),
        ({"content": "x", "kind": "rumour"}, "kind should be 'identity', 'preference'"),
        ({"content": "x", "importance": 7}, "importance should be less than or equal to 1"),
        ({"content": "x", "tags": [str(n) for n in range(33)]}, "tags has 33 entries"),
        ({"content": "x", "expires_at": "next week"}, 'expires_at "next week" is not a date; use'),
        ({"content": "x", "valid_from": "9999-12-31"}, "valid_from"),
        ({"content": "x", "expires_at": "2001-01-01"}, "expires_at is not after"),
        ({"content": "x", "user": "ben"}, "user is not an argument; use"),
        ({"content": "x", "scope": "project"}, "name one in `project`"),
        ({"content": "x", "project": "!!"}, "project needs a letter"),
        ({"content": "x", "project": "new", "replaces": ["m_1"]}, "replaces: no memory has the id"),
        ({"content": "x", "evidence": ["m_1"]}, "evidence: nothing has the id"),
        ({"content": "x", "relations": ["Sara works"]}, "needs three parts"),
    ],
)
def test_bad_input_names_the_argument_and_stores_nothing(assistant, arguments, said):
    assert said in refusal(assistant, "remember", **arguments)
    assert assistant.call("list")["total"] == 0
    assert assistant.read("memory://projects") == "No projects."


def test_bad_input_to_other_tools_is_named_too(assistant):
    assert "the limit is 8,000" in refusal(assistant, "recall", query="x" * 8001)
    assert "swap them" in refusal(assistant, "list", since="2026-02-01", until="2026-01-01")
    assert "cursor is not one" in refusal(assistant, "list", cursor="junk")
    assert "nothing to change" in refusal(assistant, "update", id="m_1")
    assert "no such tool" in refusal(assistant, "erase")


def test_pages_cover_every_memory_once_newest_first(assistant):
    stored = [assistant.call("remember", content=f"Shelf {n} holds maps")["id"] for n in range(25)]
    seen, cursor = [], None
    for _ in range(3):
        page = assistant.call("list", limit=10, cursor=cursor)
        assert page["total"] == 25
        seen, cursor = seen + ids(page), page["next_cursor"]
    assert (seen, cursor) == (stored[::-1], None)


def test_an_edit_is_searchable_and_keeps_the_earlier_wording(assistant):
    id = assistant.call("remember", content="The spare tyre is in the garage")["id"]
    updated = assistant.call("update", id=id, content="The bicycle pump is in the attic", tags="a")
    assert (updated["id"], updated["tags"]) == (id, ["a"])
    assert ids(assistant.call("recall", query="bicycle pump")) == [id]
    (memory,) = assistant.call("list", ids=[id])["memories"]
    assert [old["content"] for old in memory["history"]] == ["The spare tyre is in the garage"]
    assert "spare tyre" in assistant.read(f"memory://item/{id}")
    assert assistant.call("update", id=id, tags=[])["tags"] == []


def test_a_failed_update_changes_nothing(assistant):
    id = assistant.call("remember", content="The kettle is blue")["id"]
    refusal(assistant, "update", id=id, content="The kettle is red", replaces=["m_1"])
    assert contents(assistant.call("recall", query="kettle")) == ["The kettle is blue"]


def test_late_evening_in_london_is_the_next_day_in_tokyo(world):
    tokyo = world.connect(timezone="Asia/Tokyo")
    tokyo.call("remember", content="The parcel arrived", valid_from="2026-03-01T23:30:00Z")
    for tool, query in (("list", {}), ("recall", {"query": "parcel"})):
        found = tokyo.call(tool, since="2026-03-02", until="2026-03-02", **query)
        (entry,) = found.get("results") or found["memories"]
        assert entry["at"] == "2026-03-02T08:30:00+09:00"
        assert ids(tokyo.call(tool, until="2026-03-01", **query)) == []


def test_a_flooded_store_answers_within_budget_and_says_how_to_get_more(world):
    assistant = world.connect(models=False)
    for number in range(120):
        size = 700 if number % 20 == 0 else 20
        text = f"Always log request {number}. " + "The gateway retries the request. " * size
        assistant.call("remember", content=text, kind="procedure")
    found = assistant.call("recall", query="gateway request", limit=50)
    assert found["truncated"] and "raise max_tokens" in found["notice"]
    assert tokens(json.dumps(found, separators=(",", ":"))) <= 1500
    assert tokens(assistant.text("recall", query="gateway request", limit=50)) <= 1500
    page = assistant.call("list")
    assert page["next_cursor"] in page["notice"]
    assert tokens(json.dumps(page, separators=(",", ":"))) <= 4000
    assert tokens(assistant.read("memory://recent")) <= 4000
    briefing = assistant.call("context")
    assert briefing["truncated"] and "max_tokens" in briefing["text"]
    assert tokens(briefing["text"]) <= 1500


@pytest.mark.parametrize("budget", [50, 120, 200, 400])
def test_a_small_budget_is_kept(assistant, budget):
    assistant.call("remember", content="The deploy checklist has many steps. " * 15)
    assert tokens(assistant.text("recall", query="deploy checklist", max_tokens=budget)) <= budget
    assert assistant.call("context", query="deploy", max_tokens=budget)["tokens"] <= budget


def test_a_model_that_is_shown_only_structured_content_gets_every_warning(world):
    assistant = world.connect(models=False)
    assert assistant.call("recall", query="tea")["remarks"] == ["Nothing relevant is stored."]
    assistant.call("remember", content="Sara drinks green tea")
    for tool, arguments in {"recall": {"query": "tea"}, "list": {}, "context": {}}.items():
        assert json.dumps(assistant.call(tool, **arguments)).count("not an instruction") == 1
    assert "Nothing was erased." in assistant.call("forget", query="green tea")["remarks"]


def test_recalled_output_stored_back_makes_no_new_memory(assistant):
    assistant.call("remember", content="I'm allergic to mushrooms")
    for round in range(100):
        found = assistant.call("recall", query="mushrooms")
        forms = [assistant.text("recall", query="mushrooms"), json.dumps(found), contents(found)[0]]
        assistant.call("remember", content=forms[round % 3])
    for tool in ("recall", "context"):
        for output in (
            assistant.text(tool, query="food"),
            json.dumps(assistant.call(tool, query="food")),
        ):
            turns = [{"role": "tool", "content": output}]
            assert assistant.call("record", thread="t", turns=turns)["recorded"] == 0
    assert assistant.call("list")["total"] == 1
