"""The clients: where each keeps its servers, what it needs, and how it starts one."""

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path

from keepwell.clients.client import (
    READING_TOOLS,
    SERVER,
    WRITING_TOOLS,
    Client,
    Hooks,
    Host,
    Permissions,
)
from keepwell.domain import InvalidInput

PLUGIN = f"{SERVER}@{SERVER}"
"""Its name, at its marketplace."""
_ALLOWED = (*READING_TOOLS, *WRITING_TOOLS)
_GEMINI_POLICY = f"""\
# Written by `keepwell install`. These tools erase nothing; Gemini CLI still asks before `forget`.
[[rule]]
mcpName = "{SERVER}"
toolName = {json.dumps(_ALLOWED)}
decision = "allow"
priority = 100
"""


def claude_folder(host: Host) -> Path:
    return host.folder("CLAUDE_CONFIG_DIR", host.home / ".claude")


def _claude_settings(host: Host) -> Path:
    return claude_folder(host) / "settings.json"


def codex_folder(host: Host) -> Path:
    return host.folder("CODEX_HOME", host.home / ".codex")


def gemini_folder(host: Host) -> Path:
    return host.folder("GEMINI_CLI_HOME", host.home) / ".gemini"


def copilot_folder(host: Host) -> Path:
    return host.folder("COPILOT_HOME", host.home / ".copilot")


def _opencode_folder(host: Host) -> Path:
    return host.folder("XDG_CONFIG_HOME", host.home / ".config") / "opencode"  # on every system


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
        hooks=Hooks(
            _claude_settings,
            file_tools="Read|Edit|MultiEdit|Write|NotebookEdit",
            names_shell=True,
        ),
        permissions=Permissions(
            [f"mcp__{SERVER}__{tool}" for tool in _ALLOWED],
            ("permissions", "allow"),
            _claude_settings,
        ),
        plugin=(_claude_settings, ("enabledPlugins", PLUGIN)),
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
        # Its file of permissions would replace the list that the person has made in the app.
        next_step="Restart Cursor. When it asks, allow each of Keepwell's tools but forget.",
        hooks=Hooks(lambda host: host.home / ".cursor/hooks.json", "flat"),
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
        next_step="Reload VS Code. When it asks, trust the server, and allow each tool but forget.",
        section="servers",
        # The project comes from its roots: ${workspaceFolder} is an error in an empty window.
        defaults={"type": "stdio"},
        starts_in="home",
    ),
    Client(
        "copilot",
        "Copilot CLI",
        lambda host: [copilot_folder(host) / "mcp-config.json"],
        program="copilot",
        # It keeps approvals project by project.
        next_step="Start Copilot CLI again. When it asks, allow each tool but forget.",
        hooks=Hooks(
            lambda host: copilot_folder(host) / f"hooks/{SERVER}.json",
            "flat",
            file_tools="view|create|edit|apply_patch|Read|Write|Edit",
        ),
        defaults={"type": "local", "tools": ["*"]},
    ),
    Client(
        "codex",
        "Codex",
        lambda host: [codex_folder(host) / "config.toml"],
        program="codex",
        next_step="Start Codex again.",
        section="mcp_servers",
        hooks=Hooks(
            lambda host: codex_folder(host) / "hooks.json",
            file_tools="apply_patch",
            most_seconds={"SessionEnd": 3},
            next_step="In Codex, open /hooks and trust Keepwell's. Until then it skips them.",
        ),
        # It runs a read-only tool without asking.
        permissions=Permissions(
            {tool: {"approval_mode": "approve"} for tool in WRITING_TOOLS},
            ("mcp_servers", SERVER, "tools"),
        ),
        plugin=(lambda host: codex_folder(host) / "config.toml", ("plugins", PLUGIN, "enabled")),
        defaults={
            # Codex waits only a second for a server that is not required.
            "required": True,
            "startup_timeout_sec": 60,
            # Otherwise the model has to search for the tools, or call them from JavaScript.
            "omit_tools_from": ["deferred", "code_mode"],
        },
        expands_variables=False,
    ),
    Client(
        "gemini",
        "Gemini CLI",
        lambda host: [gemini_folder(host) / "settings.json"],
        program="gemini",
        next_step="Start Gemini CLI again, in a folder that it trusts.",
        hooks=Hooks(
            lambda host: gemini_folder(host) / "settings.json",
            file_tools="^(read_file|write_file|replace)$",
            ticks=1000,
            off_switch=(("hooksConfig", "enabled"), False),
        ),
        permissions=Permissions(
            _GEMINI_POLICY, file=lambda host: gemini_folder(host) / f"policies/{SERVER}.toml"
        ),
        plugin=(
            lambda host: gemini_folder(host) / f"extensions/{SERVER}/gemini-extension.json",
            ("name",),
        ),
        # `gemini mcp list` would wait five seconds, and a call ten minutes.
        defaults={"timeout": 60_000},
        inherits_environment=True,
    ),
    Client(
        "opencode",
        "opencode",
        lambda host: [_opencode_folder(host) / f"opencode.{end}" for end in ("json", "jsonc")],
        program="opencode",
        next_step="Start opencode again.",
        section="mcp",
        hooks=Hooks(
            lambda host: _opencode_folder(host) / f"plugins/{SERVER}.js",
            "script",
            next_step="With any plugin, opencode's next start fetches a package from npm. "
            "Offline, set npm_config_offline=true, or it waits a minute for that.",
        ),
        # By default it runs every tool without asking.
        permissions=Permissions(
            {**{f"{SERVER}_{tool}": "allow" for tool in _ALLOWED}, f"{SERVER}_forget": "ask"},
            ("permission",),
        ),
        env_field="environment",
        joins_command=True,
        defaults={"type": "local", "timeout": 60_000},
        inherits_environment=True,
        expands_variables=False,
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
