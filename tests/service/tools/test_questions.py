"""Everyday questions, about any time and in any language. The clock is at Tuesday 10 March 2026."""

import pytest

from tests.harness import contents

LIFE = [
    "User bought a flat in Ghent and moved in.",
    "User's sister Anke lives in Lille.",
    "User takes ramipril 5 mg every morning.",
    "User is married to Joris.",
    "User drives a blue Skoda Octavia.",
    "User plays the cello in an amateur orchestra.",
    "I work at night",
    "Mein Hund heißt Bruno und ist ein Dackel.",
    "我的猫叫团子",
    "Søren grew up in Łódź.",
]


@pytest.fixture
def known(assistant):
    for text in LIFE:
        assistant.call("remember", content=text, valid_from="2025-06-01")
    return assistant


def found(assistant, query, **more):
    return contents(assistant.call("recall", query=query, **more))


def test_a_question_finds_its_answer_in_other_words_and_other_languages(known):
    asked = {
        "Where do I live?": 0,
        "What medication do I take?": 2,
        "Do I have a partner?": 3,
        "Welches Auto fahre ich?": 4,
        "night": 6,
        "What is my dog called?": 7,
        "猫": 8,
        "Lodz": 9,
        "Soren": 9,
    }
    assert {q: found(known, q)[:1] for q in asked} == {q: [LIFE[n]] for q, n in asked.items()}
    assert found(known, "量子力学") == []


def test_a_question_about_a_stranger_is_not_answered_with_the_users_own(known):
    assert found(known, "Which sports does Thandiwe enjoy?") == []


def test_a_question_with_a_subject_is_searched_for_whatever_time_it_names(known):
    asked = "In what order did the amateur orchestra play the cello pieces in January?"
    assert found(known, asked)[0] == LIFE[5]


def test_an_overview_goes_by_topic(known):
    results = known.call("recall", query="What do you know about me?")["results"]
    topics = [one["topic"] for one in results]
    assert len(results) == len(LIFE) and topics == sorted(topics)


def test_an_event_comes_up_and_a_time_alone_gives_only_its_own(known):
    dentist = "User has a dentist appointment on March 17, 2026 at 9:30"
    known.call("remember", content=dentist)
    known.call("remember", content="Joris's birthday is on 28 March")
    known.call("remember", content="The boiler gets its service", happens_at="2026-05-04")
    known.call("remember", content="User went to the opera on March 3, 2026.")
    coming = known.call("context")["text"].partition("## Coming up")[2].partition("\n## ")[0]
    assert "dentist" in coming and "birthday" in coming and "opera" not in coming
    assert found(known, "what's coming up next week?") == [dentist]
    assert found(known, "What happened on March 3?") == ["User went to the opera on March 3, 2026."]
    assert found(known, "What's happening in May 2026?") == ["The boiler gets its service"]


def test_a_birthday_comes_round_again(world, assistant):
    assistant.call("remember", content="Joris's birthday is on 28 March")
    world.clock.advance(days=365)
    assert "## Coming up" in assistant.call("context")["text"]


def test_an_appointment_is_found_before_it_starts_and_before_one_that_is_over(world, assistant):
    assistant.call("remember", content="User flies to Rome on 2 April 2026")
    world.clock.advance(days=60)
    later = "User flies to Oslo on 20 June 2026"
    assistant.call("remember", content=later, kind="episode", valid_from="2026-06-20")
    assert found(assistant, "when is my flight?")[0] == later


def test_the_past_is_given_when_asked_for_and_otherwise_mentioned(assistant):
    old = assistant.call("remember", content="We chose Celery because the team knew it")["id"]
    assistant.call("remember", content="Background jobs run on Temporal", replaces=[old])
    first = assistant.call("recall", query="Why did we originally choose Celery?")["results"][0]
    assert (first["id"], first["status"]) == (old, "superseded")
    assistant.call(
        "update", id=assistant.call("remember", content="I keep bees")["id"], action="retire"
    )
    nothing = assistant.call("recall", query="bees")
    assert nothing["results"] == [] and "1 superseded" in nothing["notice"]


def test_the_past_is_reached_through_what_replaced_it(known):
    old = known.call("remember", content="Everything is kept in MySQL 8")["id"]
    known.call("remember", content="Finished the move to Postgres", replaces=[old])
    assert "Everything is kept in MySQL 8" in found(known, "What did we run before Postgres?")[:3]


def test_a_day_without_its_year_is_still_to_come_whenever_it_was_arranged(assistant):
    coming = ["User booked a table for their reunion on 20 April.", "The gala is on 28 April."]
    for text in (*coming, "User went for a walk on 2 March."):
        assistant.call("remember", content=text)
    assert found(assistant, "What's coming up in April?") == coming


def test_the_end_of_a_long_text_with_no_breaks_is_found(known):
    text = "the shed roof needs new felt and the gutter leaks near the gate " * 20
    known.call("remember", content=f"{text}oh and the spare key is with the neighbour")
    assert "spare key" in found(known, "how can I get in if I am locked out?")[0]


@pytest.mark.parametrize("name", ["rcmjnkgdjpck", "kubectl"])
def test_a_question_that_names_something_stored_gets_no_general_list(known, name):
    known.call("remember", content="Always run the linter first", kind="procedure")
    note = f"Never run {name} against the live cluster"
    known.call("remember", content=note, kind="procedure")
    for query in (name, f"{name} rules", f"tell me everything about {name}"):
        results = known.call("recall", query=query)["results"]
        assert results[0]["content"] == note and "topic" not in results[0], query
