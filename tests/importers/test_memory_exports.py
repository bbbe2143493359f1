import gzip
import json
import sqlite3
from contextlib import closing

import pytest

from keepwell.importers.records import Detected, ExportLine, NeedsChoice, Skipped
from tests.importers.reading import read_all, save, utc, zipped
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


def test_a_mem0_file_with_several_users_is_refused_until_one_is_chosen(load, load_folder):
    rows = [{"memory": "Rows", "user_id": "ada"}, {"memory": "Sails", "user_id": "bo"}]
    relations = [
        {"source": user, "relationship": "LIVES_IN", "target": "new_york"} for user in ("ada", "bo")
    ]
    export = json.dumps({"results": [*rows, {"memory": "Nobody's"}], "relations": relations})
    with pytest.raises(NeedsChoice, match=r'"ada", "bo".*--from-user') as refusal:
        load(export)
    assert (refusal.value.option, refusal.value.choices) == ("from_user", ["ada", "bo"])
    result = load(export, from_user="ada")
    assert result.contents == ["Rows", "ada lives in new york"]
    assert result.memories[-1].relations == ("ada | lives in | new york",)
    assert result.left_out.total() == 3
    assert '"ada", "bo"' in load(export, from_user="cy").skipped[0].reason
    pages = {f"{number}.json": json.dumps([row]) for number, row in enumerate(rows)}
    with pytest.raises(NeedsChoice):
        load_folder(pages)
    assert load_folder(pages, from_user="bo").contents == ["Sails"]


@pytest.mark.parametrize("links", [{"next": "https://…", "previous": None}, {"next": None}])
def test_a_page_of_hosted_mem0_says_how_much_is_missing(load, links):
    result = load(pretty({"results": [{"memory": "Skis"}], "count": 250} | links))
    assert result.contents == ["Skis"] and "1 of 250" in result.remarks
    assert not load(pretty({"count": 20, "results": [{"memory": "Skis"}] * 20})).remarks


def test_a_graphs_times_date_its_memories_but_do_not_order_them(load):
    dated = {"createdAt": WHEN, "version": 1}
    result = load(lines(entity("Bo", "Rows", **dated), relation("Bo", "knows", "Al") | dated))
    assert [(m.at, m.ordered) for m in result.memories] == [(utc(2024, 3, 15, 10), False)] * 2
    assert not result.left_out


def test_the_memory_services_dashboard_export_is_read(load):
    header = {"export_date": WHEN, "total_memories": 2, "exported_memories": 1}
    row = {"content": "Uses Nix", "tags": [], "metadata": {"host": "a"}}
    result = load(pretty(header | {"memories": [row]}))
    assert (result.contents, result.left_out) == (["Uses Nix"], {"the field metadata": 1})
    assert "counts 2 memories but it holds 1" in result.remarks


def test_claude_mems_database_is_read_with_its_log_and_left_as_it_was(tmp_path):
    path = save(tmp_path / "live #1?/claude-mem.db", b"")
    with closing(sqlite3.connect(path, isolation_level=None)) as owner:
        owner.executescript(f"""
            PRAGMA journal_mode = WAL;
            CREATE TABLE observations (project, type, text, created_at);
            CREATE TABLE session_summaries (project, request, next_steps, created_at_epoch);
            INSERT INTO observations VALUES ('blog', 'decision', 'Hugo, for its speed', '{WHEN}');
            PRAGMA wal_checkpoint(TRUNCATE);
            ALTER TABLE observations ADD title;
            ALTER TABLE observations ADD facts;
            ALTER TABLE observations ADD merged_into_project;
            INSERT INTO observations VALUES
                ('shop/tax', 'bugfix', NULL, '{WHEN}', 'Rounded twice', '["In cart.py"]', NULL),
                ('tmp', 'change', NULL, '{WHEN}', 'Renamed', 'not JSON', 'shop');
            INSERT INTO session_summaries VALUES ('shop', 'Fix tax', 'Release', 1710496800000);
        """)
        files = {
            one.name: one.read_bytes() for one in path.parent.glob("*") if "shm" not in one.name
        }
        results = [read_all(path), read_all(save(tmp_path / "copy.zip", zipped(files)))]
    idle = path.read_bytes()
    results.append(read_all(path.parent))
    assert [one.read_bytes() for one in path.parent.iterdir()] == [idle]
    for result in results:
        assert [(m.project, m.kind, m.content) for m in result.memories] == [
            ("blog", "fact", "Hugo, for its speed"),
            ("shop", "episode", "Rounded twice\n- In cart.py"),
            ("shop", "episode", "Renamed\n- not JSON"),
            ("shop", "episode", "Request: Fix tax\nNext steps: Release"),
        ]
        assert {(m.at, m.source) for m in result.memories} == {(utc(2024, 3, 15, 10), "assistant")}
        assert not result.skipped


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
