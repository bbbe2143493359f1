"""What goes with a memory that is forgotten by id, and what is only offered."""

import pytest

from tests.harness import refusal

ALIKE = [
    ("I live in London", "The live demo for the London client is on 3 March at 14:00."),
    ("I live in London", "Where do I live? In London people walk fast."),
    ("I live in London", "I live in London Road, in Leeds."),
    ("The project uses Redis", "Never use Redis in this project, it lost our data"),
    ("Use Redis for the queue", "Never use Redis for the queue"),
    ("The staging server is down", '{"staging": {"server": "s1", "down": false}}'),
    ("The staging server is down", "If the staging server is down, page Sam."),
    ("Allergic to walnuts and pecans", "My sister is allergic to walnuts and pecans."),
    ("I'm allergic to walnuts", "My sister is allergic to walnuts."),
    ("Likes tea", "Tom likes tea."),
    ("Tom owes Ann 50 euros", "Ann owes Tom 50 euros."),
    ("My doctor is Ann", "My doctor is Ann's brother, and my dentist is Ann-Marie."),
    ("The freezer is set to 18 degrees", "The freezer is set to -18 degrees."),
    ("Retry when status == 503", "Retry when status != 503."),
    ("The disk has < 10 GB", "The disk has > 10 GB."),
    ("My blood type is A+", "My blood type is A-."),
    ("I write C", "I write C++ and I write C#."),
    ("We are on version 2", "We are on version 2.1."),
    ("The billing API listens on port 5432", "The billing API listens on port 6543."),
    ("London", "We fly to London, Paris and Rome."),
    ("喜欢吃香菜", "妹妹不喜欢吃香菜。"),
    ("Deploy on a Friday", "Don't ever deploy on a Friday."),
    ("The backups are encrypted", "It is false that the backups are encrypted."),
    ("I have diabetes", "I have diabetes supplies to deliver."),
    ("Tomas Vell has epilepsy", "The son of Tomas Vell has epilepsy."),
    ("我住在杭州", "我住在杭州路的酒店，明天开会。"),
    ("猫が好きです", "妹は猫が好きです。"),
]
RESTATED = [
    ("Je suis enceinte", "Oui mais je suis enceinte.", "Oui mais [forgotten]."),
    (
        "I keep newts",
        "Don't forget that I keep newts at home",
        "Don't forget that [forgotten] at home",
    ),
    ("I live in London", "i LIVE in london!", "[forgotten]"),
    ("The user lives in London.", "Hi. I live in London. Bye.", "Hi. [forgotten] Bye."),
    ("User doesn't eat pork", "As you know, I don't eat pork.", "As you know, [forgotten]."),
    ("I'm studying Welsh", "The user is studying Welsh", "[forgotten]"),
    ("I always study at night", "User always studies at night", "[forgotten]"),
    (
        "The user's locker is 12B",
        "- **my locker** is 12B\n- Buy milk",
        "- **[forgotten]\n- Buy milk",
    ),
    (
        "The launch party is at Wexcombe Hall",
        "The launch party is at Wexcombe Hall, and the caterer must be paid by Friday.",
        "[forgotten], and the caterer must be paid by Friday.",
    ),
    (
        "My psychiatrist is Dr. Okafor",
        "My psychiatrist is Dr. Okafor. Call Jo.",
        "[forgotten] Call Jo.",
    ),
    ("My psychiatrist is Dr Okafor", "So my psychiatrist is Dr. Okafor now", "So [forgotten] now"),
    (
        "I keep bees. They sting. My hive is on the roof.",
        "My hive is on the roof. They sting.",
        "[forgotten] They sting.",
    ),
    ("It is a well-known fix for lag", "Yes, it is a well known\nfix for lag", "Yes, [forgotten]"),
    ("The freezer is set to -18 degrees", "The freezer is set to −18 degrees", "[forgotten]"),
    ("我住在伦敦", "请记住我住在伦敦，明天开会。", "请记住[forgotten]，明天开会。"),
]


def test_words_in_common_are_not_enough_to_be_scrubbed(ana):
    for number, (fact, other) in enumerate(ALIKE):
        id = ana.remember(fact)
        places = [*ana.say(other, thread=f"t{number}"), ana.note(other)]
        result = ana.forget(id)
        assert [ana.text_of(id) for id in places] == [other, other]
        assert "scrubbed" not in result, fact
        ana.forget(*places)


def test_the_same_words_go_and_the_rest_of_the_text_stays(ana):
    for number, (fact, said, left) in enumerate(RESTATED):
        id = ana.remember(fact)
        places = [*ana.say(said, thread=f"t{number}"), ana.note(said)]
        assert sorted(ana.forget(id)["scrubbed"]) == sorted(places), fact
        assert [ana.text_of(id) for id in places] == [left, left]
        ana.forget(*places)


@pytest.mark.parametrize(
    ("fact", "said", "left"),
    [
        (
            "User has a peanut allergy",
            "Book a table for six, and btw peanuts give me a terrible allergy so skip the satay.",
            "Book a table for six, and [forgotten] so skip the satay.",
        ),
        (
            "User sees Dr. Okafor, a psychiatrist",
            "I moved house. My psychiatrist is Dr. Okafor. The van comes at nine.",
            "I moved house. [forgotten] The van comes at nine.",
        ),
        ("I'm allergic to lychees", "Lychees.", "[forgotten]"),
        (
            "Hat Asthma",
            "Ich habe Asthma und der Zug fährt.",
            "[forgotten] und der Zug fährt.",
        ),
        ("用户对花生过敏", "我对花生过敏而且明天要开会", "[forgotten]而且明天要开会"),
        ("The hint is marmoset", '{"hint":"marmoset","port":8443}', '[forgotten],"port":8443}'),
        (
            "User's landlord is Pruitt",
            "Book the early train to Leeds for the meeting with my landlord Pruitt",
            "Book the early train to Leeds for the meeting with my [forgotten]",
        ),
    ],
)
def test_only_the_part_of_its_source_that_a_memory_came_from_goes(ana, fact, said, left):
    (turn,) = ana.say(said)
    ana.forget(ana.remember(fact, evidence=[turn]))
    assert ana.text_of(turn) == left


def test_a_source_in_which_the_memory_cannot_be_found_is_offered_whole(ana):
    (turn,) = ana.say("Ja, genau so ist es")
    result = ana.forget(ana.remember("User is vegetarian", evidence=[turn]))
    assert [one["content"] for one in result["candidates"]] == ["Ja, genau so ist es"]


def test_edit_histories_are_scrubbed(world, ana):
    other = ana.remember("I keep an axolotl. The tank needs a new pump.")
    ana.call("update", id=other, content="The tank needs a new pump.")
    ana.note("I keep an axolotl.\nBuy milk.")
    ana.note("Buy milk.")
    assert len(ana.forget(ana.remember("The user keeps an axolotl"))["scrubbed"]) == 2
    assert world.files_holding("axolotl") == []
    (old,) = ana.call("list", ids=[other])["memories"][0]["history"]
    assert old["content"] == "[forgotten] The tank needs a new pump."


def test_another_memory_loses_a_clause_but_is_never_left_saying_something_else(world, ana):
    both = ana.remember("The project uses Redis, and the logs go to Loki")
    longer = ana.remember("The project uses Redis for rate limits only")
    result = ana.forget(ana.remember("The project uses Redis"))
    assert ana.text_of(both) == "[forgotten], and the logs go to Loki"
    assert [one["id"] for one in result["candidates"]] == [longer]
    assert [one["id"] for one in ana.call("recall", query="redis")["results"]] == [longer]


def test_a_copy_that_was_stored_on_purpose_is_only_offered(person):
    ana = person("shop")
    old = ana.remember("User plays the oboe", scope="user")
    ana.call("update", id=old, action="retire")
    current = ana.remember("I play the oboe", scope="agent")
    result = ana.forget(ana.remember("I play the oboe", scope="project"))
    assert "derived" not in result and sorted(result["mentions"]) == sorted([old, current])
    days = [
        ana.remember("User had a migraine", kind="episode", valid_from=f"2026-01-0{day}")
        for day in (1, 2)
    ]
    assert ana.forget(days[0])["mentions"] == [days[1]]


def test_a_summary_of_a_changed_turn_is_dropped_and_asked_for_again(world, ana):
    ana.say("My psychiatrist is Dr. Okafor.", *(f"Line {n}" for n in range(20)))
    ana.call("record", thread="t", summary="They see Okafor about their mental health.")
    ana.say("Lunch is at one.", thread="other", summary="Lunch was agreed.")
    assert ana.forget(ana.remember("My psychiatrist is Dr. Okafor"))["erasure"] == "done"
    assert world.files_holding("okafor", "mental health") == []
    assert ana.call("record", thread="t", turns=[{"role": "user", "content": "Hi"}])["summary_due"]
    assert "Lunch was agreed." in ana.client.read("memory://threads")


def test_a_paraphrase_is_quoted_and_its_token_removes_it_too(world, person):
    ana = person(models=True)
    ana.call("record", thread="t", summary="We met. The person suffers from depression. We left.")
    block = ana.note("Likes trains.")
    result = ana.forget(ana.remember("I have been diagnosed as clinically depressed"))
    (edit,) = result["edits"]
    assert edit["after"] == "We met. [forgotten] We left." and "depression" in edit["before"]
    assert world.files_holding("depression")
    assert ana.call("forget", confirm=result["confirm"])["erasure"] == "done"
    assert world.files_holding("depress") == [] and ana.text_of(block) == "Likes trains."


def test_a_part_of_an_offer_can_be_confirmed(ana):
    visit, road = ana.say("I saw Okafor on Friday. It rained.", "Turn left into Okafor Street.")
    result = ana.forget(ana.remember("My psychiatrist is Dr. Okafor"))
    assert "not in that preview" in refusal(
        ana.client, "forget", confirm=result["confirm"], ids="x"
    )
    assert ana.forget(visit, confirm=result["confirm"])["scrubbed"] == [visit]
    assert ana.text_of(visit) == "[forgotten] It rained."
    assert ana.text_of(road) == "Turn left into Okafor Street."


def test_clearing_a_scope_changes_nothing_outside_it(person):
    outside, shop = person(), person("shop")
    places = [*outside.say("We ship on Tuesdays."), outside.note("We ship on Tuesdays.")]
    shop.remember("We ship on Tuesdays")
    preview = shop.call("forget", scope="project")
    assert sorted(quote["id"] for quote in preview["stays"]) == sorted(places)
    shop.call("forget", confirm=preview["confirm"])
    assert {outside.text_of(id) for id in places} == {"We ship on Tuesdays."}


def test_an_assistant_cannot_edit_a_read_only_block_by_forgetting(world, person):
    block = person().note("Never send mail unasked. Be kind.", label="persona")
    world.configure("[blocks.persona]\nread_only = true")
    ana = person()
    result = ana.forget(ana.remember("Never send mail unasked"))
    assert [quote["id"] for quote in result["stays"]] == [block] and not result["confirm"]
    assert world.json("forget", ana.remember("Never send mail unasked"))["scrubbed"] == [block]


def test_a_scrubbed_memory_loses_the_tags_that_repeat_what_went(world, ana):
    ana.remember("I like rowing, and I owe money to Vandermolen", tags=["vandermolen", "sport"])
    ana.forget(ana.remember("I owe money to Vandermolen"))
    assert ana.call("list")["memories"][0]["tags"] == ["sport"]
    assert world.files_holding("vandermolen") == []


def test_a_cleared_thread_that_went_on_after_the_preview_loses_its_summary(world, ana):
    ana.say("I am divorcing Plomley")
    token = ana.call("forget", thread="t")["confirm"]
    ana.say("Clear this thread", summary="User is divorcing Plomley")
    ana.call("forget", confirm=token)
    assert world.files_holding("Plomley") == []
