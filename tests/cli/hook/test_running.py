"""The hook as a process: with a real server, with none, and when things are broken."""

import os
import re
import subprocess
import sys

import pytest

from benchmarks.client import environment
from keepwell.server.hooks.channel import Card, private_folder, setup_of, write_private
from tests.cli.hook.claude import Conversation
from tests.service.assisted.user import User

STAGING = "The staging database listens on port 6543"
NEVER = {"mcp", "torch", "sentence_transformers", "typer"}
SEARCH = {"faiss", "onnxruntime"}


def profiled(claude, name, **fields):
    """What the hook shows, and the packages that it imports."""
    done = claude.send(claude.event(name, **fields), env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "keepwell hook:" not in done.stderr
    return done.stdout, set(re.findall(r"\| +(\w+)$", done.stderr, re.MULTILINE))


def converse(world, claude):
    """Runs each task, and gives what briefing or recording imported, and what recalling did."""
    briefing, briefed = profiled(claude, "SessionStart", source="startup")
    assert STAGING in briefing
    claude.write("user", "The okapi feeder is in Frankfurt.")
    claude.reply("Noted.")
    _, recorded = profiled(claude, "Stop", last_assistant_message="Noted.")
    later = Conversation(world, claude.folder)
    shown, recalled = profiled(later, "UserPromptSubmit", prompt="Where is the okapi feeder?")
    assert "Frankfurt" in shown and STAGING not in shown
    return briefed | recorded, recalled


def test_a_running_server_answers_so_that_the_hook_loads_no_library(world, claude):
    world.configure('[models]\nturn_encoder = ""\nreranker = ""')
    with world.spawn(env={"CLAUDE_PROJECT_DIR": str(claude.folder)}) as server:
        server.call("remember", content=STAGING, scope="project")
        imported = set.union(*converse(world, claude))
    assert "keepwell" in imported and not imported & {*NEVER, "numpy", "pydantic", "sqlalchemy"}
    assert list((world.home / "hooks" / "servers").iterdir()) == []


def test_with_no_server_the_hook_does_the_same_without_mcp_or_torch(world, claude):
    User(world.service()).remember(STAGING)
    world.close()
    others, recalled = converse(world, claude)
    assert {"sqlalchemy", *SEARCH} <= recalled and not recalled & NEVER
    assert not others & {*NEVER, *SEARCH}


@pytest.mark.skipif(sys.platform == "win32", reason="the address is a Unix socket's")
def test_a_killed_servers_card_is_passed_over(world, user, claude):
    user.remember(STAGING)
    card = Card(str(world.home / "gone"), "secret", "", str(claude.folder))
    sealed = card._replace(setup=card.seal(setup_of(world.home)))
    write_private(private_folder(world.home, "servers") / "0.json", sealed._asdict())
    shown, imported = profiled(claude, "SessionStart")
    assert STAGING in shown and "sqlalchemy" not in imported


def test_a_server_with_outdated_settings_is_not_asked_and_bad_ones_are_named(world, user, claude):
    world.configure("[redaction")
    done = claude.send(claude.event("SessionStart"))
    assert "Memory is unavailable" in done.stdout and "config.toml" in done.stdout


@pytest.mark.sqlite
def test_a_damaged_store_does_not_pass_for_an_empty_one_or_block_a_prompt(world, serve, claude):
    world.configure("")
    (world.home / "keepwell.db").write_bytes(b"not a database" * 1000)
    serve()
    assert "Memory is unavailable" in claude.send(claude.event("SessionStart")).stdout
    done = claude.send(claude.event("UserPromptSubmit", prompt="Where is staging?"))
    assert done.stdout == "" and done.stderr.startswith("keepwell hook: ")


@pytest.mark.parametrize(
    "sent",
    ["", "\udcff{", "[]", "[" * 100_000, '{"hook_event_name": "Stop", "session_id": 7}'],
    ids=["empty", "not UTF-8", "a list", "deep", "no session"],
)
def test_what_is_no_event_gets_a_complaint_and_no_output(claude, sent):
    done = claude.send(sent)
    assert done.stdout == "" and "not a Claude Code event" in done.stderr


def test_unknown_events_and_flags_and_a_missing_transcript_are_passed_over(claude):
    for event in (claude.event("Notification"), claude.event("Stop")):
        done = claude.send(event, "--from-a-later-version", "--user")
        assert (done.stdout, done.stderr) == ("", "")


def test_a_hook_that_is_held_up_gives_up(world):
    reading, writing = os.pipe()  # its standard input never ends
    with os.fdopen(reading, "rb") as stdin, os.fdopen(writing, "wb"):
        done = subprocess.run(
            [sys.executable, "-m", "keepwell", "hook"],
            env=environment(world.home, {"KEEPWELL_HOOK_SECONDS": "0.05"}),
            stdin=stdin,
            capture_output=True,
            timeout=600,
        )
    assert (done.returncode, done.stdout) == (0, b"") and b"took too long" in done.stderr
