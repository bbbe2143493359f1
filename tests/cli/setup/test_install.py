import io
import json
import re
import sys
from contextlib import redirect_stderr
from pathlib import Path

import pytest

from keepwell.cli.install import install
from keepwell.cli.setup.document import Document
from keepwell.clients.catalog import CLIENTS
from keepwell.domain import KeepwellError

EXAMPLES = Path(__file__).parents[3] / "configs/clients"
DESKTOP = "Claude/claude_desktop_config.json"


@pytest.mark.parametrize("client", CLIENTS)
def test_the_example_is_what_install_writes(computer, client):
    computer.install(client)
    [example] = EXAMPLES.glob(f"{client}.*")
    expected = Document(example).get(CLIENTS[client].entry_path, dict)
    written = json.dumps(computer.entry(client))
    for ours, theirs in {
        sys.executable: "/home/ana/keepwell/.venv/bin/python",
        computer.store: "/home/ana/.local/share/keepwell",
        computer.store.with_name("cache"): "/home/ana/.cache/keepwell",
    }.items():
        written = written.replace(json.dumps(str(ours)), json.dumps(theirs))
    assert json.loads(written) == expected


@pytest.mark.parametrize("client", CLIENTS)
def test_doing_either_twice_changes_nothing(computer, client):
    hooks = ["--hooks"] if CLIENTS[client].hooks else []
    for command in (["install", client, "--no-models", *hooks], ["uninstall", client]):
        computer.run(*command)
        before = computer.files()
        assert "nothing to change" in computer.run(*command)
        assert computer.files() == before
    left = {path: text for path, text in computer.files().items() if path.suffix != ".bak"}
    assert {text.strip() for text in left.values()} <= {b"", b"{}"}
    assert not [path for path in left if path.stem == "keepwell"]


@pytest.mark.parametrize(
    ("platform", "client", "variable", "expected"),
    [
        ("darwin", "claude-desktop", None, f"Library/Application Support/{DESKTOP}"),
        ("win32", "claude-desktop", None, f"AppData/Roaming/{DESKTOP}"),
        ("win32", "claude-desktop", "APPDATA", f"moved/{DESKTOP}"),
        ("linux", "claude-desktop", None, f".config/{DESKTOP}"),
        ("linux", "claude-desktop", "XDG_CONFIG_HOME", f"moved/{DESKTOP}"),
        ("win32", "claude-code", None, ".claude.json"),
        ("linux", "claude-code", "CLAUDE_CONFIG_DIR", "moved/.claude.json"),
        ("darwin", "cursor", None, ".cursor/mcp.json"),
        ("darwin", "vscode", "XDG_CONFIG_HOME", "Library/Application Support/Code/User/mcp.json"),
        ("win32", "vscode", None, "AppData/Roaming/Code/User/mcp.json"),
        ("linux", "vscode", "XDG_CONFIG_HOME", "moved/Code/User/mcp.json"),
        ("linux", "vscode", "VSCODE_APPDATA", "moved/Code/User/mcp.json"),
        ("win32", "vscode", "VSCODE_PORTABLE", "moved/user-data/User/mcp.json"),
        ("linux", "codex", None, ".codex/config.toml"),
        ("darwin", "codex", "CODEX_HOME", "moved/config.toml"),
        ("win32", "gemini", None, ".gemini/settings.json"),
        ("linux", "gemini", "GEMINI_CLI_HOME", "moved/.gemini/settings.json"),
        ("win32", "opencode", None, ".config/opencode/opencode.json"),
        ("darwin", "opencode", "XDG_CONFIG_HOME", "moved/opencode/opencode.json"),
        ("linux", "copilot", "COPILOT_HOME", "moved/mcp-config.json"),
    ],
)
def test_the_file_goes_where_the_client_looks(
    computer, monkeypatch, platform, client, variable, expected
):
    computer.become(platform=platform)
    if variable:
        monkeypatch.setenv(variable, str(computer.home / "moved"))
    computer.install(client)
    assert [one for one, text in computer.files().items() if b"serve" in text] == [
        computer.home / expected
    ]


def test_an_msix_install_gets_its_private_file_unless_that_would_hide_the_ordinary_one(computer):
    computer.become(platform="win32")
    ordinary = computer.write("claude-desktop", "{}")
    package = computer.home / "AppData/Local/Packages/Claude_abc123"
    package.mkdir(parents=True)
    private = package / "LocalCache/Roaming" / DESKTOP
    computer.install("claude-desktop")
    assert not private.exists()

    installed = ordinary.read_text()
    ordinary.unlink()
    computer.install("claude-desktop")
    assert private.exists()

    ordinary.write_text(installed)
    computer.run("uninstall", "claude-desktop")
    assert "keepwell" not in ordinary.read_text() + private.read_text()


def test_a_relative_home_is_written_absolute(computer):
    computer.install("codex", "--home", "memory")
    assert computer.entry("codex")["env"]["KEEPWELL_HOME"] == str(computer.project / "memory")


@pytest.mark.parametrize("client", ["claude-desktop", "codex"])
def test_the_persons_additions_to_the_entry_survive_a_repair(computer, client):
    computer.install(client)
    flags = ["--project", "shop", "--agent=writer"]
    computer.edit(
        client,
        command="/gone/keepwell",
        args=["serve", *flags],
        env={"HTTPS_PROXY": "proxy"},
        required=False,
    )
    computer.install(client)
    entry = computer.entry(client)
    assert entry["command"] == sys.executable
    assert entry["args"] == ["-P", "-m", "keepwell", "serve", *flags]
    assert (entry["env"]["HTTPS_PROXY"], entry["required"]) == ("proxy", False)


def test_a_repair_keeps_the_store_unless_another_is_named(computer, monkeypatch):
    work = str(computer.home / "work")
    computer.write(
        "gemini",
        json.dumps(
            {"mcpServers": {"keepwell": {"command": "keepwell", "args": ["serve", "--home", work]}}}
        ),
    )
    monkeypatch.delenv("KEEPWELL_HOME")
    for _ in range(2):
        computer.install("gemini")
        assert computer.entry("gemini")["env"]["KEEPWELL_HOME"] == work
    assert f"used the home {work}" in computer.install("gemini", "--home", computer.store)
    assert work not in computer.config("gemini").read_text()


def test_opencodes_entry_keeps_the_persons_flags_and_its_file_with_comments(computer):
    path = computer.config("opencode").with_suffix(".jsonc")
    path.parent.mkdir(parents=True)
    ours = {"command": ["keepwell", "serve", "--project", "shop"], "environment": {"A": "1"}}
    path.write_text("// mine\n" + json.dumps({"mcp": {"keepwell": ours}}))
    computer.install("opencode")
    entry = computer.entry("opencode")
    assert entry["command"] == [*computer.host.keepwell, "serve", "--project", "shop"]
    assert (entry["environment"]["A"], entry["environment"]["KEEPWELL_USER"]) == ("1", "ana")
    assert path.read_text().startswith("// mine") and not path.with_suffix(".json").exists()


def test_an_entry_for_a_remote_server_is_not_replaced(computer):
    computer.write("cursor", '{"mcpServers": {"keepwell": {"url": "https://example.com/mcp"}}}')
    with pytest.raises(KeepwellError, match="keepwell uninstall cursor"):
        computer.install("cursor")


@pytest.mark.parametrize("command", ["install", "uninstall"])
@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_a_dry_run_shows_the_change_and_no_secret(computer, command, flags):
    ours = {"command": "env", "args": ["KEY=hunter2"], "env": {"TOKEN": "hunter2"}}
    computer.write("cursor", json.dumps({"mcpServers": {"other": ours, "keepwell": ours}}))
    before = computer.files()
    shown = computer.run(command, "cursor", "--dry-run", *flags)
    assert "mcpServers.keepwell" in shown
    assert "hunter2" not in shown
    assert computer.files() == before
    assert [path.name for path in computer.store.iterdir()] == ["config.toml"]


def test_without_a_terminal_it_lists_the_clients_found_and_says_what_to_run(computer):
    with pytest.raises(KeepwellError, match="no client was found"):
        computer.install()
    for folder in (".codex", ".claude"):
        (computer.home / folder).mkdir()
    with pytest.raises(KeepwellError, match=r"found claude-code, codex; .*--yes"):
        computer.install()
    assert not computer.files()

    assert json.loads(computer.install("--yes", "--json"))["clients"] == ["claude-code", "codex"]
    assert not any(b"hooks" in text for text in computer.files().values())
    with pytest.raises(KeepwellError, match="keepwell uninstall --yes"):
        computer.run("uninstall")
    computer.run("uninstall", "--yes")
    assert computer.run("uninstall") == "Nothing to change.\n"


def test_on_a_terminal_it_offers_each_client_found(computer, terminal):
    for folder in (".cursor", ".codex"):
        (computer.home / folder).mkdir()
    computer.install(input="n\ny\nn\n")
    assert list(computer.files()) == [computer.config("codex")]


def test_one_broken_file_does_not_hold_up_the_other_clients(computer):
    computer.write("cursor", "{")
    computer.write("codex", "")
    with pytest.raises(KeepwellError, match=r"mcp\.json can't be parsed"):
        computer.install("--yes")
    assert computer.entry("codex")


def test_an_unknown_client_is_answered_with_the_known_ones(computer):
    with pytest.raises(KeepwellError, match="use claude-desktop, claude-code"):
        computer.install("emacs")


def test_a_model_that_cannot_be_had_is_a_warning(computer):
    report = json.loads(computer.run("install", "codex", "--json"))
    [warning] = report["warnings"]
    assert "keepwell maintain" in warning
    assert computer.entry("codex")


def test_a_terminal_is_shown_a_bar_of_the_models(computer, monkeypatch):
    screen = io.StringIO()
    screen.isatty = lambda: True
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "400")
    with redirect_stderr(screen):
        install("codex")
    assert re.search("━.*0/\\d.*Preparing .*no-model", screen.getvalue())


def test_a_variable_that_clients_will_not_see_is_named_and_not_copied(computer, monkeypatch):
    monkeypatch.setenv("KEEPWELL_DATABASE_URL", "postgresql://ana:hunter2@db/memory")
    shown = computer.install("codex")
    assert "KEEPWELL_DATABASE_URL" in shown
    assert "hunter2" not in shown + computer.config("codex").read_text()
