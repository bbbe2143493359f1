"""The events and transcripts of the clients besides Claude Code. real/ runs the clients too."""

import json
from functools import partial
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from keepwell.clients.client import Host
from keepwell.clients.exchanges import Exchanges
from keepwell.clients.follower import Follower
from keepwell.clients.hook_events import events_of, read_stretch
from keepwell.clients.steps import transcripts_of
from keepwell.service.hooks.capture import stretches
from tests.clients import rows
from tests.importers.reading import read_all, save
from tests.importers.samples import lines, pretty

WRITERS = {
    "codex": ("codex", rows.codex),
    "early codex": ("codex", rows.early_codex),
    "gemini": ("gemini", rows.gemini),
    "opencode": ("opencode", rows.opencode),
    "copilot": ("copilot", rows.copilot),
    "cursor": ("cursor", rows.cursor),
}
ASKED, ANSWER = "Why is the cart slow?", "It lacks an index."


def event_of(client, task, **data):
    events = events_of(client)
    name = next(name for name, its in events.TASKS.items() if its == task)
    usual = {"session_id": "s1", "cwd": "/shop", "workspace_roots": ["/shop"]}
    return events.read_event({"hook_event_name": name, **usual, **data})


def recorded(client, written, path, offset=0):
    """What a hook would keep, and where the next would start."""
    if client == "opencode":
        event = event_of(client, "record", messages=written[1:])
    else:
        event = event_of(client, "record", transcript_path=str(save(path, lines(*written))))
    source = Path(event.transcript) if isinstance(event.transcript, str) else event.transcript
    follower = Follower(partial(read_stretch, source), offset, Exchanges(client, "s1", "/shop"))
    return [speech for some in stretches(follower) for speech in some], follower.offset


@pytest.mark.parametrize("writer", WRITERS)
def test_only_the_prompt_the_work_and_the_answer_are_kept(writer, tmp_path):
    client, write = WRITERS[writer]
    (prompt, work, reply), offset = recorded(client, write(ASKED, ANSWER), tmp_path / "t")
    assert (prompt.role, prompt.text, prompt.thread) == ("user", ASKED, f"{client}:s1")
    assert (reply.role, reply.text) == ("assistant", ANSWER)
    assert "Changed: cart.js" in work.text and rows.OUTPUT not in work.text
    assert ("Ran `npm test`" if client == "cursor" else "Failed `npm test`") in work.text

    header = int(client != "cursor")
    longer = write(ASKED, ANSWER) + write("Forget my address", "Gone.", tool="forget")[header:]
    longer += write("Add one", "Added.")[header:]
    whole, _ = recorded(client, longer, tmp_path / "t")
    assert [one.text for one in whole if one.role != "system"] == [
        ASKED,
        ANSWER,
        "Add one",
        "Added.",
    ]
    resumed, _ = recorded(client, longer, tmp_path / "t", offset)
    assert [one.ref for one in resumed] == [one.ref for one in whole[3:]]


def test_the_same_words_twice_in_cursor_are_two_turns(tmp_path):
    kept, _ = recorded("cursor", rows.cursor("yes", "Done.") * 2, tmp_path / "t")
    assert len({speech.ref for speech in kept}) == 6


@pytest.mark.parametrize(
    ("client", "place", "written"),
    [
        ("codex", ".codex/sessions/2026/03/01/rollout-s1.jsonl", rows.codex),
        ("gemini", ".gemini/tmp/shop/chats/session-s1.jsonl", rows.gemini),
        ("opencode", ".local/share/opencode/opencode.db", rows.opencode),
    ],
)
def test_an_import_gives_what_the_hooks_would(client, place, written, tmp_path):
    path, written = tmp_path / place, written(ASKED, ANSWER)
    if client == "opencode":
        rows.opencode_database(path, written)
    else:
        save(path, lines(*written))
    imported, (hooked, _) = read_all(path.parent), recorded(client, written, tmp_path / "t")
    assert imported.formats == [client]
    assert [(one.thread, one.ref, one.content, one.folder) for one in imported.turns_and_notes] == [
        (one.thread, one.ref, one.text, "/shop") for one in hooked
    ]
    assert len(list(transcripts_of(client).history(Host("linux", {}, tmp_path, "")))) == 1


def test_a_subagents_prompts_are_not_the_persons(tmp_path):
    codex = rows.codex(ASKED, ANSWER, source={"subagent": "review"})
    assert recorded("codex", codex, tmp_path / "t")[0] == []
    assert recorded("gemini", rows.gemini(ASKED, ANSWER, kind="subagent"), tmp_path / "t")[0] == []
    assert event_of("codex", "recall", prompt=ASKED, agent_id="a1") is None


def test_a_chat_of_an_earlier_gemini_goes_to_the_folder_named_beside_it(tmp_path):
    header, _, *rest = rows.gemini(ASKED, ANSWER)
    messages = {row["id"]: row for row in rest if "id" in row}
    save(tmp_path / "chats/session.json", pretty(header | {"messages": list(messages.values())}))
    save(tmp_path / ".project_root", "/shop\n")
    save(tmp_path / "tool-outputs/shell.txt", f"- {rows.OUTPUT}\n")
    imported = read_all(tmp_path)
    assert imported.said == [("user", ASKED), ("assistant", ANSWER)] and not imported.memories
    assert {(turn.thread, turn.folder) for turn in imported.turns} == {("gemini:s1", "/shop")}


@pytest.mark.parametrize(
    ("client", "sent", "field"),
    [
        ("codex", {"prompt": ASKED}, ["hookSpecificOutput", "additionalContext"]),
        (
            "gemini",
            {"prompt": f"<hook_context>Shown</hook_context>\n\n{ASKED}"},
            ["hookSpecificOutput", "additionalContext"],
        ),
        ("copilot", {"prompt": ASKED}, ["additionalContext"]),
        (
            "cursor",
            {"prompt": ASKED, "workspace_roots": ["/shop", "/b"], "cwd": "/"},
            ["additional_context"],
        ),
    ],
)
def test_a_prompt_is_read_and_answered_in_the_clients_own_way(client, sent, field):
    event = event_of(client, "recall", **sent)
    assert (event.prompt, Path(event.folder).name) == (ASKED, "shop")
    shown = json.loads(events_of(client).output(event, "A memory"))
    for name in field:
        shown = shown[name]
    assert shown == "A memory"


def test_claude_codes_hook_leaves_cursors_events_to_cursors():
    assert event_of("claude-code", "brief") and not event_of(
        "claude-code", "brief", cursor_version="3"
    )


ODD = st.sampled_from([None, True, 7, 1e400, "", "x", [], [None], [[]], {}, {"type": []}])


@st.composite
def damaged(draw, value):
    """The value, with one part of it replaced."""
    if not isinstance(value, dict | list) or not value or draw(st.integers(0, 5)) == 0:
        return draw(ODD)
    key = draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    copy = value.copy()
    copy[key] = draw(damaged(value[key]))
    return copy


@settings(deadline=None, max_examples=300, derandomize=True)
@given(st.sampled_from(list(WRITERS.values())), st.data())
def test_a_row_of_any_shape_is_taken(writer, data):
    client, write = writer
    read = transcripts_of(client).reader()
    for row in write(ASKED, ANSWER):
        row = {"row": row} if client == "cursor" else row
        odd = data.draw(damaged(row)) if data.draw(st.booleans()) else row
        entry = read(odd if isinstance(odd, dict) else {})
        assert all(isinstance(one, str) for one in (entry.ref, entry.session, entry.folder))
