"""Rules files, and files that are edited and imported again."""

import pytest

from keepwell.service.caller import access_for
from keepwell.service.resources.profile import read_profile
from tests.importers.samples import entity, lines
from tests.service.transfer.people import Person, settled

RULES = """\
# CLAUDE.md

## Testing

- `uv run pytest -x -q`
- Keep each test under a second

## Style

- Never edit vendor/
- Use double quotes in Python
- Sort imports
"""


@pytest.fixture
def shop(ana):
    return ana.but(binding="shop")


def outcomes(report):
    return [(one.outcome, one.line) for one in report.details]


def test_instructions_become_standing_rules_and_descriptions_stay_facts(world, file):
    shop = Person(world.service(), project="shop")
    more = "\n## Don't\n\n- Wildcard re-exports\n\n## Overview\n\nShop is a web store for bakers.\n"
    shop.imports(file("CLAUDE.md", RULES + more))
    kinds = {content: memory.kind for content, memory in shop.memories().items()}
    assert kinds.pop("Overview: Shop is a web store for bakers.") == "fact"
    assert set(kinds.values()) == {"procedure"} and len(kinds) == 6
    places = [shop.briefing().index(rule) for rule in ("vendor/", "quotes", "Sort", "Don't: Wild")]
    assert places == sorted(places)


def test_a_files_items_hold_together_and_so_do_an_exports(world, elsewhere, file):
    shop = Person(world.service(), project="shop")
    ports = [f"Listens on port {port}" for port in (80, 443, 8080)]
    shop.imports(file("memory.jsonl", lines(entity("Gateway", *ports))))
    assert settled(shop) == []
    other = Person(elsewhere.world.service(), project="shop")
    other.imports(shop.export_file())
    assert settled(other) == []
    first = other.memories()["Gateway: Listens on port 80"]
    assert other.call("update", id=first.id, content="Gateway: Listens on port 81").conflicts


def test_what_a_graph_says_of_others_stays_out_of_the_profile(world, elsewhere, file):
    ana = Person(world.service())
    own, others = entity("default_user", "Lives in Porto"), entity("Acme", "Located in Berlin")
    ana.imports(file("memory.jsonl", lines(own, others)))
    moved = Person(elsewhere.world.service())
    moved.imports(ana.export_file())
    for person in (ana, moved):
        settled(person)
        profile = read_profile(person.service, access_for(person.service, person.caller))
        assert [field.value for field in profile.fields] == ["Porto"]


def test_a_second_import_follows_the_file(shop, file):
    shop.imports(file("CLAUDE.md", RULES))
    before = shop.memories()
    shop.call("update", id=before["Testing: `uv run pytest -x -q`"].id, pinned=True)
    edited = (
        "## Style\n\n- Sort imports\n- Use single quotes in Python\n\n## Testing\n\n"
        "- `just test`\n\n## Don't\n\n- Keep each test under a second\n- Mock the database\n"
    )
    rehearsal = shop.imports(file("CLAUDE.md", edited), dry_run=True)
    assert shop.memories().keys() == before.keys()
    report = shop.imports(file("CLAUDE.md", edited))
    assert outcomes(report) == [("changed", 4), ("changed", 8), ("removed", None), ("moved", 12)]
    assert rehearsal.details == report.details and "Never edit vendor/" in report.as_text()
    after = shop.memories()
    assert len(after) == 5 and after["Testing: `just test`"].pinned
    moved = "Keep each test under a second"
    assert after[f"Don't: {moved}"].id == before[f"Testing: {moved}"].id
    ended = {one["id"]: one.get("superseded_by") for one in shop.exported("memory")}
    assert ended[before["Testing: `uv run pytest -x -q`"].id] == after["Testing: `just test`"].id
    assert "just test" in shop.briefing() and "pytest" not in shop.briefing()

    rows = shop.rows()
    assert shop.imports(file("CLAUDE.md", edited)).counted() == {"already there": 5}
    assert shop.rows() == rows
    shop.imports(file("CLAUDE.md", RULES))
    assert shop.memories().keys() == before.keys()


def test_what_the_person_changed_stays_so_whatever_the_file_does(shop, file):
    shop.imports(file("CLAUDE.md", RULES))
    ids = {content.partition(": ")[2]: memory.id for content, memory in shop.memories().items()}
    shop.call("update", id=ids["`uv run pytest -x -q`"], content="Test with `tox`")
    shop.call("update", id=ids["Keep each test under a second"], content="Keep tests quick")
    shop.call("update", id=ids["Sort imports"], action="retire")
    shop.call("forget", ids=[ids["Never edit vendor/"]])
    edited = (
        "## Testing\n\n- `just test`\n\n## Code\n\n- Never edit vendor/\n- Sort imports\n"
        "\n## Style\n\n- Use double quotes in Python\n"
    )
    report = shop.imports(file("CLAUDE.md", edited))
    assert (report.kept, report.forgotten, report.superseded) == (3, 1, 0)
    [conflict] = shop.call("review").conflicts
    assert "just test" in conflict.newer.content and "tox" in conflict.older.content
    shop.imports(file("CLAUDE.md", "## Style\n\n- Use double quotes in Python\n"))
    shop.imports(file("CLAUDE.md", RULES))
    assert set(shop.memories()) == {
        "Test with `tox`",
        "Keep tests quick",
        "Style: Use double quotes in Python",
    }


def test_a_move_keeps_the_persons_settings_and_a_rewording_returns_nothing_forgotten(shop, file):
    shop.imports(file("CLAUDE.md", RULES))
    ids = {content.partition(": ")[2]: memory.id for content, memory in shop.memories().items()}
    shop.call("update", id=ids["Sort imports"], kind="preference", expires_at="2099-01-01")
    shop.call("forget", ids=[ids["Keep each test under a second"]])
    edited = RULES.replace("Style", "Code").replace("a second", "a second, please")
    assert shop.imports(file("CLAUDE.md", edited)).forgotten == 1
    moved = shop.memories()["Code: Sort imports"]
    assert (moved.kind, moved.expires_at[:4], len(shop.memories())) == ("preference", "2099", 4)
    report = shop.imports(file("CLAUDE.md", edited.replace(", please", ". Use real files.")))
    assert "a part that you had forgotten stays out" in report.as_text()
    assert "[forgotten] Use real files." in shop.memories()


def test_an_item_outlives_its_file_only_while_another_has_it(shop, file, elsewhere):
    file("b.md", "- Deploys are on Tuesdays\n")
    folder = file("a.md", "- The queue is Kafka\n- The cache is Redis\n- Logs go to Loki\n").parent
    shop.imports(folder)
    kafka = shop.memories()["The queue is Kafka"].id
    file("a.md", "- The cache is Redis\n- Logs go to Loki\n")
    file("b.md", "- Deploys are on Tuesdays\n- The queue is Kafka\n")
    assert shop.imports(folder, dry_run=True).removed == shop.imports(folder).removed == 0
    assert shop.memories()["The queue is Kafka"].id == kafka

    (folder / "a.md").rename(folder / "c.md")
    shop.imports(folder / "c.md")
    other = elsewhere.but(binding="shop")
    other.imports(shop.export_file())
    for person in (shop, other):
        assert person.imports(file("c.md", "- The cache is Redis\n")).removed == 1


def test_nothing_is_retired_on_the_word_of_a_damaged_file_a_page_or_another_list(shop, file):
    graph = lines(entity("Ada", "Rows"), entity("Bo", "Sails"))
    versions = {
        "memory.jsonl": (graph, graph[:-9]),
        "mem0.json": ('[{"memory": "Skis"}]', '[{"memory": "Climbs"}]'),
        "paste.txt": ("Likes tea\nHas a beagle\n", "Speaks Dutch\nPlays the oboe\n"),
    }
    for name, texts in versions.items():
        assert [shop.imports(file(name, text)).superseded for text in texts] == [0, 0]
    assert len(shop.memories()) == 8
    assert shop.imports(file("memory.jsonl", lines(entity("Ada", "Rows")))).removed == 1


def test_a_row_keeps_its_memory_when_its_expiry_changes(shop, file):
    for year in (2030, 2031):
        report = shop.imports(file("facts.csv", f"text,expires\nThe office is shut,{year}-01-01\n"))
    [memory] = shop.exported("memory")
    assert (report.moved, memory["expires_at"][:4]) == (1, "2031")


def test_a_rule_keeps_its_memory_when_its_paths_change(shop, file):
    rule = "---\nglobs: {}\n---\n- Use tabs\n"
    shop.imports(file("tabs.mdc", rule.format("*.go")))
    before = shop.memories()["Use tabs"]
    assert shop.imports(file("tabs.mdc", rule.format("*.mk, Makefile"))).moved == 1
    after = shop.memories()["Use tabs"]
    assert (after.id, before.paths, after.paths) == (before.id, ["*.go"], ["*.mk", "Makefile"])
