"""The clients: where each keeps its servers, what it needs, and how it starts one."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from keepwell.clients.client import Client, Host
from keepwell.domain import InvalidInput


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


def folder_from_environment(environ: Mapping[str, str]) -> Path | None:
    """The folder that Claude Code or Cursor says it is working in."""
    if folder := environ.get("CLAUDE_PROJECT_DIR"):
        return Path(folder)
    if folders := environ.get("WORKSPACE_FOLDER_PATHS"):
        first = re.split(f"[,{os.pathsep}]", folders)[0]
        return Path(folders if os.path.isdir(folders) else first)  # noqa: PTH112
    return None
