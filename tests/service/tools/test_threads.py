import json

from tests.harness import contents, eventually, ids, refusal

QUIET = {"extraction": {"enabled": False}}


def say(*texts, role="user", **fields):
    return [{"role": role, "content": text, **fields} for text in texts]


def test_a_turn_is_recalled_with_its_thread_speaker_and_ref(world):
    assistant = world.connect(**QUIET)
    turn = say("We booked the ferry to Naxos", speaker="Ana", ref="a1", at="2025-07-01")
    assert assistant.call("record", thread="trip", turns=json.dumps(turn))["recorded"] == 1
    assistant.call("remember", content="Ferries make me seasick")
    (found,) = assistant.call("recall", query="which boat did we book?", search="turns")["results"]
    expected = {"type": "turn", "thread": "trip", "speaker": "Ana", "ref": "a1", "source": "user"}
    assert expected.items() <= found.items() and found["at"].startswith("2025-07-01")
    assert len(assistant.call("recall", query="ferry")["results"]) == 2
    assert contents(assistant.call("recall", query="ferry", search="memories")) == [
        "Ferries make me seasick"
    ]


def test_recording_a_ref_again_changes_nothing(assistant):
    turns = say("Hello", ref=1) + say("Changed", ref="1")
    assert assistant.call("record", thread="t", turns=turns)["recorded"] == 1
    assert assistant.call("record", thread="t", turns=turns)["recorded"] == 0
    assert assistant.call("record", thread="other", turns=turns)["recorded"] == 1
    assert "Changed" not in assistant.read("memory://thread/t")


def test_one_bad_turn_or_too_many_store_nothing(assistant):
    assert "turns.1.at" in refusal(
        assistant, "record", thread="t", turns=say("A") + say("B", at="soon")
    )
    assert "turns.0.role" in refusal(assistant, "record", thread="t", turns=say("A", role="bot"))
    assert "the limit is 500" in refusal(assistant, "record", thread="t", turns=say("A") * 501)
    assert assistant.read("memory://threads") == "No threads."


def test_a_long_turn_is_found_by_any_of_its_sentences(world):
    assistant = world.connect(**QUIET)
    filler = "The quarterly report covers sales, costs and staffing in some detail. " * 12
    facts = {
        "what is my dog called?": "Our puppy is named Biscuit.",
        "which instrument am I learning?": "I started cello lessons.",
        "where are we going on holiday?": "We fly to Crete for our vacation.",
    }
    assistant.call("record", thread="long", turns=say(filler.join(f"{f} " for f in facts.values())))
    assistant.call("record", thread="other", turns=say("The printer is jammed", "Lunch is at noon"))
    for query, fact in facts.items():
        assert fact in contents(assistant.call("recall", query=query))[0]


def test_a_thread_resource_pages_back_through_a_long_conversation(world):
    assistant = world.connect(models=False, **QUIET)
    assistant.call("record", thread="a/b c", turns=say(*(f"Line {n}" for n in range(150))))
    assert '"a/b c"' in assistant.read("memory://threads")
    page, seen = assistant.read("memory://thread/a%2Fb%20c"), []
    while "?before=" in page:
        seen.append(page)
        page = assistant.read("memory://thread/a%2Fb%20c?before=" + page.rpartition("=")[2])
    assert seen and all("".join([*seen, page]).count(f'"Line {n}"') == 1 for n in range(150))


def test_forgetting_a_thread_erases_its_turns_summary_name_and_extracted_memories(world, assistant):
    assistant.call(
        "record", thread="confession", turns=say("I'm allergic to quinces."), summary="Marmots"
    )
    assistant.call("record", thread="kept", turns=say("Nice weather"))
    eventually(lambda: assistant.call("list")["total"])
    preview = assistant.call("forget", thread="confession")
    assert preview["forgotten"] == [] and world.files_holding("quince")
    assert len(assistant.call("forget", confirm=preview["confirm"])["derived"]) == 1
    assert world.files_holding("quince", "marmot", "confession") == []
    assert "Nice weather" in assistant.read("memory://thread/kept")


def test_an_agents_own_thread_stays_its_own_when_continued(world):
    assistant = world.connect("shop")
    assistant.call("record", thread="t", turns=say("One"), scope="agent")
    assert assistant.call("record", thread="t", turns=say("Two"))["scope"] == "agent"
    assert ids(world.connect("shop", agent="other").call("recall", query="Two")) == []


def test_a_summary_is_asked_for_and_an_extractive_one_serves_until_then(world):
    assistant = world.connect(models=False, **QUIET)
    turns = say("We decided to migrate the billing database to PostgreSQL 17 in Frankfurt.")
    turns += say(*(f"Okay, step {n} is done, go on" for n in range(40)))
    assert not assistant.call("record", thread="t", turns=turns[:5])["summary_due"]
    assert assistant.call("record", thread="t", turns=turns[5:])["summary_due"]
    before = assistant.call("context", thread="t", max_tokens=400)
    assert (
        "PostgreSQL 17" in before["text"]
        and "step 39" in before["text"]
        and before["tokens"] <= 400
    )
    assert before["text"].index("step 38") < before["text"].index("step 39")
    assert not assistant.call("record", thread="t", summary="Billing is moving house.")[
        "summary_due"
    ]
    after = assistant.call("context", thread="t", max_tokens=400)["text"]
    assert "Billing is moving house." in after and "PostgreSQL" not in after
