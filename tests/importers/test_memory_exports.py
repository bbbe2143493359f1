import gzip
import json

import pytest

from keepwell.importers.records import Detected, ExportLine, Skipped
from tests.importers.reading import utc, zipped
from tests.importers.samples import WHEN, entity, lines, pretty, relation


def test_an_observation_is_given_its_subject_once(load):
    result = load(lines(entity("Ada_Byron", "Likes tea", "Ada Byron rows", colour="red")))
    assert result.contents == ["Ada Byron: Likes tea", "Ada Byron rows"]
    assert (result.memories[0].at, result.memories[0].tags) == (None, ("person",))


def test_a_name_on_several_lines_gives_each_observation_once(load):
    result = load(lines(entity("Ada", "Rows"), entity("Ada", "Rows", "Sails"), entity("Ada")))
    assert [(m.content, m.origin.line) for m in result.memories] == [
        ("Ada: Rows", 1),
        ("Ada: Sails", 2),
    ]


def test_a_relation_needs_no_entities_and_keeps_three_parts(load):
    [memory] = load(lines(relation("Ada", "worksAt", "A|B"))).memories
    assert (memory.content, memory.relations) == ("Ada works at A|B", ("Ada | works at | A/B",))


def test_the_shapes_that_forks_of_the_memory_server_write_are_read(load):
    dated = {
        "_type": "entity",
        "name": "Ada",
        "observations": [{"text": "Rows", "timestamp": WHEN}],
    }
    result = load(lines({"type": "_marker"}, dated, entity("Bo")))
    assert result.contents == ["Ada: Rows", "Bo: person"]
    assert result.memories[0].at == utc(2024, 3, 15, 10)
    assert not result.skipped


@pytest.mark.parametrize("write", [json.dumps, pretty])
def test_a_graph_saved_as_one_object_is_read(load, write):
    graph = {"relations": [relation("Ada", "knows", "Bo")], "entities": [entity("Ada", "Rows")]}
    assert load(write(graph)).contents == ["Ada: Rows", "Ada knows Bo"]


def test_damaged_lines_cost_only_themselves(load):
    a, b, c = (json.dumps(entity(name, "Rows")) for name in "ABC")
    result = load(f'{{"type": "ent hunter2\n{a} oops\n[1]\n{b}{c}')
    assert result.contents == ["A: Rows", "B: Rows", "C: Rows"]
    assert [skipped.origin.line for skipped in result.skipped] == [1, 3]
    assert "hunter2" not in repr(result.records)
    assert "text after the JSON" in result.remarks


def test_any_mem0_field_but_the_memory_may_be_null(load):
    nulls = dict.fromkeys(["id", "metadata", "created_at", "categories", "expiration_date"])
    result = load(pretty([{"memory": "Rows"} | nulls, {"memory": None}, None]))
    assert (result.formats, result.contents) == (["mem0"], ["Rows"])
    assert [str(skipped.origin) for skipped in result.skipped] == [
        "file.txt, line 10, entry 2",
        "file.txt, line 13, entry 3",
    ]


def test_mem0_times_keep_their_offset_and_expire_after_the_utc_day(load):
    entry = {
        "memory": "Is in Oslo",
        "created_at": "2024-07-20T23:30:00.5-07:00",
        "expiration_date": "2030-01-31",
    }
    [memory] = load(pretty({"results": [entry]}), zone="Asia/Tokyo").memories
    assert memory.at == utc(2024, 7, 21, 6, 30, 0, 500_000)
    assert memory.expires_at == utc(2030, 2, 1)


@pytest.mark.parametrize("count", [19, 20, 21])
def test_exactly_twenty_mem0_memories_draw_a_warning(load, count):
    result = load(pretty({"results": [{"memory": f"Fact {n}"} for n in range(count)]}))
    assert ("exactly 20" in result.remarks) == (count == 20)


def test_mem0_relations_are_read_and_several_users_are_pointed_out(load):
    export = {
        "results": [{"memory": "Rows", "user_id": "ada"}, {"memory": "Sails", "user_id": "bo"}],
        "relations": [{"source": "ada", "relationship": "LIVES_IN", "target": "new_york"}],
    }
    result = load(json.dumps(export))
    assert result.memories[-1].relations == ("ada | lives in | new york",)
    assert "2 users" in result.remarks


def test_an_openmemory_zip_gives_each_active_memory_once(load):
    rows = [
        {"id": state, "content": f"Is {state}", "state": state, "created_at": WHEN}
        for state in ("active", "deleted", "archived", "paused")
    ]
    tables = {
        "categories": [{"id": "c", "name": "Health"}],
        "memories": [row | {"category_ids": ["c"]} for row in rows],
        "export_meta": {"version": "1"},
    }
    packed = gzip.compress(lines(*(row | {"categories": ["Health"]} for row in rows)).encode())
    both = load(zipped({"memories.json": pretty(tables), "memories.jsonl.gz": packed}))
    for result in (both, load(packed), load(pretty(tables))):
        assert [(m.content, m.tags) for m in result.memories] == [("Is active", ("health",))]
        assert len(result.skipped) == 3


def test_a_memory_service_store_is_the_project_and_embeddings_are_dropped(load):
    memories = [
        {"content": "A", "store": "shop", "created_at": 1710496800.25, "embedding": [0.125]},
        {"content": "B", "store": "default", "memory_type": "preference", "content_hash": "x"},
        {"content": "C", "tags": "DB, ops", "memory_type": "decision"},
    ]
    result = load(pretty({"export_metadata": {"total_memories": 4}, "memories": memories}))
    assert [(m.project, m.kind, m.tags) for m in result.memories] == [
        ("shop", None, ()),
        (None, "preference", ()),
        (None, None, ("db", "ops", "decision")),
    ]
    assert result.memories[0].at == utc(2024, 3, 15, 10, 0, 0, 250_000)
    assert "0.125" not in repr(result.records)
    assert "counts 4 memories but it holds 3" in result.remarks


def test_keepwells_own_export_is_passed_on_untouched(load):
    header, row = {"at": WHEN, "keepwell_export": 1}, {"content": " e\u0301\u2028 ", "weight": 0.1}
    found, first, second, damaged = load(lines(header, row) + "{\n").records
    assert isinstance(found, Detected) and found.format == "keepwell"
    assert isinstance(first, ExportLine) and (first.data, second.data) == (header, row)
    assert isinstance(damaged, Skipped)
