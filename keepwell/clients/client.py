"""What Keepwell must know of a client, and of the computer that it runs on."""

import os
import shutil
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Self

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
