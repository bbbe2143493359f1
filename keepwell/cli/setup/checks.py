"""Doctor's checks of each client that Keepwell is installed in."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from keepwell.cli.setup import codex_trust, permissions
from keepwell.cli.setup.document import Document, Edits
from keepwell.cli.setup.entry import ServerEntry, expand
from keepwell.cli.setup.files import ConfigError
from keepwell.cli.setup.hooks import hooks_of
from keepwell.cli.setup.plan import has_plugin, mentioned, obstacles
from keepwell.clients.catalog import CLIENTS
from keepwell.clients.client import SERVER, Client, Host
from keepwell.domain import KeepwellError
from keepwell.home import home_for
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
    plugged = [one for one in CLIENTS.values() if one not in installed and has_plugin(one, host)]
    for client in plugged:
        status, detail = _plugin(client, host)
        yield Check(name=f"{client.name} plugin", status=status, detail=detail)
    if not (installed or plugged):
        yield Check(name="clients", status="ok", detail="none set up; see `keepwell install`")
    for client in installed:
        try:
            for name, finding in _findings(client, host, settings):
                yield Check(name=name, status=finding[0], detail=finding[1])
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


def _findings(client: Client, host: Host, settings: Settings) -> Iterator[tuple[str, Finding]]:
    yield client.name, _server(client, host, settings)
    if finding := _tools(client, host):
        yield f"{client.name} tools", finding
    if finding := _hooks(client, host):
        yield f"{client.name} hooks", finding


def _server(client: Client, host: Host, settings: Settings) -> Finding:
    from keepwell.server.probe import CallFailed, StartFailed, probe

    config = Document(client.config(host))
    entry = ServerEntry.read(client, config)
    repair = f"run `keepwell install {client.name}`"
    if entry.remote:
        return "ok", "points at a URL, which is not checked"
    if not entry.command:
        return "problem", f"{config.path} has no command for Keepwell; {repair}"
    if found := obstacles(client, host, config, entry):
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


def _tools(client: Client, host: Host) -> Finding | None:
    """A server that answers is no use while the model isn't offered its tools, or is refused."""
    edits, repair = Edits(), f"run `keepwell install {client.name}`"
    entry = ServerEntry.read(client, edits.document(client.config(host)))
    if not entry.command or entry.switched_off or not client.permissions:
        return None
    if lacking := [name for name in entry.lacking(client) if name != "type"]:
        return (
            "warning",
            f"the model may not be offered them, without {', '.join(lacking)}; {repair}",
        )
    try:
        if permissions.allow(client, host, edits):
            return "warning", f"not all are allowed, so calls may be refused; {repair}"
    except ConfigError as error:
        return "warning", f"they can't be allowed, since {error}"
    return "ok", "each that erases nothing has a rule"


def _hooks(client: Client, host: Host) -> Finding | None:
    """The hooks are not run, since they record."""
    hooks = hooks_of(client, host, Edits())
    if not hooks or not (installed := hooks.installed()):
        return None
    repair = f"run `keepwell install {client.name} --hooks`"
    if gone := [python for python in installed.values() if not os.access(python, os.X_OK)]:
        return "problem", f"{gone[0]} can't be run; {repair}"
    if switch := hooks.switched_off_by():
        return "warning", f"switched off; remove {switch} from {hooks.path}"
    if missing := [event for event in hooks.events if event not in installed]:
        return "warning", f"none for {', '.join(missing)}; {repair}"
    if client.name == "codex" and (obstacle := codex_trust.obstacle(host)):
        return "warning", obstacle
    return "ok", ", ".join(installed)


def _plugin(client: Client, host: Host) -> Finding:
    if not (program := host.which(SERVER)):
        return "problem", f"it runs `{SERVER}`, which isn't on the PATH; add its folder to that"
    if client.name == "codex" and (obstacle := codex_trust.obstacle(host)):
        return "warning", obstacle
    return "ok", f"runs {program}"


def _same_folder(named: str, folder: Path) -> bool:
    return os.path.realpath(home_for(named)) == os.path.realpath(folder)
