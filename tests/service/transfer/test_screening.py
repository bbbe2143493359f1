"""What an export brings is screened as `remember` screens it, and its dates come along."""

import json
from dataclasses import replace

import pytest

from keepwell.service.caller import access_for

SECRET = "The wifi password is plum-otter-77"


def edited(person, file, **fields):
    lines = [json.loads(line) for line in person.export().splitlines()]
    lines = [line | fields if line.get("type") == "memory" else line for line in lines]
    return file("edited.jsonl", "".join(json.dumps(line) + "\n" for line in lines))


def relation(subject, predicate, target):
    ends = [{"key": name.lower(), "name": name} for name in (subject, target)]
    return {"subject": ends[0], "predicate": predicate, "object": ends[1]}


@pytest.mark.parametrize(
    "fields",
    [
        {"content": SECRET},
        {"content": "plum-otter-77", "key": "wifi.password"},
        {"content": "The wifi is called <private>plum-otter-77</private> at home"},
        {"history": [{"content": SECRET, "replaced_at": "2026-03-01T00:00:00Z"}]},
    ],
)
def test_a_tag_or_relation_that_repeats_a_secret_is_dropped(ana, elsewhere, file, fields):
    elsewhere.remember("The wifi is fast")
    relations = [relation("router", "uses", "plum-otter-77"), relation("Sara", "owns", "router")]
    tags = ["home", "plum-otter-77"]
    ana.imports(edited(elsewhere, file, tags=tags, relations=relations, **fields))
    (memory,) = ana.exported("memory")
    assert (memory["tags"], len(memory["relations"])) == (["home"], 1)
    assert "otter" not in repr(ana.rows())


@pytest.mark.parametrize("parts", [("wifi", "password"), ("wifi password", "is a")])
def test_a_relation_that_names_a_secret_is_dropped(ana, elsewhere, file, parts):
    elsewhere.remember("The wifi is fast")
    ana.imports(edited(elsewhere, file, relations=[relation(*parts, "plum-otter-77")]))
    assert len(ana.memories()) == 1 and "otter" not in repr(ana.rows())


def test_new_wording_takes_its_secret_out_of_the_tags_too(ana):
    id = ana.remember("The wifi is fast", tags=["home", "plum-otter-77"])
    assert ana.call("update", id=id, content=SECRET).tags == ["home"]


def test_tags_alone_are_screened_against_the_stored_text(ana):
    id = ana.remember("The wifi is fast")
    with ana.service.write(access_for(ana.service, ana.caller)) as store:  # as a laxer policy did
        store.item_writes.save(replace(store.items.get([id])[id], content=SECRET))
    assert ana.call("update", id=id, tags=["home", "plum-otter-77"]).tags == ["home"]


def test_resolved_dates_survive_an_export_and_show_in_markdown(world, ana, elsewhere):
    id = ana.remember("Dentist tomorrow")
    ana.call("update", id=id, content="Dentist tomorrow at 3")
    world.clock.advance(days=3)
    elsewhere.remember("Dentist tomorrow at 3")
    elsewhere.imports(ana.export_file())
    assert len(elsewhere.exported("memory")) == 2
    (memory,) = elsewhere.call("list", ids=[id]).memories
    assert [date.means for date in memory.dates + memory.history[0].dates] == ["2026-03-11"] * 2
    assert '"tomorrow" = 2026-03-11)' in elsewhere.markdown()


def test_a_date_whose_words_are_not_in_the_text_is_left_out(ana, elsewhere, file):
    elsewhere.remember("The wifi is fast")
    ana.imports(edited(elsewhere, file, content=SECRET, dates=[{"words": SECRET, "means": "2026"}]))
    assert len(ana.memories()) == 1 and "otter" not in repr(ana.rows())
