"""Doctor's checks of each client that Keepwell is installed in."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from keepwell.cli.setup import hooks
from keepwell.cli.setup.document import Document
from keepwell.cli.setup.entry import ServerEntry, expand
from keepwell.cli.setup.plan import has_hooks, mentioned, obstacles
from keepwell.clients.catalog import CLIENTS
from keepwell.clients.client import Client, Host
from keepwell.domain import KeepwellError
from keepwell.service.admin.doctor import Check, Diagnosis, Finding
from keepwell.settings import Settings

if TYPE_CHECKING:
    from keepwell.server.probe import Launch

# Reads the store and matches nothing, so that it leaves no trace in the audit log.
_CALL = ("list", {"tags": ["keepwell-doctor"], "limit": 1})


def with_clients(diagnosis: Diagnosis, settings: Settings) -> Diagnosis:
    checks = diagnosis.checks + list(check_clients(Host.current(), settings))
    ok = diagnosis.ok and all(check.status != "problem" for check in checks)
    return diagnosis.model_copy(update={"ok": ok, "checks": checks})


def check_clients(host: Host, settings: Settings) -> Iterator[Check]:
    installed = [client for client in CLIENTS.values() if mentioned(client, host)]
    if not installed:
        yield Check(name="clients", status="ok", detail="none set up; see `keepwell install`")
    for client in installed:
        try:
            status, detail = _server(client, host, settings)
            yield Check(name=client.name, status=status, detail=detail)
            if client.hooks and has_hooks(client, host):
                status, detail = _hooks(client, Document(client.hooks(host)))
                yield Check(name=f"{client.name} hooks", status=status, detail=detail)
        except KeepwellError as error:
            yield Check(name=client.name, status="problem", detail=str(error))


def launch_of(client: Client, host: Host, entry: ServerEntry) -> Launch:
    """How the client would start the server, were the working folder open in it."""
    from keepwell.server.probe import Launch

    env = dict(host.environ) if client.inherits_environment else {}
    # Codex passes on the variables that the entry lists.
    passed = entry.fields.get("env_vars")
    if isinstance(passed, list):
        env |= {name: value for name, value in host.environ.items() if name in passed}
    if client.project_variable:
        env[client.project_variable] = str(Path.cwd())
    env |= {name: expand(value, client, host) for name, value in entry.env.items()}
    folders = {"project": Path.cwd(), "home": host.home, "root": Path(host.home.anchor)}
    patience = entry.fields.get("startup_timeout_sec")
    return Launch(
        command=[expand(word, client, host) for word in (entry.command, *entry.args)],
        env=env,
        folder=folders[client.starts_in] / expand(str(entry.fields.get("cwd", "")), client, host),
        handshake=client.handshake,
        seconds=patience if isinstance(patience, int | float) else client.patience_seconds,
    )


def _server(client: Client, host: Host, settings: Settings) -> Finding:
    from keepwell.server.probe import CallFailed, StartFailed, probe

    config = Document(client.config(host))
    entry = ServerEntry.read(client, config)
    repair = f"run `keepwell install {client.name}`"
    if entry.remote:
        return "ok", "points at a URL, which is not checked"
    if not entry.command:
        return "problem", f"{config.path} has no command for Keepwell; {repair}"
    if found := obstacles(client, config, entry):
        return "warning", found[0]
    try:
        probe(launch_of(client, host, entry), *_CALL)
    except StartFailed as error:
        return "problem", f"{error}; {repair}, or correct {config.path}"
    except CallFailed as error:
        return "problem", str(error)
    pinned = entry.pinned(client, host)
    if "home" not in pinned or not Path(expand(entry.command, client, host)).is_absolute():
        return "warning", f"answers here, but relies on this shell's PATH or home; {repair}"
    if not _same_folder(pinned["home"], settings.home):
        return "warning", (
            f"answers, but from the store in {pinned['home']}; to share this one, "
            f"{repair} with --home {settings.home}"
        )
    if pinned.get("user", settings.user) != settings.user:
        return "warning", (
            f"answers, but as the user {pinned['user']}; to share memories, "
            f"{repair} with --user {settings.user}"
        )
    return "ok", f"starts and answers, from {config.path}"


def _hooks(client: Client, document: Document) -> Finding:
    """The hooks are not run, since they record."""
    installed = hooks.installed(document)
    repair = f"run `keepwell install {client.name} --hooks`"
    if gone := [python for python in installed.values() if not os.access(python, os.X_OK)]:
        return "problem", f"{gone[0]} can't be run; {repair}"
    if document.get([], dict).get("disableAllHooks"):
        return "warning", f"switched off; remove disableAllHooks from {document.path}"
    if missing := [event for event in hooks.TIMEOUTS if event not in installed]:
        return "warning", f"none for {', '.join(missing)}; {repair}"
    return "ok", ", ".join(installed)


def _same_folder(named: str, folder: Path) -> bool:
    return os.path.realpath(Path(named).expanduser()) == os.path.realpath(folder)
