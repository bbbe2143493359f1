"""What Keepwell must know of a client, and of the computer that it runs on."""

import os
import shutil
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Self

SERVER = "keepwell"
READING_TOOLS = ("recall", "context", "list", "graph", "review")
WRITING_TOOLS = ("remember", "record", "update", "core")
"""They erase nothing, since earlier wording stays in a history. That leaves `forget`."""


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

    def which(self, program: str) -> str | None:
        return shutil.which(program, path=self.environ.get("PATH", ""))

    @property
    def application_data(self) -> Path:
        if self.platform == "darwin":
            return self.home / "Library/Application Support"
        if self.platform == "win32":
            return self.folder("APPDATA", self.home / "AppData/Roaming")
        return self.folder("XDG_CONFIG_HOME", self.home / ".config")


@dataclass(frozen=True)
class Hooks:
    """How a client is told to run `keepwell hook`. Its `events` module says on which events."""

    file: Callable[[Host], Path]
    layout: Literal["grouped", "flat", "script"] = "grouped"
    """An event lists groups of commands, or commands; or the file is a script of ours."""
    file_tools: str = ""
    """Matches the names of its tools that read or change a file."""
    ticks: int = 1
    """How many of its timeout's units make a second."""
    most_seconds: Mapping[str, int] = field(default_factory=dict)
    """For the events whose timeout it limits."""
    names_shell: bool = False
    """Whether a hook chooses its shell on Windows. Otherwise that is PowerShell."""
    off_switch: tuple[tuple[str, ...], bool] = (("disableAllHooks",), True)
    next_step: str = ""


@dataclass(frozen=True)
class Permissions:
    """What lets a model call the tools that erase nothing, without the person being asked."""

    rules: list[str] | dict[str, object] | str
    """Items for the list at `path`, members for the table there, or a whole file."""
    path: tuple[str, ...] = ()
    file: Callable[[Host], Path] | None = None
    """Where that isn't the file of servers."""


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
    hooks: Hooks | None = None
    permissions: Permissions | None = None
    plugin: tuple[Callable[[Host], Path], tuple[str, ...]] | None = None
    """A file, and the key in it that is set while Keepwell is installed as a plugin."""

    env_field: str = "env"
    joins_command: bool = False
    """Whether `command` is a list that holds the arguments too."""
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

    def files(self, host: Host) -> list[Path]:
        """All that `install` may write to."""
        others = (part.file for part in (self.hooks, self.permissions) if part)
        return self.configs(host) + [file(host) for file in others if file]

    def found(self, host: Host) -> bool:
        traces = [file if file.parent == host.home else file.parent for file in self.files(host)]
        return any(map(os.path.exists, traces)) or bool(host.which(self.program))
