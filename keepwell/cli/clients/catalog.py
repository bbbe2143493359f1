"""The clients: where each keeps its servers, what it needs, and how it starts one."""

import os
import shutil
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Self

from keepwell.domain import InvalidInput

SERVER = "keepwell"


@dataclass(frozen=True)
class Host:
    """The computer that the clients run on."""

    platform: str
    environ: Mapping[str, str]
    home: Path
    python: str

    @classmethod
    def current(cls) -> Self:
        # The interpreter is not resolved: following a virtual environment's link would leave it.
        return cls(sys.platform, os.environ, Path.home(), sys.executable)

    @property
    def keepwell(self) -> list[str]:
        # Without -P, a project's own keepwell.py or mcp.py would be imported instead of ours.
        return [self.python, "-P", "-m", "keepwell"]

    def folder(self, variable: str, default: Path) -> Path:
        value = self.environ.get(variable)
        return Path(value).expanduser().absolute() if value else default

    def has(self, program: str) -> bool:
        return shutil.which(program, path=self.environ.get("PATH", "")) is not None

    @property
    def application_data(self) -> Path:
        if self.platform == "darwin":
            return self.home / "Library/Application Support"
        if self.platform == "win32":
            return self.folder("APPDATA", self.home / "AppData/Roaming")
        return self.folder("XDG_CONFIG_HOME", self.home / ".config")


@dataclass(frozen=True)
class Client:
    name: str
    title: str
    configs: Callable[[Host], list[Path]]
    """The files that it may keep its servers in. It reads the first that exists."""
    program: str
    next_step: str
    section: str = "mcpServers"
    plain_json: bool = False
    """Whether it rejects comments and trailing commas."""
    hooks: Callable[[Host], Path] | None = None

    folder_placeholder: str | None = None
    """What it replaces with the open folder, if that is its only sure way to name it."""
    unbound: bool = False
    defaults: Mapping[str, object] = field(default_factory=dict)
    """Fields for the server's entry, unless the person has set them."""

    starts_in: Literal["project", "home", "root"] = "project"
    inherits_environment: bool = False
    project_variable: str | None = None
    expands_variables: bool = True
    handshake: bool = True
    """Whether it opens with `initialize`, which the 2026-07-28 protocol dropped."""
    patience_seconds: int = 60

    @property
    def entry_path(self) -> tuple[str, str]:
        return self.section, SERVER

    def config(self, host: Host) -> Path:
        candidates = self.configs(host)
        return next(filter(os.path.exists, candidates), candidates[0])

    def found(self, host: Host) -> bool:
        files = self.configs(host) + ([self.hooks(host)] if self.hooks else [])
        traces = [file if file.parent == host.home else file.parent for file in files]
        return any(map(os.path.exists, traces)) or host.has(self.program)


def _claude_desktop(host: Host) -> list[Path]:
    folders = [host.application_data]
    if host.platform == "win32":
        # An MSIX install has a private copy of AppData, whose files hide the ordinary ones.
        packages = host.folder("LOCALAPPDATA", host.home / "AppData/Local") / "Packages"
        folders[:0] = [one / "LocalCache/Roaming" for one in sorted(packages.glob("Claude_*"))]
    return [folder / "Claude/claude_desktop_config.json" for folder in folders]


def _vscode(host: Host) -> list[Path]:
    installed = host.folder("VSCODE_APPDATA", host.application_data) / "Code"
    portable = host.environ.get("VSCODE_PORTABLE")
    return [(Path(portable, "user-data") if portable else installed) / "User/mcp.json"]


_CLIENTS = (
    Client(
        "claude-desktop",
        "Claude Desktop",
        _claude_desktop,
        program="claude-desktop",
        next_step="Quit Claude Desktop and open it again.",
        plain_json=True,
        unbound=True,
        starts_in="root",
        expands_variables=False,
    ),
    Client(
        "claude-code",
        "Claude Code",
        lambda host: [host.folder("CLAUDE_CONFIG_DIR", host.home) / ".claude.json"],
        program="claude",
        next_step="Start Claude Code again.",
        plain_json=True,
        hooks=lambda host: (
            host.folder("CLAUDE_CONFIG_DIR", host.home / ".claude") / "settings.json"
        ),
        # Without alwaysLoad, the first request doesn't wait for the server.
        defaults={"type": "stdio", "alwaysLoad": True},
        inherits_environment=True,
        project_variable="CLAUDE_PROJECT_DIR",
        handshake=False,
        patience_seconds=30,
    ),
    Client(
        "cursor",
        "Cursor",
        lambda host: [host.home / ".cursor/mcp.json"],
        program="cursor",
        next_step="Restart Cursor.",
        # Cursor starts servers in the home, ignores `cwd`, and may refuse to list its roots.
        folder_placeholder="${workspaceFolder}",
        defaults={"type": "stdio"},
        starts_in="home",
    ),
    Client(
        "vscode",
        "VS Code",
        _vscode,
        program="code",
        next_step="Reload VS Code, and trust the server when it asks.",
        section="servers",
        # The project comes from its roots: ${workspaceFolder} is an error in an empty window.
        defaults={"type": "stdio"},
        starts_in="home",
    ),
    Client(
        "codex",
        "Codex",
        lambda host: [host.folder("CODEX_HOME", host.home / ".codex") / "config.toml"],
        program="codex",
        next_step="Start Codex again.",
        section="mcp_servers",
        # Codex waits only a second for a server that is not required.
        defaults={"required": True, "startup_timeout_sec": 60},
        expands_variables=False,
    ),
    Client(
        "gemini",
        "Gemini CLI",
        lambda host: [host.folder("GEMINI_CLI_HOME", host.home) / ".gemini/settings.json"],
        program="gemini",
        next_step="Start Gemini CLI again, in a folder that it trusts.",
        inherits_environment=True,
    ),
)
CLIENTS = {client.name: client for client in _CLIENTS}


def client_named(name: str) -> Client:
    if name.lower() not in CLIENTS:
        raise InvalidInput(f"{name!r} is not a known client; use {', '.join(CLIENTS)}")
    return CLIENTS[name.lower()]
