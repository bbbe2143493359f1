"""Text is stored as it was said, and what its dates meant is shown beside it."""

from keepwell.text.framing import unframe
from tests.harness import contents, eventually

TOMORROW = [{"words": "tomorrow", "means": "2026-03-11"}]
SHOWN = '"tomorrow" = 2026-03-11'


def text_of(assistant, tool, **arguments):
    return assistant.request("call_tool", tool, arguments).content[0].text


def test_every_tool_shows_the_text_as_said_and_the_date_beside_it(assistant):
    said = "Dentist with Sara Haddad tomorrow"
    stored = assistant.call("remember", content=said)
    views = [
        stored,
        *assistant.call("recall", query="dentist")["results"],
        *assistant.call("list")["memories"],
        *assistant.call("graph", entity="Sara Haddad")["memories"],
        assistant.call("update", id=stored["id"], pinned=True),
    ]
    assert [(view["content"], view["dates"]) for view in views] == [(said, TOMORROW)] * 5
    texts = [
        text_of(assistant, "remember", content=said),
        text_of(assistant, "recall", query="dentist"),
        text_of(assistant, "list"),
        text_of(assistant, "context"),
        assistant.request("read_resource", f"memory://item/{stored['id']}").contents[0].text,
    ]
    assert all("2026-03-11" in text and f'"{said}"' in text for text in texts)
    assert all(SHOWN in text and not unframe(text).text for text in texts[:4])


def test_a_title_gains_no_date(assistant):
    stored = assistant.call("remember", content="My favourite film is The Day After Tomorrow")
    assert stored["content"] == "My favourite film is The Day After Tomorrow"
    assert "dates" not in stored


def test_a_weekday_with_that_day_as_its_start_means_that_day(assistant):
    stored = assistant.call(
        "remember", content="Went to pottery on Tuesday", valid_from="2026-02-24"
    )
    assert stored["dates"] == [{"words": "Tuesday", "means": "2026-02-24"}]


def test_the_same_words_on_two_days_are_two_facts_and_each_is_found_by_its_day(world, assistant):
    first = assistant.call("remember", content="Dentist tomorrow")
    assert assistant.call("remember", content="Dentist tomorrow")["id"] == first["id"]
    world.clock.advance(days=7)
    second = assistant.call("remember", content="Dentist tomorrow")
    assert (second["status"], second["superseded"]) == ("stored", [])
    assert assistant.call("review")["duplicates"] == []
    assert len(assistant.call("recall", query="dentist")["results"]) == 2
    for day, memory in (("2026-03-11", first), ("2026-03-18", second)):
        assert assistant.call("recall", query=day)["results"][0]["id"] == memory["id"]


def test_a_memory_with_its_date_written_in_stays_so_and_knows_its_repeat(assistant):
    old = assistant.call("remember", content="Dentist tomorrow (2026-03-11)")
    again = assistant.call("remember", content="Dentist tomorrow")
    assert (again["id"], again["content"]) == (old["id"], "Dentist tomorrow (2026-03-11)")
    assert "dates" not in again


def test_an_edit_or_a_move_keeps_what_the_words_meant(world):
    assistant = world.connect(project="shop")
    id = assistant.call("remember", content="Dentist tomorrow", scope="project")["id"]
    world.clock.advance(days=5)
    assert assistant.call("update", id=id, content="Dentist tomorrow at 3")["dates"] == TOMORROW
    assert assistant.call("update", id=id, scope="user")["dates"] == TOMORROW
    edited = assistant.call("update", id=id, content="Dentist next month")
    assert edited["dates"] == [{"words": "next month", "means": "2026-04"}]
    (whole,) = assistant.call("list", ids=[id])["memories"]
    assert [old["dates"] for old in whole["history"]] == [TOMORROW, TOMORROW]


def test_an_extracted_memory_counts_from_the_day_of_its_turn(assistant):
    turn = {"role": "user", "content": "I moved to Lisbon last month.", "at": "2025-06-15"}
    assistant.call("record", thread="chat", turns=[turn])
    eventually(lambda: contents(assistant.call("list")))
    (memory,) = assistant.call("list")["memories"]
    assert memory["content"] == "I moved to Lisbon last month."
    assert memory["dates"] == [{"words": "last month", "means": "2025-05"}]
