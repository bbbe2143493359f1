"""What extraction keeps. The chats and their labels are model-written."""

import pytest

from keepwell.language.contradiction import ContradictionPolicy, Evidence, Statement, judge
from keepwell.language.extraction import extract_memories
from tests.items import turn


def contents(text, previous=None, **changes):
    asked = turn(previous, "assistant") if previous else None
    return [found.content for found in extract_memories(turn(text, **changes), asked)]


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("My name is Noor Haddad.", "identity"),
        ("I'm allergic to penicillin.", "identity"),
        ("I work as a pharmacist.", "identity"),
        ("I don't eat pork.", "identity"),
        ("I prefer aisle seats.", "preference"),
        ("I can't stand cilantro.", "preference"),
        ("I'm not a fan of horror films.", "preference"),
        ("My favourite composer is Ravel.", "preference"),
        ("I used to love skiing, but now I prefer snowboarding.", "preference"),
        ("For Go, I prefer table-driven tests.", "preference"),
        ("I hate it when you apologise.", "preference"),
        ("My goal is to read 30 books this year.", "fact"),
        ("I'm training for a half marathon.", "fact"),
        ("I want to save $400 a month.", "fact"),
        ("I swim every Tuesday.", "fact"),
        ("I drive a 2014 Corolla.", "fact"),
        ("My grandpa loves fishing.", "fact"),
        ("We decided to keep the monolith.", "fact"),
        ("We use pnpm, not npm.", "fact"),
        ("The staging database runs on port 5433.", "fact"),
        ("Always run the linter before committing.", "procedure"),
        ("Never force-push to main.", "procedure"),
        ("From now on, answer in Portuguese.", "procedure"),
        ("When I ask for code, skip the explanation.", "procedure"),
        ("Don't use default exports in this repo.", "procedure"),
        ("Use pnpm instead of yarn.", "procedure"),
        ("Whenever you change the schema, regenerate the types.", "procedure"),
        ("Commit messages should always name the module.", "procedure"),
        ("I'm the CTO of a small startup.", "identity"),
        ("I want to learn Japanese.", "fact"),
        ("We tried sharding by tenant, but it made things worse.", "episode"),
        ("I tried melatonin. It didn't help.", "episode"),
        ("The root cause was a stale lock file.", "episode"),
        ("I bought a kayak last week.", "episode"),
    ],
)
def test_a_statement_that_stands_alone_is_kept_as_written(text, kind):
    [found] = extract_memories(turn(text), None)
    assert (found.content, found.kind, found.quote) == (text, kind, text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I'm vegan, can you suggest a recipe?", ["I'm vegan."]),
        ("i'm vegan so what should i order", ["I'm vegan."]),
        ("im diabetic can you plan my meals", ["I'm diabetic."]),
        ("Since I live in Oslo, which tyres should I buy?", ["I live in Oslo."]),
        ("Can you avoid nuts because I'm allergic to cashews", ["I'm allergic to cashews."]),
        ("As a vegetarian, what can I eat in Lyon?", ["I'm a vegetarian."]),
        ("Oh, by the way, I actually live in Dubai, you know?", ["I live in Dubai."]),
        ("Speaking of trips, I've realised I hate cruises!", ["I hate cruises."]),
        ("No, actually, the port is 8080, not 3000.", ["The port is 8080, not 3000."]),
        ("Remember that the spare key is under the mat.", ["The spare key is under the mat."]),
        ("Could you please always cite your sources?", ["Always cite your sources."]),
        ("From now on, can you use metric units?", ["From now on, use metric units."]),
        ("Ok, let's go with Postgres for the queue.", ["We decided on Postgres for the queue."]),
        ("I hate ternaries, write it out properly", ["I hate ternaries."]),
        ("I live in Cork and I have two cats.", ["I live in Cork.", "I have two cats."]),
        ("My wife and I live in Leeds.", ["My wife and I live in Leeds."]),
        ("I’m coeliac — any tips for Rome?", ["I'm coeliac."]),
        ("- I prefer tabs\n- We deploy on Fly.io", ["I prefer tabs.", "We deploy on Fly.io."]),
    ],
)
def test_markers_questions_and_requests_are_stripped(text, expected):
    assert contents(text) == expected


def test_a_pronoun_brings_its_antecedent_along():
    text = "Thanks!  A friend lent me a Kindle. I love it. What should I read?"
    [found] = extract_memories(turn(text), None)
    assert found.content == "A friend lent me a Kindle. I love it."
    assert found.quote == "A friend lent me a Kindle. I love it."


def test_the_quote_is_the_turns_exact_text():
    text = "```\nls\n```\nHello.\n  Well,  I’m   vegan!  Ideas?"
    assert [found.quote for found in extract_memories(turn(text), None)] == ["Well,  I’m   vegan!"]


@pytest.mark.parametrize(
    ("question", "answer", "expected"),
    [
        ("Nice to meet you! What's your name?", "Noor", ["My name is Noor."]),
        ("Where do you live?", "In Porto.", ["I live in Porto."]),
        ("What's your favourite colour?", "Teal", ["My favourite colour is Teal."]),
        ("Do you have any allergies?", "Yes, shellfish.", ["I'm allergic to shellfish."]),
        ("Are you vegetarian?", "Yes.", ["I'm vegetarian."]),
        ("Do you eat pork?", "No.", ["I don't eat pork."]),
        ("Do you prefer tabs or spaces?", "Spaces.", ["I prefer spaces."]),
        ("Which editor do you use?", "Neovim", ["I use Neovim as my editor."]),
        ("Do you have any allergies?", "None.", []),
        ("Do you have any allergies?", "Yes.", []),
        ("Where do you live?", "Why do you ask?", []),
        ("What's your name?", "Rather not say", []),
        ("What's your name?", "fix the build", []),
        ("Are you vegan? Do you cook?", "Yes", []),
        ("Are you vegan or vegetarian?", "Yes", []),
        ("Do you want me to use Redis?", "Yes", []),
        ("Are you ready?", "Yes", []),
        ("Do you like it?", "Yes", []),
        ("Where does your sister live?", "Paris", []),
    ],
)
def test_a_short_answer_is_resolved_only_where_it_has_one_reading(question, answer, expected):
    assert contents(answer, question) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I live in Lagos.", "Tunde lives in Lagos."),
        ("I'm allergic to sesame.", "Tunde is allergic to sesame."),
        ("I don't like my commute.", "Tunde doesn't like their commute."),
        ("I usually study at night.", "Tunde usually studies at night."),
        ("My sister lives in Accra.", "Tunde's sister lives in Accra."),
        ("My wife and I live in Leeds.", "Tunde's wife and Tunde live in Leeds."),
        ('I love "I Am Legend".', 'Tunde loves "I Am Legend".'),
        (
            "I used to like jazz, but I'm into folk now.",
            "Tunde used to like jazz, but they're into folk now.",
        ),
        ("We decided to ship in May.", "According to Tunde, we decided to ship in May."),
    ],
)
def test_a_named_speakers_statement_is_about_them_by_name(text, expected):
    assert contents(text, speaker="Tunde") == [expected]


def test_a_speaker_called_user_is_the_user():
    assert contents("I live in Lagos.", speaker="User") == ["I live in Lagos."]


def test_what_the_assistant_tried_is_its_own_and_less_certain():
    text = "I tried pinning numpy, but the build still failed."
    [by_user] = extract_memories(turn(text), None)
    [by_assistant] = extract_memories(turn(text, "assistant"), None)
    assert by_assistant.content == "The assistant tried pinning numpy, but the build still failed."
    assert by_assistant.kind == "episode"
    assert by_assistant.confidence < by_user.confidence


def test_a_turn_gives_at_most_five_and_keeps_the_surest():
    likes = " ".join(
        f"I love {thing}." for thing in ("jazz", "tea", "chess", "figs", "rain", "owls")
    )
    found = contents(f"{likes} I'm allergic to latex.")
    assert len(found) == 5
    assert found[-1] == "I'm allergic to latex."


@pytest.mark.parametrize("speaker", [None, "Tunde"])
def test_extracted_wording_lets_a_move_supersede_the_old_address(speaker):
    [old] = contents("Well, I live in Lagos.", speaker=speaker)
    [new] = contents("By the way, I moved to Berlin, any tips?", speaker=speaker)
    pair = (Statement(text, "identity", "user") for text in (new, old))
    assert judge(*pair, Evidence(), ContradictionPolicy()) == "supersedes"
