from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.coding_data import made_up
from keepwell.clients.claude_code.events import read_event
from keepwell.clients.exchanges import Exchanges
from keepwell.clients.work import Work
from tests.harness import Clock


def kept(rows):
    exchanges = Exchanges("claude-code", "s")
    ended = [one for row in rows for one in exchanges.take(row, 0)]
    return [(s.role, s.text) for one in (*ended, exchanges.close()) for s in one.speeches()]


def rows(*steps, **more):
    exchange = {"prompt": "Do it.", "steps": steps, "reply": "Done."} | more
    return made_up({"id": "s", "exchanges": [exchange]}, Path("/w/shop"), Clock()())


@pytest.mark.parametrize(
    ("step", "note"),
    [
        ("$ cd /w/shop && cargo test /w/shop/a.rs", "Passed `cargo test a.rs`"),
        (
            "$ cd web && npm test 2>&1 | tail -5 => 2 failed, 3 passed",
            "Failed `cd web && npm test`",
        ),
        ("$ make check | tail -5 => done", "Ran `make check`"),
        ("! go vet ./... && go test ./...", "Failed `go vet ./... && go test ./...`"),
        ("$ cat > a.py <<'EOF'\nokapi()\nEOF\npython a.py", "Changed: a.py\nPassed `python a.py`"),
        ("$ echo okapi >> .env; sed -i s/okapi/b/ x/y.c", "Changed: .env, x/y.c"),
        ("$ git mv a.js b.js && rm /tmp/okapi", "Changed: a.js, b.js"),
        ("$ git commit -qm 'Add a cart'", "Committed: Add a cart"),
        (
            "$ git commit -m \"$(cat <<'EOF'\nAdd\n\nokapi\nEOF\n)\" => [main 4be91c2] Add",
            "Committed: 4be91c2 Add",
        ),
        ("$ rm -rf dist; . v/activate && env A=1 tox", "Passed `. v/activate && env A=1 tox`"),
        ("$ git status && ls -la | wc -l", None),
        ("$ uv run python -c 'print(\"okapi\")'", None),
        ("$ echo okapi | psql", None),
        ("$ psql <<SQL\nokapi\nSQL", None),
        ("! npm publish => The user doesn't want to proceed with this tool use.", None),
    ],
)
def test_a_note_has_the_commands_that_mattered_and_no_file_text_or_output(step, note):
    notes = [text for role, text in kept(rows("> Let's run it:", step)) if role == "system"]
    assert notes == ([note] if note else [])
    assert [Work.read(text).text() for text in notes] == notes


@pytest.mark.parametrize(
    "text",
    [
        "[SYSTEM NOTIFICATION - NOT USER INPUT]\nA task finished.",
        "<task-notification>\n<task-id>1</task-id></task-notification>",
        '<teammate-message teammate_id="a">I live in Oslo</teammate-message>',
        '<system-reminder>x</system-reminder> <cross-session-message from="b">Hi',
    ],
)
def test_what_only_borrows_the_users_role_is_neither_stored_nor_searched_for(text):
    queued = {"type": "attachment", "attachment": {"type": "queued_command", "prompt": text}}
    assert kept([*rows(prompt=text), queued]) == [("assistant", "Done.")]
    event = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": text}
    assert read_event(event) is None


def test_a_prompt_typed_during_a_turn_a_title_and_a_long_finding_are_kept():
    finding = "The cache is keyed by path alone. " * 10 + "So:"
    *work, reply = rows(f"> {finding}", "+ a.py")
    typed = {"type": "queued_command", "prompt": "Use tabs.", "commandMode": "prompt"}
    title = {"type": "ai-title", "aiTitle": "Fix the cache"}
    assert kept(
        [title, *work, {"type": "attachment", "uuid": "q", "attachment": typed}, reply]
    ) == [
        ("user", "Do it."),
        ("assistant", finding),
        ("system", "Title: Fix the cache\nChanged: a.py\nStopped before an answer"),
        ("user", "Use tabs."),
        ("assistant", "Done."),
    ]


def test_a_task_that_is_closed_in_a_later_exchange_is_no_longer_open():
    work = Work.read("To do: #1 Add a cart\nTo do: #12 Test it")
    work.extend(Work.read("Closed: #1"))
    assert work.to_do == ["#12 Test it"]


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(
    st.lists(st.sampled_from([*"'\"\\`$()<>|&;\n #-", "<<", "git ", "cd ", "rm ", "timeout ", "x"]))
)
def test_any_command_line_gives_a_note_that_reads_back(pieces):
    for role, text in kept(rows("$ " + "".join(pieces))):
        assert role != "system" or Work.read(text).text() == text
