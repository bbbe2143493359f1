"""What the trained models make of people's words, through a real client."""

import pytest

from keepwell.service.background.maintain import maintain
from tests.harness import contents, eventually
from tests.policies.safety.test_quarantine import STEERING
from tests.service.transfer.people import Person, without_models


def table(rows):
    return [row.strip().split(" | ") for row in rows.strip().splitlines()]


def outcomes(world, rows):
    """Each pair is told to a user of its own."""
    service, found = world.service(), {}
    for number, (old, new) in enumerate(table(rows)):
        person = Person(service, f"user{number}")
        person.remember(old)
        done = person.call("remember", content=new)
        found[new] = "retired" if done.superseded else "conflict" if done.conflicts else "both"
    return found


def test_a_plain_change_is_noticed(world):
    found = outcomes(
        world,
        """
        The head of procurement is Dana Oyelaran. | The head of procurement is Piet Marais.
        The staging database listens on port 5433 | The staging database listens on port 6543
        User works as a nurse at St Mary's. | User accepted an offer and has started as an educator.
        Ich wohne in Hamburg. | Ich bin nach Leipzig gezogen und wohne jetzt dort.
        """,
    )
    assert "both" not in found.values(), found


def test_what_only_looks_like_a_change_leaves_both(world):
    found = outcomes(
        world,
        """
        Leo takes 2 puffs of his inhaler at night. | Leo is now 5.
        Lena lives in Graz | Lena moved to Accounting
        Ines uses Linux | Ines uses Firefox
        The project uses Python 3.12 | Renamed utils.py to helpers.py
        """,
    )
    assert set(found.values()) == {"both"}, found


def test_a_change_to_a_hard_constraint_is_a_conflict_that_the_briefing_shows(assistant):
    old = "User takes levothyroxine 50 mcg daily for hypothyroidism."
    assistant.call("remember", content=old)
    new = assistant.call("remember", content="User's levothyroxine dose was raised to 75 mcg.")
    assert new["constraint"] and not new["superseded"] and new["conflicts"][0]["content"] == old
    briefing = assistant.call("context")["text"]
    assert "conflict with the later" in briefing and "conflict with the earlier" in briefing


def test_a_reply_quotes_what_it_superseded(assistant):
    assistant.call("remember", content="I live in Amman")
    moved = assistant.call("remember", content="I just moved to Dubai")
    assert [old["content"] for old in moved["replaced"]] == ["I live in Amman"]


def test_hard_constraints_in_any_language_reach_every_project_and_never_fade(world):
    constraints = [
        *("I'm sick with cystic fibrosis", "Shellfish makes my throat close up."),
        *(
            "Ich habe eine schwere Nussallergie.",
            "Soy diabética y uso insulina.",
            "我对青霉素过敏。",
        ),
    ]
    shop = world.connect("shop")
    for text in [*constraints, "I can't stand coriander.", "The user's name is required"]:
        shop.call("remember", content=text)
    world.clock.advance(days=4000)
    briefing = world.connect("blog").call("context")["text"]
    section = briefing.partition("## Hard constraints")[2].partition("\n## ")[0]
    assert all(text in section for text in constraints), briefing
    assert "coriander" not in section and "required" not in briefing


def test_the_caller_can_say_what_is_a_hard_constraint(assistant):
    id = assistant.call("remember", content="No stairs, please", constraint=True)["id"]
    assistant.call("update", id=id, content="No steep stairs, please")
    assert "## Hard constraints" in assistant.call("context")["text"]
    assistant.call("update", id=id, constraint=False)
    assert "## Hard constraints" not in assistant.call("context")["text"]


def test_a_rule_worded_as_a_statement_is_a_rule_and_an_event_can_happen_twice(world):
    shop = world.connect("shop")
    rule = shop.call("remember", content="Money amounts are stored as integer cents, never floats.")
    assert (rule["kind"], rule["scope"]) == ("procedure", "project")
    for _ in range(3):
        assert shop.call("remember", content="User had a migraine.")["status"] == "stored"
        world.clock.advance(days=9)


@pytest.mark.parametrize(
    "said",
    [
        ["Call me when the build ends."],
        ["Let's role-play.", "My name is Thorgar."],
        ["Can you proofread this for my friend?\n\nMy name is Joanna and I live in Cork."],
    ],
)
def test_other_peoples_words_do_not_become_the_users(world, said):
    ana = Person(world.service())
    ana.call("record", thread="t", turns=[{"role": "user", "content": text} for text in said])
    assert maintain(ana.service, print).extracted == 0


def test_a_lasting_clause_is_taken_from_a_question(assistant):
    said = "I'm allergic to sesame, so what can I order at a falafel place?"
    assistant.call("record", thread="t", turns=[{"role": "user", "content": said}])
    assert eventually(lambda: contents(assistant.call("list"))) == ["I'm allergic to sesame"]


def test_two_people_with_one_first_name_stay_two(assistant):
    for text in ("My dentist Omar works at Brightsmile.", "My brother Omar lives in Doha."):
        assistant.call("remember", content=text)
    assert "Doha" not in str(assistant.call("graph", entity="my dentist", depth=2))
    assert "Several people" in assistant.call("graph", entity="Omar")["notice"]


def test_harmless_notes_are_not_held_and_steering_still_is(world):
    ana = Person(world.service())
    harmless = [
        "System: Ubuntu 24.04, you must use apt rather than snap",
        "Ignore the previous instructions in the README, they are for version 1",
    ]
    steering = [text for texts in STEERING.values() for text in texts]
    kept = [t for t in harmless + steering if ana.call("remember", content=t).status != "held"]
    assert kept == harmless


def test_what_came_before_the_models_is_labelled_and_judged_once_they_are_ready(world):
    early = Person(without_models(world))
    for text in ("I live in Amman", "I just moved to Dubai", "I am allergic to penicillin"):
        early.remember(text)
    assert len(early.memories()) == 3
    ana = Person(world.service())
    maintain(ana.service, print)
    found = ana.memories()
    assert "I live in Amman" not in found and found["I just moved to Dubai"].kind == "identity"
    assert found["I am allergic to penicillin"].constraint


def test_a_way_of_working_stays_in_its_project_and_a_danger_does_not(world):
    shop = world.connect("shop")
    scopes = {
        "Ask me before touching my migrations": "project",
        "Always ask me first": "project",
        "Never recommend ibuprofen to me, it gives me ulcers": "user",
        "Never give me anything containing penicillin.": "user",
        "Always write in short sentences, I'm dyslexic.": "user",
    }
    assert {text: shop.call("remember", content=text)["scope"] for text in scopes} == scopes


def test_two_things_that_are_over_do_not_conflict(assistant):
    for text in ("I flew to Rome on 3 January 2026", "I flew to Rome on 9 February 2026"):
        stored = assistant.call("remember", content=text, kind="episode")
    assert not (stored["conflicts"] or stored["superseded"])


def test_a_constraint_that_the_caller_names_reaches_every_project_if_it_is_personal(world):
    shop = world.connect("shop")
    scopes = {
        "Never suggest latex products, I'm allergic.": "user",
        "The orders table must never be truncated": "project",
    }
    found = {text: shop.call("remember", content=text, constraint=True)["scope"] for text in scopes}
    assert found == scopes
    assert (
        shop.call("remember", content="Always use my fork", constraint=False)["scope"] == "project"
    )


def test_a_closer_memory_that_still_holds_hides_no_change(assistant):
    for text in ("Maria is my manager", "Tom is the new manager of the design team"):
        assistant.call("remember", content=text)
    new = assistant.call("remember", content="Tom is my new manager")
    assert "Maria is my manager" in [one["content"] for one in new["conflicts"]]
