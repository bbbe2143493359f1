"""What the hooks put before the model."""

import json

import pytest

from keepwell.cli.hook.command import UNBRIEFED
from keepwell.cli.hook.session import HookSession
from keepwell.service.caller import Caller
from keepwell.text.framing import HEADER
from tests.cli.hook.claude import Conversation

ALLERGY = "The user is allergic to peanuts"
STAGING = "The staging database listens on port 6543"
ASKED = "How do I connect to the DB in staging?"
OTHERS = (
    "Invoices are rendered by a Typst template",
    "The logo was drawn by Mariam",
    "Releases are tagged on Thursdays",
)


@pytest.fixture
def knowing(serve):
    user = serve(encoder=True)
    for content in (STAGING, *OTHERS):
        user.remember(content, scope="project")
    return user


def test_the_briefing_comes_at_the_start_and_up_to_date_after_compaction(user, claude):
    user.remember(ALLERGY)
    briefing = claude.start()
    assert briefing.startswith(HEADER) and ALLERGY in briefing
    user.remember(STAGING)
    briefing = claude.start("compact")
    assert ALLERGY in briefing and STAGING in briefing


def test_a_briefing_that_ran_out_of_time_comes_with_the_next_prompt(world, user, claude):
    user.remember(ALLERGY)
    HookSession(world.home, "ana", claude.session, "").set_shown([UNBRIEFED])
    assert ALLERGY in claude.prompt("thanks")
    assert claude.prompt("thanks") == ""


def test_a_prompt_brings_only_what_bears_on_it_and_only_once(world, knowing, claude):
    for unrelated in ("Thanks!", "/logo", "Write a haiku about autumn leaves."):
        assert claude.prompt(unrelated) == ""
    shown = claude.prompt(ASKED)
    assert shown.startswith(HEADER) and STAGING in shown
    assert not any(other in shown for other in OTHERS)
    assert claude.prompt("Which port does the staging database use?") == ""
    assert STAGING in Conversation(world, claude.folder).prompt(ASKED)


def test_what_the_briefing_showed_is_not_shown_again(user, claude):
    user.remember(STAGING)
    assert STAGING in claude.start()
    assert claude.prompt(ASKED) == ""


def test_what_was_shown_comes_again_after_compaction_but_not_after_resuming(world, user, claude):
    Conversation(world, claude.folder).exchange("Staging moved to Frankfurt.", "Noted.")
    assert "Frankfurt" in claude.prompt(ASKED)
    claude.start("resume")
    assert claude.prompt(ASKED) == ""
    claude.start("compact")
    assert "Frankfurt" in claude.prompt(ASKED)


def test_a_rule_for_a_file_comes_as_json_once_the_file_is_opened(user, claude):
    user.remember("Migrations are never edited", paths=["db/"])
    opened = {"tool_name": "Read", "tool_input": {"file_path": str(claude.folder / "db/1.sql")}}
    shown = json.loads(claude.hook("PostToolUse", **opened))["hookSpecificOutput"]
    assert shown["hookEventName"] == "PostToolUse" and "never edited" in shown["additionalContext"]
    assert claude.hook("PostToolUse", **opened) == ""


def test_a_conversation_is_not_shown_its_own_turns(world, user, claude):
    claude.exchange("Staging moved to Frankfurt.", "Noted.")
    assert claude.prompt(ASKED) == ""
    assert "Frankfurt" in Conversation(world, claude.folder).prompt(ASKED)


def test_another_project_sees_only_what_is_the_users_own(world, user, claude, project):
    user.remember(ALLERGY, scope="user")
    user.remember(STAGING, scope="project")
    claude.exchange("Staging moved to Frankfurt.", "Noted.")

    blog = Conversation(world, project("blog"))
    shown = blog.prompt(ASKED) + blog.start()
    assert ALLERGY in shown and STAGING not in shown and "Frankfurt" not in shown

    (claude.folder / "src").mkdir()
    shown = Conversation(world, claude.folder / "src").prompt(ASKED)
    assert STAGING in shown and "Frankfurt" in shown


def test_a_server_answers_another_users_hook_from_that_users_memories(user, claude):
    user.remember(ALLERGY)
    user.caller = Caller("omar", "claude-code")
    user.remember("The user is allergic to shellfish")
    shown = claude.send(claude.event("SessionStart"), "--user", "omar").stdout
    assert "shellfish" in shown and "peanuts" not in shown
