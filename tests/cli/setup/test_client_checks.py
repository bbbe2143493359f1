import json
import os
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from keepwell.cli.setup.checks import check_clients, launch_of
from keepwell.cli.setup.document import Document
from keepwell.cli.setup.entry import ServerEntry
from keepwell.clients.catalog import CLIENTS
from keepwell.server.probe import probe
from keepwell.settings import load_settings


def findings(computer):
    checks = check_clients(computer.host, load_settings())
    return {check.name: f"{check.status}: {check.detail}" for check in checks}


def launch(computer, name):
    client = CLIENTS[name]
    return launch_of(
        client, computer.host, ServerEntry.read(client, Document(computer.config(name)))
    )


def test_a_projects_own_modules_do_not_shadow_the_server(computer):
    for name in ("keepwell.py", "mcp.py"):
        (computer.project / name).write_text("raise SystemExit('shadowed')")
    computer.install("claude-code", "--hooks")
    found = findings(computer)
    assert found["claude-code"].startswith("ok: starts and answers")
    assert found["claude-code hooks"].startswith("ok")


def test_cursors_server_is_bound_to_the_open_folder_though_it_starts_in_the_home(computer):
    computer.install("cursor")
    started = launch(computer, "cursor")
    assert started.folder == computer.home
    assert probe(started, "remember", {"content": "Deploys run on Fridays"})["scope"] == "project"


@pytest.mark.parametrize("folder", ["${workspaceFolder}", ""])
def test_cursor_without_an_open_folder_gets_a_server_outside_any_project(computer, folder):
    computer.install("cursor")
    started = launch(computer, "cursor")
    started = replace(started, command=[*started.command[:-1], f"--folder={folder}"])
    assert probe(started, "remember", {"content": "Deploys run on Fridays"})["scope"] == "user"


def test_cursors_folder_is_named_once_however_often_it_is_installed(computer):
    computer.install("cursor")
    computer.install("cursor")
    assert computer.entry("cursor")["args"][3:] == ["serve", "--folder=${workspaceFolder}"]


def test_each_client_passes_on_only_what_it_would(computer, monkeypatch):
    monkeypatch.setenv("FROM_THE_SHELL", "1")
    for name in ("claude-desktop", "claude-code", "codex"):
        computer.install(name)
    desktop = launch(computer, "claude-desktop")
    assert desktop.folder == desktop.folder.parent
    assert set(desktop.env) == {"KEEPWELL_HOME", "KEEPWELL_CACHE", "KEEPWELL_USER"}
    assert {"FROM_THE_SHELL", "CLAUDE_PROJECT_DIR"} <= set(launch(computer, "claude-code").env)
    assert "FROM_THE_SHELL" not in launch(computer, "codex").env
    computer.edit("codex", env_vars=["FROM_THE_SHELL"])
    assert "FROM_THE_SHELL" in launch(computer, "codex").env


def test_a_client_that_answers_from_other_memories_is_pointed_out(computer, monkeypatch):
    monkeypatch.setattr("keepwell.server.probe.probe", lambda *_: None)  # slow, and not the subject
    computer.install("codex", "--user", "bo")
    computer.install("cursor", "--home", "elsewhere")
    computer.write("vscode", '{"servers": {"keepwell": {"command": "keepwell"}}}')
    found = findings(computer)
    assert found["codex"].startswith("warning: answers, but as the user bo")
    assert found["cursor"].endswith(f"with --home {computer.store}")
    assert "relies on this shell's PATH" in found["vscode"]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"command": "/gone/python"}, "can't start"),
        ({"cwd": "/gone"}, "can't start"),
        ({"args": ["-S", "-P", "-m", "keepwell"]}, "No module named keepwell"),
        ({"args": ["-c", "print('hello'); exit(3)"]}, "the server stopped"),
        ({"args": ["-c", "import sys; sys.stdin.read()"], "startup_timeout_sec": 0.1}, "no answer"),
    ],
)
def test_a_server_that_does_not_come_up_is_named_with_its_remedy(computer, fields, cause):
    computer.install("codex")
    computer.edit("codex", **fields)
    finding = findings(computer)["codex"]
    assert finding.startswith("problem")
    assert cause in finding
    assert "run `keepwell install codex`" in finding


def test_a_server_that_cannot_read_its_store_gives_its_own_reason(computer):
    computer.install("claude-desktop")
    damaged = computer.home / "damaged.db"
    damaged.write_text("not a database" * 100)
    computer.edit("claude-desktop", env={"KEEPWELL_DATABASE_URL": f"sqlite:///{damaged}"})
    finding = findings(computer)["claude-desktop"]
    assert finding.startswith("problem")
    assert "damaged.db" in finding


def test_doctor_fails_when_python_has_moved(computer):
    computer.become(python=sys.executable + "-gone")
    computer.install("claude-code", "--hooks")
    result = computer.invoke("doctor", "--json")
    statuses = {check["name"]: check["status"] for check in json.loads(result.stdout)["checks"]}
    assert result.exit_code == 1
    assert (statuses["claude-code"], statuses["claude-code hooks"]) == ("problem", "problem")


def test_tools_that_would_be_hidden_or_refused_are_pointed_out(computer, monkeypatch):
    monkeypatch.setattr("keepwell.server.probe.probe", lambda *_: None)
    computer.write("codex", '[mcp_servers.keepwell]\ncommand = "keepwell"\nrequired = false\n')
    computer.write("claude-code", '{"mcpServers": {"keepwell": {"command": "k", "alwaysLoad": 1}}}')
    found = findings(computer)
    assert "omit_tools_from" in found["codex tools"] and "refused" in found["claude-code tools"]
    computer.install("--yes")
    assert {findings(computer)[f"{name} tools"][:2] for name in ("codex", "claude-code")} == {"ok"}


@pytest.mark.skipif(os.name != "posix", reason="needs sh")
@pytest.mark.parametrize(
    ("state", "finding"),
    [
        ({"enabled": True, "trustStatus": "trusted"}, "ok"),
        ({"enabled": True, "trustStatus": "modified"}, "warning: Codex skips stop; open /hooks"),
        ({"enabled": False, "trustStatus": "trusted"}, "warning: Codex skips stop"),
        (None, "warning: Codex didn't say"),
    ],
)
def test_codex_is_asked_whether_it_trusts_the_hooks(computer, monkeypatch, state, finding):
    monkeypatch.setattr("keepwell.server.probe.probe", lambda *_: None)
    computer.install("codex", "--hooks")
    hooks = [{"eventName": "stop", "command": "python -P -m keepwell hook", **(state or {})}]
    answer = {"id": 2, "result": {"data": [{"hooks": hooks}]}} if state else {"id": 2, "error": {}}
    program = Path(os.environ["PATH"], "codex")
    program.parent.mkdir()
    program.write_text(f"#!/bin/sh\nread a; read b; read c; echo '{json.dumps(answer)}'\n")
    program.chmod(0o700)
    assert findings(computer)["codex hooks"].startswith(finding)


def test_a_plugin_is_checked_and_is_not_wanted_beside_an_install(computer):
    computer.write("codex", '[plugins."keepwell@keepwell"]\nenabled = true\n')
    assert findings(computer)["codex plugin"].startswith("problem: it runs `keepwell`")
    assert "plugin too" in computer.install("codex")


def test_a_broken_file_matters_only_if_keepwell_is_in_it(computer):
    computer.write("cursor", "{")
    assert list(findings(computer)) == ["clients"]
    computer.write("cursor", '{"mcpServers": {"keepwell": {}\n')
    assert "at line 2" in findings(computer)["cursor"]


def test_a_switched_off_or_remote_entry_is_not_started(computer):
    computer.write("codex", '[mcp_servers.keepwell]\ncommand = "/gone"\nenabled = false\n')
    computer.write("vscode", '{"servers": {"keepwell": {"url": "https://example.com/mcp"}}}')
    found = findings(computer)
    assert found["codex"].startswith("warning: keepwell is switched off")
    assert "not checked" in found["vscode"]
