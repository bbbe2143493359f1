import json
import os
import shlex
import subprocess
from pathlib import Path

import pytest

from keepwell import __version__
from keepwell.cli.setup.document import Edits
from keepwell.cli.setup.hooks import hooks_of
from keepwell.clients.catalog import CLIENTS
from keepwell.clients.claude_code.events import TASKS as EVENTS
from keepwell.domain import KeepwellError
from tests.clients import rows
from tests.importers.samples import lines

ROOT = Path(__file__).parents[3]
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


def installed(computer, client="claude-code"):
    return hooks_of(CLIENTS[client], computer.host, Edits()).installed()


def test_hooks_go_beside_the_persons_own_and_leave_without_them(computer, file):
    file.write_text(OWN)
    computer.install("claude-code")
    assert not installed(computer)
    computer.install("claude-code", "--hooks")
    assert all("--cache" in handler(file, event)["command"] for event in EVENTS)
    assert "nothing to change" in computer.install("claude-code", "--hooks")
    computer.run("uninstall", "claude-code")
    assert file.read_text() == OWN


def test_cursors_hooks_go_beside_the_persons_own_too(computer):
    path = computer.write("cursor", "{}").with_name("hooks.json")
    path.write_text(own := '{"version": 1, "hooks": {"stop": [{"command": "./audit.sh"}]}}')
    computer.install("cursor", "--hooks")
    theirs, ours = json.loads(path.read_text())["hooks"]["stop"]
    assert theirs == {"command": "./audit.sh"} and "--client cursor" in ours["command"]
    computer.run("uninstall", "cursor")
    assert path.read_text() == own


@pytest.mark.parametrize(
    ("client", "manifest", "hooks"),
    [
        ("claude-code", "plugin/.claude-plugin/plugin.json", None),
        ("codex", "plugin/.codex-plugin/plugin.json", None),
        ("gemini", "gemini-extension.json", "hooks/hooks.json"),
    ],
)
def test_a_plugin_has_what_install_writes(computer, client, manifest, hooks):
    computer.become(platform="linux")
    computer.install(client, "--hooks")
    written = json.loads(CLIENTS[client].hooks.file(computer.host).read_text())["hooks"]
    for (group,) in written.values():
        group["hooks"][0]["command"] = f"keepwell hook --client {client}"
    plugin = json.loads((ROOT / manifest).read_text())
    shipped = json.loads((ROOT / hooks).read_text()) if hooks else plugin["hooks"]
    assert shipped.get("hooks", shipped) == written
    assert plugin["mcpServers"]["keepwell"].items() >= CLIENTS[client].defaults.items()
    assert plugin["version"] == __version__


@pytest.mark.parametrize(
    "client", [one for one in CLIENTS.values() if one.hooks], ids=lambda one: one.name
)
def test_no_hook_has_an_empty_matcher_which_copilot_would_skip(computer, client):
    computer.install(client.name, "--hooks")
    assert '"matcher": ""' not in client.hooks.file(computer.host).read_text()


def test_codex_is_said_to_need_trust_whenever_its_hooks_change(computer):
    assert "/hooks" not in computer.install("codex")
    assert "/hooks" in computer.install("codex", "--hooks")
    assert "/hooks" in computer.install("codex", "--user", "bo")


def test_past_conversations_are_offered_and_read_only_if_wanted(computer, monkeypatch):
    past = computer.config("codex").parent / "sessions/2026/03/01/rollout-1.jsonl"
    past.parent.mkdir(parents=True)
    past.write_text(lines(*rows.codex("Why is the cart slow?", "No index.", computer.project)))
    assert "`keepwell install codex --history`" in computer.install("codex", "--hooks", "--yes")
    monkeypatch.setattr("keepwell.cli.install._on_terminal", lambda: True)
    assert "Read 3 turns" not in computer.install("codex", "--hooks", input="n\n")
    assert "Read 3 turns of 1" in computer.install("codex", "--hooks", input="\n")
    assert "Read 0 turns" in computer.install("codex", "--history")


@pytest.mark.parametrize(("answer", "added"), [("y\n", True), ("\n", False)])
def test_on_a_terminal_hooks_are_offered_and_default_to_no(computer, file, terminal, answer, added):
    computer.install("claude-code", input=answer)
    assert bool(installed(computer)) == added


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
    assert json.loads(file.read_text())["hooks"] == {"Stop": [{"hooks": [own]}]}
    assert computer.entry("claude-code")


def test_broken_settings_stop_an_install_only_if_it_needs_them(computer, file):
    file.write_text("{")
    with pytest.raises(KeepwellError, match=r"settings\.json can't be parsed"):
        computer.install("claude-code", "--hooks")
    assert list(computer.files()) == [file]
    assert "will ask before each" in computer.install("claude-code")


def test_hooks_follow_claude_codes_own_folder(computer, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(computer.home / "work"))
    computer.install("claude-code", "--hooks")
    assert handler(computer.home / "work/settings.json")


def test_hooks_are_refused_for_a_client_that_has_none(computer):
    with pytest.raises(KeepwellError, match="these have: claude-code"):
        computer.install("claude-desktop", "--hooks")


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
        *("-P", "-m", "keepwell", "hook", "--client", "claude-code"),
        *("--home", str(folder), "--cache", str(folder), "--user", "a b"),
    ]
    assert installed(computer) == dict.fromkeys(EVENTS, str(python))
    computer.install("opencode", "--hooks")
    assert set(installed(computer, "opencode").values()) == {str(python)}


def test_on_windows_the_command_is_quoted_for_the_shell_it_names(computer, file, monkeypatch):
    python = r"C:\Users\O'Neil’s $PC\python.exe"
    computer.become(platform="win32", python=python)
    computer.install("claude-code", "--hooks")
    assert handler(file)["shell"] == "powershell"
    assert handler(file)["command"].startswith(r"& 'C:\Users\O''Neil’’s $PC\python.exe' -P ")
    assert installed(computer) == dict.fromkeys(EVENTS, python)

    monkeypatch.setenv("CLAUDE_CODE_GIT_BASH_PATH", r"C:\Git\bin\bash.exe")
    computer.install("codex", "--hooks")
    assert handler(computer.home / ".codex/hooks.json")["command"].startswith("& 'C:")
    computer.install("claude-code")
    assert handler(file)["shell"] == "bash"
    assert shlex.split(handler(file)["command"])[0] == python.replace("\\", "/")
    computer.run("uninstall", "claude-code")
    assert json.loads(file.read_text()) == {}
