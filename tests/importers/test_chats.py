import json

import pytest

from keepwell.domain import MAX_CONTENT
from tests.importers.reading import read_all, save, utc, zipped
from tests.importers.samples import (
    WHEN,
    claude_message,
    code_line,
    gpt_conversation,
    gpt_instructions,
    gpt_message,
    letta_call,
    letta_message,
    lines,
    pretty,
)

HELLO = (gpt_message("user", "Hello"), gpt_message("assistant", "Hi"))
SAID = [("user", "Hello"), ("assistant", "Hi")]


def test_only_the_current_chatgpt_branch_is_read(load):
    chat = gpt_conversation(*HELLO)
    chat["mapping"]["retry"] = {"parent": "n1", "message": gpt_message("assistant", "Abandoned")}
    result = load(json.dumps([chat]))
    assert result.said == SAID
    assert [(turn.thread, turn.ref) for turn in result.turns] == [
        ("chatgpt:c1", "n1"),
        ("chatgpt:c1", "n2"),
    ]
    assert result.turns[0].at == utc(2024, 3, 15, 10, 0, 0, 500_000)


def test_a_cycle_or_a_missing_current_node_loses_nothing(load):
    looped = gpt_conversation(*HELLO)
    looped["mapping"]["n0"]["parent"] = "n2"
    lost = gpt_conversation(*HELLO, current_node=None, id=None, title=None, create_time=None)
    result = load(json.dumps([looped, lost, gpt_conversation(mapping=None)]))
    assert result.said == SAID * 2
    assert [skipped.origin.entry for skipped in result.skipped] == ["entry 3"]


def test_only_words_that_were_on_screen_become_chatgpt_turns(load):
    chat = gpt_conversation(
        gpt_message("system", "You are"),
        gpt_message("user", "Hidden", metadata={"is_visually_hidden_from_conversation": True}),
        gpt_message("user", {"asset_pointer": "x"}, None, "Look", {"text": "Spoken"}),
        gpt_message("assistant", "print(1)", recipient="python"),
        gpt_message("tool", "1"),
        gpt_message("assistant", content={"content_type": "reasoning_recap", "text": "Thought"}),
        gpt_message("assistant", content=None, author=None, metadata=None),
        gpt_message("assistant", "A cat.\ue200cite\ue202turn0\ue201"),
    )
    result = load(json.dumps([chat]))
    assert result.said == [("user", "Look\n\nSpoken"), ("assistant", "A cat.")]
    assert result.left_out == {"hidden messages, thoughts and tool calls": 6, "attachments": 1}


def test_chatgpt_memory_writes_are_tagged_and_come_with_a_warning(load):
    writes = [gpt_message("assistant", words, recipient="bio") for words in ("Rows", "Forget it")]
    result = load(json.dumps([gpt_conversation(HELLO[0], *writes, HELLO[1])]))
    [memory] = result.memories
    assert (memory.content, memory.tags, memory.source) == (
        "Rows",
        ("chatgpt-memory",),
        "assistant",
    )
    assert result.said == SAID
    assert "deleted since" in result.remarks


def test_the_newest_custom_instructions_win_across_the_files_of_a_zip(load):
    files = {
        f"conversations-00{n}.json": json.dumps([gpt_conversation(gpt_instructions(job, at))])
        for n, (job, at) in enumerate([("Baker", 1.6e9), ("Pilot", 1.7e9), ("Clerk", 1.5e9)])
    }
    result = load(zipped(files | {"chat.html": "<html>", "user.json": '{"id": 1}'}), "gpt.zip")
    assert [(block.label, block.text) for block in result.blocks] == [
        ("about-me", "Pilot"),
        ("instructions", "Be brief."),
    ]
    assert not result.turns
    assert list(result.reasons) == ["gpt.zip/chat.html", "gpt.zip/user.json"]


def test_text_that_was_cut_in_the_middle_of_an_emoji_does_not_stop_an_export(load):
    chats = [{"uuid": "c", "chat_messages": [{"sender": "human", "text": "😀 and \ud83d"}]}]
    assert load(json.dumps(chats)).turns[0].content.startswith("😀 and")


def test_the_privacy_portals_zip_gives_the_chats_inside_it_and_not_the_uploads(load):
    chats = zipped({"conversations-000.json": json.dumps([gpt_conversation(*HELLO)])})
    files = {
        "User Online Activity/Conversations_7f-chatgpt-0001.zip": chats,
        "User Online Activity/Files_7f-files-0001.zip": zipped({"cv.md": "- My name is Bo"}),
        "report.html": "<html>",
    }
    result = load(zipped(files))
    assert (result.said, result.contents, len(result.skipped)) == (SAID, [], 2)


def test_a_turn_past_the_limit_is_split_and_not_lost(load):
    words = " ".join(["word"] * 50_000)
    turns = load(json.dumps([gpt_conversation(gpt_message("user", words))])).turns
    assert [turn.ref for turn in turns] == ["n1", "n1#2"]
    assert max(len(turn.content) for turn in turns) <= MAX_CONTENT
    assert " ".join(turn.content for turn in turns) == words


def test_claude_text_blocks_are_preferred_to_the_flat_text(load):
    blocks = [{"type": "thinking", "thinking": "Hmm"}, {"type": "text", "text": "Hi"}]
    messages = [
        claude_message("m1", "human", "Hello", content=[]),
        claude_message("m2", "assistant", "Hmm Hi", content=blocks),
    ]
    result = load(json.dumps([{"uuid": "c1", "name": "", "chat_messages": messages}]))
    assert result.said == SAID
    assert (result.turns[1].thread, result.turns[1].ref) == ("claude-ai:c1", "m2")


@pytest.mark.parametrize("layout", ["projects.json", "projects/p1.json"])
def test_claude_memories_keep_their_headings_and_find_their_project(load, layout):
    memories = {
        "conversations_memory": "**Work context**\n\nBakes bread.\n\n**Top of mind**\nA new oven.",
        "project_memories": {"p1": "**Purpose**\n\nSell online.", "p2": " ", "p3": "Orphan."},
    }
    project = {
        "uuid": "p1",
        "name": "Shop",
        "prompt_template": "Quote in euros.",
        "docs": [{"filename": "hours.md", "content": "Open at six."}],
    }
    saved = pretty([project] if layout == "projects.json" else project)
    result = load(zipped({"memories.json": json.dumps([memories]), layout: saved}))
    assert [(m.content, m.project) for m in result.memories] == [
        ("Work context: Bakes bread.", None),
        ("Top of mind: A new oven.", None),
        ("Quote in euros.", "Shop"),
        ("hours\n\nOpen at six.", "Shop"),
        ("Purpose: Sell online.", "Shop"),
        ("Orphan.", "claude-p3"),
    ]


def test_claude_memory_files_give_a_dated_memory_an_item_under_their_subject(load):
    texts = {
        "/pets.md": "- Has a gecko",
        "/people/x.md": "---\nname: aunt-bea\ndescription: My godmother\naliases: [Bea]\n---\n"
        "- [stated] Lives in Cork\n## Plans\n- [inferred] May visit",
        "/topics/tea.md": "---\nname: tea\ndescription: Drinks only oolong\n---\n",
        "/projects/p1/areas/menu.md": "- [stated] No nuts",
    }
    files = [{"path": path, "content": text, "updated_at": WHEN} for path, text in texts.items()]
    result = load(pretty({"memory_files": files}))
    assert [(m.content, m.source, m.project) for m in result.memories] == [
        ("pets: Has a gecko", "user", None),
        ("aunt bea: My godmother", "user", None),
        ("aunt bea: Lives in Cork", "user", None),
        ("aunt bea > Plans: May visit", "assistant", None),
        ("tea: Drinks only oolong", "user", None),
        ("menu: No nuts", "user", "claude-p1"),
    ]
    assert {(m.at, m.ordered) for m in result.memories} == {(utc(2024, 3, 15, 10), False)}
    assert result.left_out == {"the field aliases": 1}


@pytest.mark.parametrize("layout", ["zips", "folders", "loose"])
def test_a_claude_export_in_parts_is_one_export_from_its_manifest_or_folder(tmp_path, layout):
    chat = {"uuid": "c1", "chat_messages": [claude_message("m1", "human", "Hello")]}
    parts = {
        "conversations-000": {"conversations.json": pretty([chat])},
        "memories-000": {"memories/u1.json": pretty({"project_memories": {"p1": "Sell online."}})},
        "projects-000": {"projects/p1.json": pretty({"uuid": "p1", "name": "Shop", "docs": []})},
    }
    folder = tmp_path / "export"
    for part, files in parts.items():
        inside = {f"{part}/{name}": text for name, text in files.items()}
        layouts = {"zips": {f"{part}.zip": zipped(files)}, "folders": inside, "loose": files}
        for name, content in layouts[layout].items():
            save(folder / name, content)
    listed = [{"filename": f"{part}.zip"} for part in (*parts, "conversations-001", "../up")]
    manifest = save(folder / "manifest.json", pretty({"data_files": listed}))
    whole = save(
        tmp_path / "whole.zip",
        zipped(
            {
                path.relative_to(tmp_path).as_posix(): path.read_bytes()
                for path in folder.rglob("*.*")
            }
        ),
    )
    for path in (manifest, folder, whole):
        result = read_all(path)
        assert [(m.content, m.project) for m in result.memories] == [("Sell online.", "Shop")]
        assert result.said == SAID[:1]
        missing, _ = result.skipped
        assert "conversations-001.zip is missing" in missing.reason


def test_transcript_lines_that_are_not_the_person_are_dropped(load):
    typed = [
        {"type": "text", "text": "<system-reminder>Be good</system-reminder>"},
        {"type": "text", "text": "Hello"},
    ]
    result = load(
        lines(
            {"type": "file-history-snapshot", "snapshot": {}},
            {"type": "something-new", "sessionId": "s1", "message": "?"},
            code_line("user", "a", "Caveat", isMeta=True),
            code_line("user", "b", "Subtask", isSidechain=True),
            code_line("user", "c", "Summary", isCompactSummary=True),
            code_line("user", "d", "<command-name>/clear</command-name>"),
            code_line("user", "e", "<local-command-stdout>ok</local-command-stdout>"),
            code_line("user", "f", [{"type": "tool_result", "content": "KEY=hunter2"}]),
            code_line("user", "g", typed),
        )
    )
    [turn] = result.turns
    assert (turn.content, turn.ref, turn.origin.line) == ("Hello", "g", 9)
    assert (turn.thread, turn.folder) == ("claude-code:s1", "/home/zoe/my-shop")
    assert not result.skipped


def test_a_reply_that_spans_transcript_lines_is_one_turn(load):
    result = load(
        lines(
            code_line("assistant", "a", [{"type": "thinking", "thinking": "Hmm"}], "r1"),
            code_line("assistant", "b", [{"type": "text", "text": "First"}], "r1"),
            code_line("user", "c", [{"type": "tool_result", "content": "ok"}]),
            code_line("assistant", "d", [{"type": "text", "text": "Second"}], "r1"),
            code_line("assistant", "e", "Third", "r2"),
        )
    )
    assert [(t.ref, t.content) for t in result.turns] == [
        ("r1", "First\n\nSecond"),
        ("r2", "Third"),
    ]


def test_letta_blocks_are_joined_by_id_and_tools_are_never_read(load):
    secrets = {"tool_exec_environment_variables": {"KEY": "hunter2"}, "memory_blocks": []}
    result = load(
        pretty(
            {
                "agents": [
                    {"name": "Pip", "block_ids": ["0", "1"]} | secrets,
                    {"name": "Kit", "block_ids": ["0", "2"]},
                ],
                "blocks": [
                    {"id": "0", "label": "human", "value": "Rows", "limit": 2},
                    {"id": "1", "label": "persona", "value": "Calm", "limit": 500},
                    {"id": "2", "label": "persona", "value": "Loud", "limit": None},
                    {"id": "3", "label": "spare", "value": "Unused"},
                ],
                "tools": [{"source_code": "print('hunter2')"}],
            }
        )
    )
    assert [(block.label, block.text, block.limit) for block in result.blocks] == [
        ("human", "Rows", 4),
        ("persona", "Calm", 500),
        ("persona-Kit", "Loud", None),
    ]
    assert "hunter2" not in repr(result.records)
    assert "archival memory" in result.remarks


@pytest.mark.parametrize("write", [pretty, lambda agent: json.dumps(pretty(agent))])
def test_an_older_letta_file_gives_its_blocks_and_what_was_really_said(load, write):
    messages = [
        letta_message("system", "You are"),
        letta_message("user", '{"type": "login"}'),
        letta_message("user", '{"type": "user_message", "message": "Hello"}'),
        letta_message("assistant", "Musing", tool_calls=[letta_call("search", message="x")]),
        letta_message("assistant", "Musing", tool_calls=[letta_call("send_message", message="Hi")]),
        letta_message("tool", "OK"),
    ]
    agent = {"name": "Pip", "core_memory": [{"label": "human", "value": "Rows"}]}
    result = load(write(agent | {"messages": messages}))
    assert (result.said, result.blocks[0].text) == (SAID, "Rows")
    later = load(write(agent | {"messages": messages[3:]}))
    assert later.turns[0].ref == result.turns[1].ref


@pytest.mark.parametrize(
    ("agent_type", "replies"), [("letta_v1_agent", ["At noon", "May I?"]), ("memgpt_v2_agent", [])]
)
def test_lettas_text_is_a_reply_or_a_thought_by_the_agents_type(load, agent_type, replies):
    calls = {"tool_calls": [letta_call("search")]}
    messages = [letta_message("assistant", "At noon", **calls), letta_message("approval", "May I?")]
    messages[0]["content"].insert(0, {"type": "reasoning", "text": "Hmm"})
    agent = {"name": "Pip", "agent_type": agent_type, "messages": messages}
    result = load(pretty({"agents": [agent], "blocks": [], "tools": [{"name": "search"}]}))
    assert result.said == [("assistant", words) for words in replies]
    assert result.left_out == {"tool calls": 1, "thoughts": 3 - len(replies), "the field tools": 1}
