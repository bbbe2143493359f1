"""A sign or an operator is part of the fact."""

import pytest

from keepwell.language.duplicates import restates
from keepwell.service.assisted.grounding import supports
from tests.harness import contents, eventually

CHANGED = [
    ("The freezer is set to 18 degrees", "The freezer is set to -18 degrees"),
    ("The freezer is set to −18 degrees", "The freezer is set to +18 degrees"),
    ("The freezer is set to 18", "The freezer is set to minus 18"),
    ("The freezer is kept at 18", "The freezer is kept at -18"),
    ("Retry when the status is == 503", "Retry when the status is != 503"),
    ("Retry when status==503", "Retry when status!=503"),
    ("The disk must have < 10 GB free", "The disk must have > 10 GB free"),
    ("The batch size is ≤ 32", "The batch size is ≥ 32"),
    ("The batch size is <32", "The batch size is <=32"),
    ("My blood type is A+", "My blood type is A-"),
    ("My blood type is O−", "My blood type is O+"),
    ("The tolerance is 5 mm", "The tolerance is ±5 mm"),
    ("The budget is $500", "The budget is €500"),
    ("The budget is ₩500", "The budget is ₽500"),
    ("The balance is $40", "The balance is -$40"),
    ("The server's offset is UTC+5", "The server's offset is UTC-5"),
    ("The engine is written in C++", "The engine is written in C#"),
]
DIFFERENT = [
    ("The engine is written in C", "The engine is written in C++"),
    ("Delete it with git branch -d", "Delete it with git branch -D"),
    ("The link carries 10 Mb", "The link carries 10 MB"),
    ("The discount is 5", "The discount is 5%"),
    ("The dial goes from -5 to 5", "The dial goes from 5 to -5"),
    ("Skip the job if draft && fork", "Skip the job if draft || fork"),
    ("Call retry() when code == 503 {", "Call retry() when code != 503 {"),
    ("Run chmod +x on the script", "Run chmod -x on the script"),
    ("The total is price * 2", "The total is price / 2"),
]


@pytest.mark.parametrize(("old", "new"), CHANGED + DIFFERENT)
def test_two_signs_are_never_one_fact(assistant, old, new):
    assistant.call("remember", content=old)
    stored = assistant.call("remember", content=new)
    assert stored["status"] == "stored"
    assert stored["superseded"] or stored["conflicts"] or (old, new) in DIFFERENT
    current = {new} if stored["superseded"] else {old, new}
    assert set(contents(assistant.call("recall", query=old))) == current
    assert all(text in assistant.call("context", query=old)["text"] for text in current)
    assert assistant.call("review")["duplicates"] == []
    assert not restates(old, new, 0.99)


def test_a_floor_does_not_retire_a_ceiling(assistant):
    assistant.call("remember", content="The password length is >= 8")
    assert assistant.call("remember", content="The password length is <= 64")["superseded"] == []


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("The freezer is at -18 degrees", "The freezer is at −18 degrees."),
        ("The batch size is <= 32", "The batch size is ≤32"),
        ("I like tea - green tea", "I like tea, green tea!"),
    ],
)
def test_one_sign_in_two_spellings_is_one_fact(one, other):
    assert restates(one, other, 0.99)


def test_extraction_keeps_the_sign_and_recall_keeps_both_turns(assistant):
    said = ["My blood type is A+.", "My blood type is A-."]
    for text in said:
        assistant.call("record", thread=text, turns=[{"role": "user", "content": text}])
    eventually(lambda: said[1] in contents(assistant.call("list")))
    assert set(contents(assistant.call("recall", query="blood type", search="turns"))) == set(said)


def test_an_llm_may_neither_drop_nor_add_a_sign():
    plain, signed = "The freezer is set to 18 degrees", "The freezer is set to -18 degrees"
    assert supports(signed, signed)
    assert not supports(signed, plain) and not supports(plain, signed)
