import json
import os
import shlex
import subprocess
from pathlib import Path

import pytest

from keepwell.cli.setup import hooks
from keepwell.cli.setup.document import Document
from keepwell.domain import KeepwellError

EVENTS = ["SessionStart", "UserPromptSubmit", "Stop", "PreCompact"]
EXAMPLE = Path(__file__).parents[3] / "configs/clients/claude-code-hooks.json"
OWN = """{
  "hooks": {
    "Stop": [
      {"hooks": [{"type": "command", "command": "python -P -m keepwell hook && say done"}]}
    ],
    "PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "prompt", "prompt": "Safe?"}]}]
  },
  "model": "opus"
}
"""


@pytest.fixture
def file(computer):
    path = computer.home / ".claude/settings.json"
    path.parent.mkdir()
    return path


def handler(file, event="Stop"):
    return json.loads(file.read_text("utf-8"))["hooks"][event][-1]["hooks"][0]


def test_hooks_go_beside_the_persons_own_and_leave_without_them(computer, file):
    file.write_text(OWN)
    computer.install("claude-code")
    assert file.read_text() == OWN
    computer.install("claude-code", "--hooks")
    assert all("--cache" in handler(file, event)["command"] for event in EVENTS)
    assert "nothing to change" in computer.install("claude-code", "--hooks")
    computer.run("uninstall", "claude-code")
    assert file.read_text() == OWN


def test_the_example_is_what_install_writes(computer, file):
    computer.become(platform="linux")
    computer.install("claude-code", "--hooks")
    ours = json.dumps(handler(file)["command"])
    example = handler(EXAMPLE)["command"]
    assert file.read_text().replace(ours, json.dumps(example)) == EXAMPLE.read_text()
    assert list(hooks.installed(Document(EXAMPLE))) == EVENTS


@pytest.mark.parametrize(("answer", "added"), [("y\n", True), ("\n", False)])
def test_on_a_terminal_hooks_are_offered_and_default_to_no(computer, file, terminal, answer, added):
    computer.install("claude-code", input=answer)
    assert file.exists() == added


def test_a_repair_updates_hooks_in_place_and_no_hooks_removes_them(computer, file):
    computer.install("claude-code", "--hooks")
    settings = json.loads(file.read_text())
    own = {"type": "command", "command": "say done"}
    settings["hooks"]["Stop"][0]["hooks"][0]["timeout"] = 99
    settings["hooks"]["Stop"][0]["hooks"].append(own)
    file.write_text(json.dumps(settings))

    computer.install("claude-code", "--user", "bo")
    assert "bo" in handler(file)["command"].rpartition("--user")[2]
    assert handler(file)["timeout"] == 99
    computer.install("claude-code", "--no-hooks")
    assert json.loads(file.read_text()) == {"hooks": {"Stop": [{"hooks": [own]}]}}
    assert computer.entry("claude-code")


def test_broken_settings_stop_an_install_only_if_it_needs_them(computer, file):
    file.write_text("{")
    with pytest.raises(KeepwellError, match=r"settings\.json can't be parsed"):
        computer.install("claude-code", "--hooks")
    assert list(computer.files()) == [file]
    computer.install("claude-code")


def test_hooks_follow_claude_codes_own_folder(computer, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(computer.home / "work"))
    computer.install("claude-code", "--hooks")
    assert handler(computer.home / "work/settings.json")


def test_hooks_are_refused_for_another_client(computer):
    with pytest.raises(KeepwellError, match="only claude-code"):
        computer.install("cursor", "--hooks")


@pytest.mark.skipif(os.name != "posix", reason="needs sh")
def test_a_real_shell_passes_awkward_paths_on_unchanged(computer, file):
    folder = computer.home / 'O\'Neil "&" $HOME `x`; é'
    folder.mkdir()
    python = folder / "python"
    python.write_text('#!/bin/sh\nprintf "%s\\n" "$@"\n')
    python.chmod(0o700)
    computer.become(python=str(python))
    computer.install("claude-code", "--hooks", "--home", folder, "--cache", folder, "--user", "a b")
    words = subprocess.check_output(["/bin/sh", "-c", handler(file)["command"]], text=True)
    assert words.splitlines() == [
        *("-P", "-m", "keepwell", "hook"),
        *("--home", str(folder), "--cache", str(folder), "--user", "a b"),
    ]
    assert hooks.installed(Document(file)) == dict.fromkeys(EVENTS, str(python))


def test_on_windows_the_command_is_quoted_for_the_shell_it_names(computer, file, monkeypatch):
    python = r"C:\Users\O'Neil’s $PC\python.exe"
    computer.become(platform="win32", python=python)
    computer.install("claude-code", "--hooks")
    assert handler(file)["shell"] == "powershell"
    assert handler(file)["command"].startswith(r"& 'C:\Users\O''Neil’’s $PC\python.exe' -P ")
    assert hooks.installed(Document(file)) == dict.fromkeys(EVENTS, python)

    monkeypatch.setenv("CLAUDE_CODE_GIT_BASH_PATH", r"C:\Git\bin\bash.exe")
    computer.install("claude-code")
    assert handler(file)["shell"] == "bash"
    assert shlex.split(handler(file)["command"])[0] == python.replace("\\", "/")
    computer.run("uninstall", "claude-code")
    assert json.loads(file.read_text()) == {}
