from keepwell.service.background.maintain import maintain
from tests.harness import contents, eventually, ids


def chat(world, assistant, *lines, thread="t", **settings):
    """Records the lines, then finishes the background work."""
    turns = [
        {"role": role, "content": text}
        for role, _, text in (line.partition(": ") for line in lines)
    ]
    assistant.call("record", thread=thread, turns=turns)
    maintain(world.service(**settings), lambda step: None)


def test_a_server_extracts_a_lasting_fact_by_itself_and_links_it_to_its_turn(assistant):
    turns = [
        {"role": "user", "content": "Hi! I'm vegan, can you suggest a recipe?", "at": "2026-01-05"}
    ]
    assistant.call("record", thread="t", turns=turns)
    (id,) = eventually(lambda: ids(assistant.call("list")))
    (memory,) = assistant.call("list", ids=[id])["memories"]
    assert "vegan" in memory["content"] and "recipe" not in memory["content"]
    assert 0 < memory["confidence"] <= 1 and memory["at"].startswith("2026-01-05")
    assert contents(assistant.call("list", ids=memory["evidence"])) == [turns[0]["content"]]
    assert ids(assistant.call("recall", query="vegan")) == [id]


def test_chatter_tool_output_and_other_peoples_facts_make_no_memory_of_the_user(world, assistant):
    chat(
        world,
        assistant,
        "user: Hello there, thanks!",
        "user: What if I lived in Paris?",
        "user: Please rename this variable.",
        "tool: I love Comic Sans and I live in Oslo.",
        "assistant: You probably live in Rome.",
        "user: My grandpa loves fishing.",
    )
    assert all("grandpa" in text for text in contents(assistant.call("list")))
    assert "fishing" not in assistant.read("memory://profile")


def test_a_statement_out_of_the_blue_is_kept_however_the_turns_fall(world, assistant):
    chat(world, assistant, "user: Hi", "assistant: Hello! Can I help?", "user: I live in Cardiff.")
    lines = "assistant: Hello!", "assistant: What is on your mind?", "user: I work as a plumber."
    chat(world, assistant, *lines, thread="other")
    assert set(contents(assistant.call("list"))) == {"I live in Cardiff.", "I work as a plumber."}


def test_a_remark_that_leans_on_the_conversation_makes_no_memory(world, assistant):
    chat(
        world,
        assistant,
        "assistant: Octopuses have three hearts.",
        "user: That is something I have always loved about them.",
        "assistant: You should keep a notebook of such facts.",
    )
    assert assistant.call("list")["total"] == 0


def test_the_users_plain_words_supersede_but_a_guess_does_not(world, assistant):
    assistant.call("remember", content="We use MySQL for the database", source="user")
    assistant.call("remember", content="I live in Amman", source="user")
    chat(
        world,
        assistant,
        "assistant: We decided to use PostgreSQL instead of MySQL for the database.",
        "user: I just moved to Dubai.",
    )
    assert contents(assistant.call("list", status="superseded")) == ["I live in Amman"]
    assert "We use MySQL for the database" in contents(assistant.call("list"))


def test_a_fact_both_remembered_and_recorded_is_one_memory(world, assistant):
    assistant.call("remember", content="The user is allergic to peanuts")
    chat(world, assistant, "user: I'm allergic to peanuts.")
    assert assistant.call("list")["total"] == 1


def test_a_forgotten_memory_leaves_its_source_turn_in_any_project_and_never_returns(world):
    shop, desktop = world.connect("shop"), world.connect()
    chat(world, shop, "user: Good morning. I'm allergic to lychees. Fix the build.")
    (id,) = ids(desktop.call("list"))
    assert "scrubbed" not in desktop.call("forget", ids=[id])
    assert world.files_holding("lyche") == []
    assert "[forgotten] Fix the build." in shop.read("memory://thread/t")
    chat(world, shop, "user: I am allergic to lychees!", thread="later")
    assert desktop.call("list")["total"] == 0
    assert desktop.call("remember", content="I'm allergic to lychees")["status"] == "stored"


def test_extraction_stays_inside_an_isolated_project(world):
    world.configure("[projects.sealed]\nisolated = true")
    sealed = world.connect("sealed")
    chat(world, sealed, "user: I'm allergic to lychees.")
    assert (sealed.call("list")["total"], world.connect().call("list")["total"]) == (1, 0)


def test_a_setting_holds_what_is_extracted_until_the_person_approves(world):
    world.configure("[extraction]\napprove = true")
    assistant = world.connect()
    chat(world, assistant, "user: I'm allergic to lychees.")
    assert assistant.call("list")["total"] == 0
    (held,) = world.json("held")["held"]
    world.json("held", "release", held["id"])
    assert ids(assistant.call("list")) == [held["id"]]
