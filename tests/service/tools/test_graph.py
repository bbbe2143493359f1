from itertools import product

import pytest

from tests.harness import NO_READER, contents


def triples(assistant, entity, **options):
    relations = assistant.call("graph", entity=entity, **options)["relations"]
    return {(r["subject"], r["predicate"], r["object"]) for r in relations}


def test_my_sisters_job_is_found_among_hundreds_of_others(world):
    firms = ["Acme", "Stripe", "Google", "Siemens", "Nokia"]
    first = ["Tom", "Lena", "Omar", "Priya", "Jonas", "Mei", "Carlos", "Aisha", "Ivan", "Nora"]
    last = [
        f"{a}{b}"
        for a, b in product(["Ash", "Black", "Cold", "Dun", "Elm"], ["by", "ford", "ley", "ton"])
    ]
    world.configure(NO_READER)
    assistant = world.connect()
    assistant.call("remember", content="Sara is my sister")
    assistant.call("remember", content="Sara works at Google")
    for number, name in enumerate(product(first, last)):
        assistant.call(
            "remember", content=f"{' '.join(name)} works at {firms[number % 5]}", key=f"n{number}"
        )
    for query in ("where does my sister work?", "Who employs the user's sister?"):
        found = contents(assistant.call("recall", query=query))
        assert set(found[:2]) == {"Sara is my sister", "Sara works at Google"}
    wide = assistant.call("graph", entity="Sara", depth=3)
    assert wide["truncated"] and len(wide["relations"]) < 20


@pytest.mark.parametrize("name", ["Sara", "sara", "my sister", "the user's sister"])
def test_aliases_lead_to_one_entity(assistant, name):
    assistant.call("remember", content="Sara is my sister")
    assistant.call("remember", content="My sister lives in Lyon")
    assistant.call("remember", content="Sara is employed by Google")
    found = {(predicate, other) for _, predicate, other in triples(assistant, name, depth=1)}
    assert {("works at", "Google"), ("lives in", "Lyon")} <= found


def test_two_friends_are_not_one_person(assistant):
    for text in ("Tom is my friend", "Lena is my friend", "Lena works at Nokia"):
        assistant.call("remember", content=text)
    assert not any("Nokia" in triple for triple in triples(assistant, "Tom", depth=1))


def test_given_relations_are_normalised_walked_and_point_at_their_memory(assistant):
    relations = [
        "checkout | depends_on | ledger",
        "Acme | employs | Priya",
        "Priya | owns | ledger",
    ]
    id = assistant.call("remember", content="Notes on who runs what", relations=relations)["id"]
    assert triples(assistant, "checkout", depth=1) == {("checkout", "depends on", "ledger")}
    assert ("Priya", "works at", "Acme") in triples(assistant, "checkout", depth=3)
    assert {r["memory_id"] for r in assistant.call("graph", entity="ledger")["relations"]} == {id}
    assistant.call("update", id=id, content="Notes on the owners")
    assert "depends on" in assistant.read("memory://entity/checkout")


def test_an_edge_shares_its_memorys_validity_and_erasure(world, assistant):
    assistant.call("remember", content="Sara works at Google")
    world.clock.advance(days=10)
    id = assistant.call("remember", content="Sara works at Stripe")["id"]
    assert triples(assistant, "Sara") == {("Sara", "works at", "Stripe")}
    assert triples(assistant, "Sara", as_of="2026-03-12") == {("Sara", "works at", "Google")}
    assistant.call("forget", ids=[id])
    assert assistant.call("graph", entity="Stripe")["entities"] == []
    assert world.files_holding("stripe") == []


def test_a_first_name_finds_the_full_one(assistant):
    assistant.call("remember", content="Sara Khan works at Google")
    assert triples(assistant, "Sara") == {("Sara Khan", "works at", "Google")}


def test_a_question_about_the_user_puts_their_own_fact_first(assistant):
    own = {"where do I live": "I moved to Lisbon", "Where does the user work?": "I joined Initech"}
    for content in (*own.values(), "Sara lives in Berlin", "Tom works at Acme"):
        assistant.call("remember", content=content)
    for query, fact in own.items():
        assert contents(assistant.call("recall", query=query))[0] == fact
