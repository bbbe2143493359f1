"""What installing or uninstalling would change for one client. Planning writes nothing."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from keepwell.cli.setup import permissions
from keepwell.cli.setup.document import Document, Edits, WholeFile
from keepwell.cli.setup.entry import PINNED, ServerEntry
from keepwell.cli.setup.files import ConfigError, mentions_keepwell
from keepwell.cli.setup.hooks import hooks_of
from keepwell.clients.client import SERVER, Client, Host
from keepwell.settings import Settings, load_settings


@dataclass(frozen=True)
class SetupPlan:
    changed: list[WholeFile]
    settings: Settings | None = None
    """Those that the client's server will run with."""
    allows: bool = False
    """Whether it allows the tools that erase nothing."""
    warnings: list[str] = field(default_factory=list)
    next_steps: list[str] = field(default_factory=list)


def plan_install(
    client: Client, host: Host, flags: Mapping[str, object], with_hooks: bool | None
) -> SetupPlan:
    """With `with_hooks` None, hooks are kept up to date if they are there, and not added."""
    edits = Edits()
    config = edits.document(client.config(host))
    entry = ServerEntry.read(client, config)
    if entry.remote:
        raise ConfigError(
            f"{config.path} already points {SERVER} at a URL; to use a local store instead, "
            f"first run `keepwell uninstall {client.name}`"
        )
    before = entry.pinned(client, host)
    # Running install again, to repair it, must not move a client to another store.
    settings = load_settings(
        **{
            name: flags.get(name) or host.environ.get(variable) or before.get(name)
            for name, variable in PINNED.items()
        }
    )
    config.merge(client.entry_path, entry.wanted(client, host, settings))
    warnings = [
        f"{client.title} used the {name} {before[name]}; its memories stay there"
        for name in ("home", "user")
        if before.get(name, str(getattr(settings, name))) != str(getattr(settings, name))
    ] + obstacles(client, host, config, entry)
    try:
        allows = permissions.allow(client, host, edits)
    except ConfigError as error:
        allows = False
        warnings.append(f"{client.title} will ask before each of Keepwell's tools, since {error}")
    steps = []
    if (hooks := hooks_of(client, host, edits)) and (with_hooks or hooks.installed()):
        if with_hooks is False:
            hooks.remove()
        else:
            hooks.add(settings)
            if client.hooks and any(file.path == hooks.path for file in edits.changed):
                steps.append(client.hooks.next_step)
    steps = [step for step in (client.next_step, *steps) if step and edits.changed]
    return SetupPlan(edits.changed, settings, allows, warnings, steps)


def plan_uninstall(client: Client, host: Host) -> SetupPlan:
    edits = Edits()
    for config in map(edits.document, client.configs(host)):
        if SERVER in config.get([client.section], dict):
            config.remove(client.entry_path)
    permissions.withdraw(client, host, edits)
    if (hooks := hooks_of(client, host, edits)) and hooks.installed():
        hooks.remove()
    return SetupPlan(edits.changed)


def mentioned(client: Client, host: Host) -> bool:
    """Whether there is something to uninstall, or a fault in the way of knowing."""
    try:
        return bool(plan_uninstall(client, host).changed)
    except ConfigError:
        try:
            return any(map(mentions_keepwell, client.files(host)))
        except ConfigError:
            return True


def has_plugin(client: Client, host: Host) -> bool:
    if client.plugin:
        file, key = client.plugin
        with suppress(ConfigError):  # reported where the file is needed
            return bool(Document(file(host)).get(key[:-1], dict).get(key[-1]))
    return False


def obstacles(client: Client, host: Host, config: Document, entry: ServerEntry) -> list[str]:
    """What would keep a server that is set up correctly from working as it should."""
    found = []
    if entry.switched_off:
        found.append(f"{SERVER} is switched off in {config.path}; switch it on there")
    if client.plain_json and not config.is_plain_json:
        found.append(
            f"{config.path} has comments or trailing commas, which {client.title} may reject; "
            "remove them"
        )
    if has_plugin(client, host):
        found.append(
            f"{client.title} has Keepwell's plugin too, so it may show everything twice; "
            f"remove that, or run `keepwell uninstall {client.name}`"
        )
    return found
