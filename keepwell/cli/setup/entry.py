"""Keepwell's entry among a client's servers: reading the one there, and making the one wanted."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from keepwell.cli.setup.document import Document
from keepwell.clients.client import SERVER, Client, Host
from keepwell.home import home_for
from keepwell.settings import Settings

# Some clients strip the environment, and the defaults for these depend on it.
PINNED = {"home": "KEEPWELL_HOME", "cache": "KEEPWELL_CACHE", "user": "KEEPWELL_USER"}

_PLACEHOLDER = re.compile(r"\$\{(?:env:)?(?P<name>\w+)(?::-(?P<default>[^}]*))?\}")


@dataclass(frozen=True)
class ServerEntry:
    fields: Mapping[str, Any]
    command: str
    args: list[str]
    env: dict[str, str]

    @classmethod
    def read(cls, client: Client, document: Document) -> Self:
        """Without fields, if there is none."""
        path = client.entry_path
        fields = document.get(path, dict)
        if client.joins_command:
            command, *args = document.get([*path, "command"], list) or [""]
        else:
            command, args = fields.get("command", ""), document.get([*path, "args"], list)
        env = document.get([*path, client.env_field], dict)
        return cls(fields, str(command), list(map(str, args)), {n: str(env[n]) for n in env})

    @property
    def remote(self) -> bool:
        return "url" in self.fields or "httpUrl" in self.fields

    @property
    def switched_off(self) -> bool:
        return self.fields.get("enabled") is False or self.fields.get("disabled") is True

    def pinned(self, client: Client, host: Host) -> dict[str, str]:
        """Those of the home, cache and user that it names."""
        values = {name: self.env.get(variable) for name, variable in PINNED.items()}
        values["home"] = self._serve_flags()[0] or values["home"]
        named = {name: expand(value, client, host) for name, value in values.items() if value}
        return named | {"home": str(home_for(named["home"]))} if "home" in named else named

    def wanted(self, client: Client, host: Host, settings: Settings) -> dict[str, object]:
        """The fields to set. The person's own flags for `serve` are among them."""
        flags = self._serve_flags()[1]
        names = {flag.partition("=")[0] for flag in flags}
        if client.folder_placeholder and "--folder" not in names:
            flags.insert(0, f"--folder={client.folder_placeholder}")
        chosen = names & {"--project", "--no-project"}
        if client.unbound and not chosen and "KEEPWELL_PROJECT" not in self.env:
            flags.insert(0, "--no-project")
        words = [*host.keepwell, "serve", *flags]
        env = {variable: str(getattr(settings, name)) for name, variable in PINNED.items()}
        start = {"command": words[0], "args": words[1:]}
        return {
            **({"command": words} if client.joins_command else start),
            **self.lacking(client),
            client.env_field: env,
        }

    def lacking(self, client: Client) -> dict[str, object]:
        return {name: value for name, value in client.defaults.items() if name not in self.fields}

    def _serve_flags(self) -> tuple[str | None, list[str]]:
        """The value of --home, which would override the variable, and the other flags."""
        if "serve" not in self.args or SERVER not in " ".join([self.command, *self.args]):
            return None, []
        home, others = None, []
        flags = iter(self.args[self.args.index("serve") + 1 :])
        for flag in flags:
            name, _, value = flag.partition("=")
            if name == "--home":
                home = value or next(flags, None)
            else:
                others.append(flag)
        return home, others


def expand(text: str, client: Client, host: Host) -> str:
    """Fills in placeholders as the client would, were the working folder open in it."""
    if not client.expands_variables:
        return text
    known = {**host.environ, "userHome": str(host.home), "workspaceFolder": str(Path.cwd())}
    return _PLACEHOLDER.sub(
        lambda found: known.get(found["name"], found["default"] or found[0]), text
    )
