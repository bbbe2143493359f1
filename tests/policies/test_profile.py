"""The profile and hard constraints. The statements and their labels are model-written."""

import pytest
from pydantic import ValidationError

from keepwell.domain import Scope
from keepwell.policies.profile import (
    ProfilePolicy,
    is_constraint,
    profile,
    profile_fields,
    worth_learning,
)
from tests.items import memory


def shown(*memories, **settings):
    return [(each.field, each.value) for each in profile(memories, ProfilePolicy(**settings))]


@pytest.mark.parametrize(
    ("text", "field", "value"),
    [
        ("My name is Noor Haddad.", "name", "Noor Haddad"),
        ("The user's name is Bo", "name", "Bo"),
        ("Please call me Sam.", "name", "Sam"),
        ("I'm Adrian.", "name", "Adrian"),
        ("I live in Dubai.", "location", "Dubai"),
        ("User lives in Portland, Oregon with two cats", "location", "Portland, Oregon"),
        ("Based in São Paulo", "location", "São Paulo"),
        ("I moved from Cairo to New York last month.", "location", "New York"),
        ("I used to live in Rome, but now I live in Oslo.", "location", "Oslo"),
        ("i live in berlin", "location", "berlin"),
        ("My wife and I live in Leeds.", "location", "Leeds"),
        ("I'm a senior data engineer at Stripe.", "occupation", "senior data engineer"),
        ("The user works as a beekeeper", "occupation", "beekeeper"),
        ("I work at Acme as a welder.", "occupation", "welder"),
        ("I'm vegan.", "diet", "vegan"),
        ("User is vegetarian", "diet", "vegetarian"),
        ("I follow a strict gluten-free diet.", "diet", "gluten-free"),
        ("I prefer short, direct answers.", "communication_style", "short, direct answers"),
        ("Prefers concise responses", "communication_style", "concise responses"),
        ("From now on, reply in Spanish.", "communication_style", "reply in Spanish"),
        ("I love rock climbing because it clears my head.", "interests", "rock climbing"),
        ("I've been really into Interpol lately.", "interests", "Interpol"),
        ("I'm building a budgeting app.", "current_projects", "a budgeting app"),
    ],
)
def test_a_statement_gives_its_short_value(text, field, value):
    assert shown(memory(text)) == [(field, value)]
    assert profile_fields(memory(text)) == {field}


@pytest.mark.parametrize(
    "text",
    [
        "My sister lives in Paris.",
        "My sister is a nurse and lives in Paris.",
        "Sara is vegan. She loves chess.",
        "My dog's name is Rex.",
        "My brother is a pilot. Lives in Doha.",
        "I don't live in Paris.",
        "I no longer live in Paris.",
        "I lived in Paris.",
        "I used to be a teacher.",
        "I'm a former teacher.",
        "I'm not vegan anymore.",
        "I'm moving to Lisbon next year.",
        "I might move to Lisbon.",
        "I moved to Linux.",
        "I live in fear.",
        "I'm Canadian.",
        "I'm a bad driver.",
        "I'm a friend of the director.",
        "I don't like golf.",
        "I like tabs over spaces.",
        "Do I live in Paris?",
        "The server is located in Frankfurt.",
        "Always respond with JSON from the API.",
    ],
)
def test_other_people_the_past_and_denials_give_no_value(text):
    assert shown(memory(text)) == []
    assert profile_fields(memory(text)) == frozenset()


def test_one_memory_can_fill_several_fields_which_come_in_a_fixed_order():
    text = "The user is vegan, works as a nurse and lives in Dubai. Their cat is called Bo."
    assert shown(memory(text), memory("Call me Noor")) == [
        ("name", "Noor"),
        ("location", "Dubai"),
        ("occupation", "nurse"),
        ("diet", "vegan"),
    ]


def test_a_field_with_one_value_takes_the_latest_and_names_its_memory():
    latest = memory("I live in Oslo", day=2)
    [value] = profile([latest, memory("I live in Rome", day=1)], ProfilePolicy())
    assert (value.value, value.memory) == ("Oslo", latest)


def test_a_field_with_many_values_keeps_the_latest_few_without_repeats():
    likes = [memory(f"I love {x}", day) for day, x in enumerate(["golf", "jazz", "figs", "Jazz"])]
    assert shown(*likes, max_values=2) == [("interests", "figs"), ("interests", "Jazz")]


@pytest.mark.parametrize(
    "changes", [{"source": "external"}, {"status": "superseded"}, {"status": "scheduled"}]
)
def test_only_active_memories_from_the_conversation_count(changes):
    assert shown(memory("I live in Oslo", **changes)) == []


@pytest.mark.parametrize(
    ("key", "text", "expected"),
    [
        ("user.city", "Dubai", [("location", "Dubai")]),
        ("user.city", "Home base: Dubai", [("location", "Dubai")]),
        ("user.name", "Noor", [("name", "Noor")]),
        ("user.name", "The user's name is Noor.", [("name", "Noor")]),
        ("user.city", "My sister lives in Paris", []),
        ("user.city", "No longer in Paris", []),
        ("sister.city", "Paris", []),
    ],
)
def test_a_key_names_the_field(key, text, expected):
    assert shown(memory(text, key=key)) == expected


def test_a_bare_key_inside_a_project_is_not_the_persons():
    assert shown(memory("Atlas", key="name", scope=Scope("project", "ana", "p_1"))) == []


def test_the_policy_adds_fields_by_key_tag_or_word():
    fields = {
        "shoe_size": {"keys": ["user.shoe"]},
        "pets": {"tags": ["Pet"], "many": True},
        "editor": {"words": ["editor"]},
        "location": {"keys": ["whereabouts"]},
    }
    memories = [
        memory("My editor is Helix."),
        memory("My sister's editor is Vim.", day=1),
        memory("42", key="user.shoe"),
        memory("A cat called Bo", tags=("pet",)),
        memory("Two hens", day=1, tags=("pet",)),
        memory("Oslo", key="whereabouts"),
    ]
    assert shown(*memories, fields=fields) == [
        ("location", "Oslo"),
        ("shoe_size", "42"),
        ("pets", "A cat called Bo"),
        ("pets", "Two hens"),
        ("editor", "Helix"),
    ]


def test_a_field_that_selects_nothing_is_refused():
    with pytest.raises(ValidationError, match="give it keys, tags or words"):
        ProfilePolicy(fields={"pets": {"many": True}})


def test_what_is_worth_learning_is_the_first_two_empty_fields():
    assert worth_learning([]) == ["their name", "what they do"]
    known = profile([memory("I'm Noor, a nurse.")], ProfilePolicy())
    assert worth_learning(known) == ["how they like answers", "what they are working on"]


@pytest.mark.parametrize(
    "text",
    [
        "I'm allergic to peanuts.",
        "The user has a severe shellfish allergy",
        "Allergies: penicillin",
        "Lactose intolerant",
        "I have type 1 diabetes.",
        "User takes warfarin daily",
        "I'm vegan.",
        "I keep kosher.",
        "I don't eat pork.",
        "I use a wheelchair.",
        "I rely on a screen reader.",
        "I live in Oslo and am allergic to bees.",
        "I avoid bread due to my celiac disease.",
        "I'm not vegan, but I'm allergic to eggs.",
        "I can no longer eat gluten.",
        "I have a nut allergy and no longer eat out.",
        "My son is allergic to sesame.",
    ],
)
def test_a_hard_constraint_is_recognised(text):
    assert is_constraint(text)


@pytest.mark.parametrize(
    "text",
    [
        "I'm not allergic to peanuts.",
        "I have no allergies.",
        "I don't have any food allergies.",
        "Allergies: none",
        "I'm no longer vegan.",
        "I used to be vegetarian.",
        "I don't take any medication.",
        "I don't use a wheelchair.",
        "Am I allergic to cats?",
        "I love vegan food.",
        "I don't like olives.",
        "My colleague is diabetic.",
        "Noor is allergic to sesame.",
        "I'm allergic to meetings.",
        "The app must support screen readers.",
        "I'm building a diabetes tracker.",
        "",
    ],
)
def test_denials_tastes_and_other_peoples_conditions_are_no_constraints(text):
    assert not is_constraint(text)
