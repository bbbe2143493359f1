import pytest

from keepwell.domain import MAX_CONTENT
from tests.importers.reading import read_all, save, utc

NOTE = """\
---
title: Ada
tags: {tags}
---
# Ada

We met at [[Rowing Club|the club]].

- [allergy] peanuts #health (told me twice)
- [preference] Ada likes tea
  - [fact] Owns a kettle
- works_at [[Bica]] (since May)
- "grew up in" [[Porto]]
- [ ] Call her
- [x] Write
- [site](https://example.com)

```
- [code] not an observation
```
"""
TOPIC = "---\nname: Testing\ndescription: Rule: no mocks\n{type}\n---\n\nUse a real database.\n"


@pytest.mark.parametrize("tags", ["[people, Friends]", "people, friends", "\n- people\n- friends"])
def test_a_note_gives_observations_relations_and_prose(load, tags):
    result = load(NOTE.format(tags=tags), "ada.md")
    assert result.contents == [
        "Ada: We met at the club.",
        "Ada (allergy): peanuts (told me twice)",
        "Ada likes tea",
        "Ada: Owns a kettle",
        "Ada works at Bica (since May)",
        "Ada grew up in Porto",
        "Ada: [ ] Call her",
        "Ada: [x] Write",
        "Ada: [site](https://example.com)\n```\n- [code] not an observation\n```",
    ]
    prose, allergy, tea, _, job, *_, link = result.memories
    assert prose.relations == ("Ada | links to | Rowing Club",)
    assert allergy.tags == ("people", "friends", "allergy", "health")
    assert (tea.kind, job.relations) == ("preference", ("Ada | works at | Bica",))
    assert link.tags == ("people", "friends")


def test_a_note_without_front_matter_is_named_after_its_file(load):
    result = load("- [fact] Rows\n", "Ada.md")
    assert (result.formats, result.contents) == (["basic-memory"], ["Ada: Rows"])


def test_pasted_items_may_be_written_in_any_mix_of_styles(load):
    result = load(
        "Likes tea\n- Has a dog\n1. [2026-02-03]. Moved to Porto\n[2026-02-04] - Rows\n"
        "[unknown] - Sails\n• [3 Feb 2026] Bakes\n"
    )
    assert [(m.content, m.at, m.origin.line) for m in result.memories] == [
        ("Likes tea", None, 1),
        ("Has a dog", None, 2),
        ("Moved to Porto", utc(2026, 2, 3), 3),
        ("Rows", utc(2026, 2, 4), 4),
        ("Sails", None, 5),
        ("Bakes", utc(2026, 2, 3), 6),
    ]


def test_pasted_items_run_over_lines_but_short_lines_stay_apart(load):
    result = load("- Is writing a book\nabout rivers\n- Has cats\n  Both are grey\n\ntea\nrowing\n")
    assert result.contents == [
        "Is writing a book about rivers",
        "Has cats Both are grey",
        "tea",
        "rowing",
    ]


def test_only_the_inside_of_a_fence_is_read_and_headings_are_not_memories(load):
    result = load(
        "Sure, here you go.\n```text\n## Preferences\nLikes tea\n\nDislikes:\n- Olives\n```\nMore?"
    )
    assert [(m.content, m.kind) for m in result.memories] == [
        ("Likes tea", "preference"),
        ("Dislikes: Olives", None),
    ]


@pytest.mark.parametrize("kind", ["type: feedback", "metadata:\n  type: feedback"])
def test_a_topic_file_is_read_although_its_front_matter_is_not_yaml(load, kind):
    result = load(TOPIC.format(type=kind), "testing.md")
    assert result.formats == ["claude-memory"]
    assert [(memory.content, memory.kind) for memory in result.memories] == [
        ("Testing: Rule: no mocks", "procedure"),
        ("Testing: Use a real database.", "procedure"),
    ]


def test_a_rule_stays_with_its_reason_and_a_description_that_it_repeats_is_kept_once(load):
    reason = "\n**Why:** the rule, no mocks, found a bug."
    [memory] = load(TOPIC.format(type="type: feedback") + reason).memories
    assert memory.content == f"Testing: Use a real database.\n{reason}"


@pytest.mark.parametrize(("name", "field"), [("a.md", "type: project"), ("memory/a.md", "")])
def test_a_description_is_kept_when_the_header_lacks_a_name_or_a_type(load, name, field):
    topic = f"---\ndescription: Staging is on Fly\n{field}\n---\nIt has one region.\n"
    assert load(topic, name).contents == ["Staging is on Fly", "It has one region."]


def test_index_lines_are_skipped_only_if_their_target_was_imported(load_folder, tmp_path):
    index = "- [Testing](testing.md) — no mocks\n- [Gone](gone.md) — lost\n- Deploys on Fridays\n"
    result = load_folder({"MEMORY.md": index, "testing.md": TOPIC.format(type="type: user")})
    assert result.contents[1:] == [
        "Testing: Use a real database.",
        "[Gone](gone.md) — lost",
        "Deploys on Fridays",
    ]
    assert len(read_all(tmp_path / "folder" / "MEMORY.md").memories) == 3


def test_rules_keep_their_heading_lead_in_sub_bullets_and_code(load):
    result = load(
        "# Shop\n<!-- draft -->\n## Git\nNever do these:\n- Force push\n  - even on Fridays\n"
        "- Amend\n\n## Tests\nRun:\n```sh\n# all\nmake test\n```\n\nKeep them fast.\n"
        "## Always write the docs first\n",
        "AGENTS.md",
    )
    assert [(m.origin.line, m.content) for m in result.memories] == [
        (5, "Shop > Git > Never do these: Force push\n- even on Fridays"),
        (7, "Shop > Git > Never do these: Amend"),
        (10, "Shop > Tests: Run:\n```sh\n# all\nmake test\n```"),
        (16, "Shop > Tests: Keep them fast."),
        (17, "Shop: Always write the docs first"),
    ]


def test_a_cursor_rule_for_some_files_says_which(load):
    result = load("---\nglobs: *.{ts,tsx},*.js\nalwaysApply: false\n---\n- Use tabs\n")
    assert [(m.content, m.paths) for m in result.memories] == [("Use tabs", ("*.{ts,tsx}", "*.js"))]


@pytest.mark.parametrize("pointer", ["@AGENTS.md", "AGENTS.md", "See [AGENTS.md](AGENTS.md)."])
def test_a_pointer_leads_to_its_target_once(load_folder, tmp_path, pointer):
    whole = load_folder({"CLAUDE.md": pointer, "AGENTS.md": "- Use tabs\n\n@CLAUDE.md\n"})
    alone = read_all(tmp_path / "folder" / "CLAUDE.md")
    assert whole.contents == alone.contents == ["Use tabs"]


def test_references_are_followed_only_inside_the_chosen_folder(tmp_path):
    outside = save(tmp_path / "outside.md", "- Private\n")
    save(tmp_path / "repo/docs/git.md", "- Rebase\n")
    save(tmp_path / "repo/quoted.md", "- Private\n")
    (tmp_path / "repo/link").symlink_to(tmp_path)
    text = (
        f"- Git: @docs/git.md\n- Type `@quoted.md`\n- @../outside.md\n- @{outside}\n"
        "- @~/outside.md\n- @link/outside.md\n"
    )
    result = read_all(save(tmp_path / "repo/CLAUDE.md", text))
    assert result.contents == ["Git: @docs/git.md", "Type `@quoted.md`", "Rebase"]
    assert sum("outside the chosen folder" in skip.reason for skip in result.skipped) == 3
    assert "symbolic link" in result.reasons["link/outside.md"]


def test_a_chain_of_references_ends(tmp_path):
    for number in range(8):
        save(tmp_path / f"{number}.md", f"- Rule {number}\n\n@{number + 1}.md\n")
    result = read_all(tmp_path / "0.md")
    assert len(result.memories) == 6
    assert "more than 5 references away" in result.reasons["6.md"]


@pytest.mark.parametrize(
    "header",
    [
        "a: &a [x, x]\n" + "".join(f"{b}: &{b} [*{a}, *{a}]\n" for a, b in ("ab", "bc", "cd")),
        "a: " + "[" * 5000 + "\n",
        "a:\n  " + "- " * 2000 + "x\n",
        "a: !!python/object/apply:builtins.int [x]\n",
    ],
    ids=["aliases", "brackets", "lists", "tags"],
)
def test_front_matter_is_never_expanded_or_run(load, header):
    [memory] = load(f"---\ntitle: Ada\n{header}tags: *a\n---\n- [fact] Rows\n").memories
    assert (memory.content, memory.tags) == ("Ada: Rows", ("*a", "fact"))


def test_a_document_gives_a_memory_for_each_section(load):
    text = "# Oven\n\nRead me.\n\n## Care\n### Doors\n- Wipe\n\n```\n# not a heading\n```\n"
    result = load(text, "Manual.md", document=True)
    assert [(m.origin.line, m.content) for m in result.memories] == [
        (3, "Oven\n\nRead me."),
        (7, "Oven > Care > Doors\n\n- Wipe\n\n```\n# not a heading\n```"),
    ]
    assert all(m.document and m.tags == ("manual.md",) for m in result.memories)


def test_a_long_section_is_cut_between_paragraphs(load):
    paragraph = "word " * 11_000 + "end"
    result = load("\n\n".join([paragraph] * 9), "book.txt", document=True)
    assert [m.origin.line for m in result.memories] == [1, 7, 13]
    assert all(len(content) <= MAX_CONTENT for content in result.contents)
    assert result.contents == ["\n\n".join(["book"] + [paragraph] * 3)] * 3


def test_text_around_a_fence_is_not_left_out_in_silence(load):
    assert "outside the code fence" in load("Run the tests with\n```\nmake test\n```\n").remarks
    result = load("[2026-02-03] - Moved to Porto\n[2026-02-04] - Builds with\n```\nmake\n```\n")
    assert result.contents == ["Moved to Porto", "Builds with", "make"]


def test_a_bracket_that_is_no_date_stays_in_its_item(load):
    result = load("- [SHOP-1234] is blocked\n- [Q3 2025] - Hire a cook\n")
    assert result.contents == ["[SHOP-1234] is blocked", "[Q3 2025] - Hire a cook"]
