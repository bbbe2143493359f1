"""What installing or uninstalling would change for one client. Planning writes nothing."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from keepwell.cli.setup import hooks
from keepwell.cli.setup.document import Document
from keepwell.cli.setup.entry import PINNED, ServerEntry
from keepwell.cli.setup.files import ConfigError, read
from keepwell.clients.client import SERVER, Client, Host
from keepwell.settings import Settings, load_settings


@dataclass(frozen=True)
class SetupPlan:
    documents: list[Document]
    settings: Settings | None = None
    """Those that the client's server will run with."""
    warnings: list[str] = field(default_factory=list)


def plan_install(
    client: Client, host: Host, flags: Mapping[str, object], with_hooks: bool | None
) -> SetupPlan:
    """With `with_hooks` None, hooks are kept up to date if they are there, and not added."""
    config = Document(client.config(host))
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
    documents = [config]
    if client.hooks and (with_hooks or has_hooks(client, host)):
        documents.append(Document(client.hooks(host)))
        if with_hooks is False:
            hooks.remove(documents[-1])
        else:
            hooks.add(documents[-1], host, settings)
    warnings = [
        f"{client.title} used the {name} {before[name]}; its memories stay there"
        for name in ("home", "user")
        if before.get(name, str(getattr(settings, name))) != str(getattr(settings, name))
    ]
    return SetupPlan(documents, settings, warnings + obstacles(client, config, entry))


def plan_uninstall(client: Client, host: Host) -> SetupPlan:
    documents = [Document(path) for path in client.configs(host)]
    for config in documents:
        if SERVER in config.get([client.section], dict):
            config.remove(client.entry_path)
    if client.hooks and has_hooks(client, host):
        documents.append(Document(client.hooks(host)))
        hooks.remove(documents[-1])
    return SetupPlan(documents)


def has_hooks(client: Client, host: Host) -> bool:
    """A settings file that never mentions Keepwell is not parsed, so its faults stop nothing."""
    if not client.hooks or SERVER.encode() not in (read(client.hooks(host)) or b""):
        return False
    return bool(hooks.installed(Document(client.hooks(host))))


def mentioned(client: Client, host: Host) -> bool:
    """Whether there is something to uninstall, or a fault in the way of knowing."""
    try:
        return any(document.changes for document in plan_uninstall(client, host).documents)
    except ConfigError:
        files = client.configs(host) + ([client.hooks(host)] if client.hooks else [])
        try:
            return any(SERVER.encode() in (read(path) or b"") for path in files)
        except ConfigError:
            return True


def obstacles(client: Client, config: Document, entry: ServerEntry) -> list[str]:
    """What would keep the client from starting a server that is set up correctly."""
    found = []
    if entry.switched_off:
        found.append(f"{SERVER} is switched off in {config.path}; switch it on there")
    if client.plain_json and not config.is_plain_json:
        found.append(
            f"{config.path} has comments or trailing commas, which {client.title} may reject; "
            "remove them"
        )
    return found
