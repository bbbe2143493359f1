import json
import os
import sys
from dataclasses import replace

import pytest
import typer
from typer.testing import CliRunner

from keepwell.cli import install, running
from keepwell.cli.setup.document import Document
from keepwell.clients.catalog import CLIENTS
from keepwell.clients.client import Host

FOLDER_VARIABLES = (
    *("XDG_CONFIG_HOME", "APPDATA", "LOCALAPPDATA", "CLAUDE_CONFIG_DIR", "CODEX_HOME"),
    *("GEMINI_CLI_HOME", "VSCODE_PORTABLE", "VSCODE_APPDATA", "CLAUDE_CODE_GIT_BASH_PATH"),
    *("CLAUDE_PROJECT_DIR", "WORKSPACE_FOLDER_PATHS", "COPILOT_HOME", "XDG_DATA_HOME"),
)


class Computer:
    """A scratch account, with the commands run in this process."""

    def __init__(self, root, monkeypatch):
        self.home, self.store, self.project = root / "ana", root / "store", root / "web-shop"
        self.home.mkdir()
        self.project.mkdir()
        self.store.mkdir()
        # A missing model, so that the servers which tests start download and load nothing.
        model = json.dumps(str(root / "no-model"))
        (self.store / "config.toml").write_text(f"[models]\nencoder = {model}\n")
        self.host = Host(sys.platform, os.environ, self.home, sys.executable)
        for name in FOLDER_VARIABLES:
            monkeypatch.delenv(name, raising=False)
        for name, value in {
            "HOME": self.home,
            "USERPROFILE": self.home,
            "PATH": root / "programs",
            "KEEPWELL_HOME": self.store,
            "KEEPWELL_CACHE": root / "cache",
            "KEEPWELL_USER": "ana",
        }.items():
            monkeypatch.setenv(name, str(value))
        monkeypatch.setattr(Host, "current", lambda: self.host)
        monkeypatch.chdir(self.project)
        self._app = typer.Typer()
        self._app.add_typer(install.app)
        self._app.add_typer(running.app)

    def become(self, **fields):
        self.host = replace(self.host, **fields)

    def invoke(self, *arguments, input=None):
        return CliRunner().invoke(self._app, list(map(str, arguments)), input=input)

    def run(self, *arguments, input=None):
        result = self.invoke(*arguments, input=input)
        if result.exception:
            raise result.exception
        return result.stdout

    def install(self, *arguments, input=None):
        return self.run("install", *arguments, "--no-models", input=input)

    def config(self, client):
        return CLIENTS[client].config(self.host)

    def write(self, client, content):
        path = self.config(client)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def entry(self, client):
        return Document(self.config(client)).get(CLIENTS[client].entry_path, dict)

    def edit(self, client, **fields):
        document = Document(self.config(client))
        document.merge(CLIENTS[client].entry_path, fields)
        document.save()

    def files(self):
        return {path: path.read_bytes() for path in self.home.rglob("*") if path.is_file()}


@pytest.fixture
def computer(tmp_path, monkeypatch):
    return Computer(tmp_path, monkeypatch)


@pytest.fixture
def terminal(monkeypatch):
    monkeypatch.setattr(install, "_on_terminal", lambda: True)
