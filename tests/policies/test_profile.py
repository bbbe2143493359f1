"""The profile, as a view over labelled memories."""

from dataclasses import replace

import pytest
from pydantic import ValidationError

from keepwell.domain import Scope
from keepwell.language.classifier import OF_OTHERS, profile_label
from keepwell.policies.profile import ProfilePolicy, keyed_fields, profile, worth_learning
from tests import items


def memory(text, day=0, field=None, **changes):
    made = items.memory(text, day, **changes)
    fields = [field] if field else keyed_fields(made)
    return replace(made, labels=made.labels | set(map(profile_label, fields)))


def shown(*memories, **settings):
    return [(each.field, each.value) for each in profile(memories, ProfilePolicy(**settings))]


@pytest.mark.parametrize(
    ("text", "field", "value"),
    [
        ("My name is Noor Haddad.", "name", "Noor Haddad"),
        ("Please call me Sam.", "name", "Sam"),
        ("User lives in Portland, Oregon with two cats", "location", "Portland, Oregon"),
        ("I moved from Cairo to New York last month.", "location", "New York"),
        ("Grew up in Rome, lives in Oslo.", "location", "Grew up in Rome, lives in Oslo"),
        ("The user works as a beekeeper", "occupation", "beekeeper"),
        ("I'm vegan.", "diet", "vegan"),
        ("Prefers concise responses", "communication_style", "concise responses"),
        ("From now on, reply in Spanish.", "communication_style", "From now on, reply in Spanish"),
    ],
)
def test_a_value_is_short_where_it_is_plain_and_otherwise_the_statement(text, field, value):
    assert shown(memory(text, field=field)) == [(field, value)]


def test_a_field_with_one_value_takes_the_latest_and_names_its_memory():
    latest = memory("I live in Oslo", 2, "location")
    [value] = profile([latest, memory("I live in Rome", 1, "location")], ProfilePolicy())
    assert (value.value, value.memory) == ("Oslo", latest)


def test_a_field_with_many_values_keeps_the_latest_few_without_repeats():
    likes = [
        memory(f"I love {x}", day, "interests")
        for day, x in enumerate(["golf", "jazz", "figs", "Jazz"])
    ]
    assert shown(*likes, max_values=2) == [("interests", "figs"), ("interests", "Jazz")]


@pytest.mark.parametrize(
    "changes", [{"source": "external"}, {"status": "superseded"}, {"status": "scheduled"}]
)
def test_only_active_memories_from_the_conversation_count(changes):
    assert shown(memory("I live in Oslo", 0, "location", **changes)) == []


@pytest.mark.parametrize(
    ("key", "text", "expected"),
    [
        ("user.city", "Dubai", [("location", "Dubai")]),
        ("user.city", "Home base: Dubai", [("location", "Dubai")]),
        ("user.name", "Noor", [("name", "Noor")]),
        ("user.name", "The user's name is Noor.", [("name", "Noor")]),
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
        memory("My sister's editor is Vim.", day=1, labels={OF_OTHERS}),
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
    known = profile(
        [memory("I'm Noor", 0, "name"), memory("A nurse", 0, "occupation")], ProfilePolicy()
    )
    assert worth_learning(known) == ["how they like answers", "what they are working on"]
