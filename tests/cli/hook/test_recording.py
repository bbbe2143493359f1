import shutil

import pytest

from keepwell.service.transfer.importing import import_path
from tests.cli.hook.claude import Conversation


def turns(user, claude):
    return [turn["content"] for turn in user.call("thread", id=claude.thread)["turns"]]


def test_each_turn_is_recorded_once_even_if_the_hook_loses_its_place(world, user, claude):
    claude.exchange("Rename the cart.", "Renamed it.")
    claude.stop("Renamed it.")
    claude.exchange("Rename the cart.", "It is done already.")
    shutil.rmtree(world.home / "hooks" / "sessions")
    assert claude.hook("PreCompact", trigger="auto") == ""
    said = ["Rename the cart.", "Renamed it.", "Rename the cart.", "It is done already."]
    assert turns(user, claude) == said


def test_only_speech_is_recorded_and_without_its_secrets(world, user, claude):
    claude.write("user", "<command-name>/okapi</command-name>")
    claude.write("user", "Okapi summary.", isCompactSummary=True)
    claude.write("user", "Pay with 4111 1111 1111 1111.<system-reminder>okapi</system-reminder>")
    claude.write("assistant", [{"type": "thinking", "thinking": "okapi"}])
    claude.write("assistant", [{"type": "tool_use", "name": "Bash", "input": {"command": "okapi"}}])
    claude.write("user", [{"type": "tool_result", "content": "okapi " * 100_000}])
    claude.write("assistant", "Okapi found by a subagent.", isSidechain=True)
    claude.append("{a damaged okapi line\n")
    claude.reply("Paid.")
    claude.stop("Paid.")
    said, reply = turns(user, claude)
    assert said.startswith("Pay with") and reply == "Paid."
    assert world.files_holding("okapi", "4111 1111") == []


def test_a_reply_that_is_still_being_written_waits_and_is_then_recorded_whole(user, claude):
    claude.write("user", "Rename the cart.")
    claude.reply("I looked.", id="msg_1", stop_reason=None)
    claude.stop("I looked.\nRenamed it.")
    assert turns(user, claude) == ["Rename the cart."]
    claude.reply("Renamed it.", id="msg_1")
    claude.exchange("Now test it.", "It passes.")
    assert turns(user, claude)[1:] == ["I looked.\n\nRenamed it.", "Now test it.", "It passes."]


def test_a_transcript_that_was_rewritten_is_read_from_its_start(user, claude):
    claude.exchange("Rename the cart.", "Renamed it.")
    claude.transcript.unlink()
    claude.exchange("Test the basket. " * 40, "It passes.")
    assert len(turns(user, claude)) == 4


def test_what_is_said_during_a_pause_is_never_recorded(world, user, claude):
    user.remember("The user is allergic to peanuts")
    claude.exchange("Rename the cart.", "Renamed it.")
    user.pause()
    claude.exchange("An okapi secret.", "Okapi noted.")
    assert "peanuts" in claude.start("compact")
    claude.write("user", "An okapi that no hook saw during the pause.")
    user.pause(False)
    shutil.rmtree(world.home / "hooks" / "sessions")
    claude.exchange("Now test it.", "It passes.")
    assert turns(user, claude) == ["Rename the cart.", "Renamed it.", "Now test it.", "It passes."]
    assert world.files_holding("okapi") == []


def test_a_forgotten_turn_does_not_return_from_the_transcript(world, user, claude):
    claude.exchange("An okapi secret.", "Noted.")
    user.call("forget", ids=[user.call("thread", id=claude.thread)["turns"][0]["id"]])
    shutil.rmtree(world.home / "hooks" / "sessions")
    claude.exchange("Now test it.", "It passes.")
    assert turns(user, claude) == ["Noted.", "Now test it.", "It passes."]


def test_importing_the_transcript_adds_nothing_to_what_the_hooks_recorded(user, claude):
    claude.exchange("Rename the cart.", "Renamed it.")
    report = import_path(user.service, user.caller, claude.transcript)
    assert turns(user, claude) == ["Rename the cart.", "Renamed it."]
    assert (report.formats, report.stored) == ({"claude-code": 1}, 0)


def forget_call(claude):
    call = {"type": "tool_use", "name": "mcp__keepwell__forget", "input": {"ids": ["m_1"]}}
    claude.write("assistant", [call])
    claude.write(
        "user", [{"type": "tool_result", "content": "Forgot m_1."}], toolUseResult={"a": 1}
    )


def test_a_request_to_forget_and_its_reply_are_not_recorded_or_imported(world, user, claude):
    claude.exchange("Rename the cart.", "Renamed it.")
    claude.write("user", "Drop what I told you of the okapi.")
    claude.reply("Looking for the okapi.", stop_reason="tool_use")
    forget_call(claude)
    claude.write("user", "and hurry up")
    claude.stop("The okapi is gone.")  # before the transcript has the reply
    claude.reply("The okapi is gone.")
    claude.exchange("Now test it.", "It passes.")
    import_path(user.service, user.caller, claude.transcript)
    assert turns(user, claude) == ["Rename the cart.", "Renamed it.", "Now test it.", "It passes."]
    assert world.files_holding("okapi") == []


def test_a_fact_is_scrubbed_from_what_was_said_until_soon_after_it_was_forgotten(
    world, user, claude
):
    claude.write("user", "I keep an okapi, and the cart is broken.")
    claude.reply("Fixed it.")
    user.call("forget", ids=[user.remember("The user keeps an okapi")])
    claude.exchange("Please forget that I keep an okapi", "Done.")
    assert world.files_holding("okapi") == []
    world.clock.advance(days=2)
    claude.exchange("I keep an okapi.", "Noted.")
    assert turns(user, claude)[::2] == [
        "[forgotten], and the cart is broken.",
        "Please forget that [forgotten]",
        "I keep an okapi.",
    ]


@pytest.mark.parametrize("imported", [False, True])
def test_a_fork_doubles_nothing_and_brings_nothing_back(world, user, claude, imported):
    def fork(*exchange):
        copy = Conversation(world, claude.folder)
        copy.append(claude.transcript.read_text().replace(claude.session, copy.session))
        if exchange:
            copy.write("user", exchange[0])
            copy.reply(exchange[1])
        if imported:
            import_path(user.service, user.caller, copy.transcript)
        else:
            copy.hook("PreCompact", trigger="auto")
        return copy

    claude.exchange("An okapi secret.", "Noted.")
    claude.exchange("Quokkas are my weakness. Fix the cart.", "Fixed it.")
    said = user.call("thread", id=claude.thread)["turns"]
    drawn = user.call("remember", content="User has a weakness for quokkas", evidence=said[2]["id"])
    user.call("forget", ids=[said[0]["id"], drawn["id"]])
    second = fork("Now test it.", "It passes.")
    assert turns(user, second) == ["Now test it.", "It passes."]
    assert world.files_holding("okapi", "quokka") == []
    user.call("forget", confirm=user.call("forget", thread=claude.thread)["confirm"])
    last = fork()
    assert world.files_holding("the cart", last.thread) == []
