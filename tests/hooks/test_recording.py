import shutil

from keepwell.service.importing import import_path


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
