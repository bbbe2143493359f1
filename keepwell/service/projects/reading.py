"""Which other projects a project may read: finding out, saying so, and changing it."""

import shlex
import time
import tomllib
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import regex

from keepwell.domain import InvalidInput, Project
from keepwell.policies.access import Policies, ProjectPolicy, is_among, policy_of, project_name
from keepwell.service.projects.hints import home_option
from keepwell.settings import Settings
from keepwell.storage.database import Store
from keepwell.storage.sqlite.partial_files import whole_file

MOST_NAMED = 2
_STARTED = time.time() - 2  # some file systems round a file's time down


def current_policies(settings: Settings) -> Policies:
    """With `may_read` as config.toml has it, if that has changed, so that it needs no restart."""
    path, policies = settings.home / "config.toml", dict(settings.projects)
    with suppress(OSError, ValueError, TypeError, AttributeError):
        changed = path.stat().st_mtime >= _STARTED
        for name, listed in _may_read(path.read_bytes()).items() if changed else ():
            # A new table must not cost a project the isolation that it has by its namesake.
            known = policies.get(name) or policy_of(Project("", name), settings.projects)
            policies[name] = ProjectPolicy(isolated=known.isolated, may_read=listed)
    return policies


@lru_cache(maxsize=4)
def _may_read(config: bytes) -> dict[str, tuple[str, ...]]:
    tables = tomllib.loads(config.decode("utf-8-sig")).get("projects", {})
    return {
        project_name(name): tuple(map(project_name, ProjectPolicy(**table).may_read))
        for name, table in tables.items()
        if "may_read" in table
    }


def named_elsewhere(settings: Settings, store: Store, query: str) -> list[tuple[Project, str]]:
    """The other projects that a query names, each with how to read it. No isolated one is."""
    access, current = store.access, store.access.project
    if not (query and current and access.writable):
        return []
    named = [
        project
        for project in store.projects.all()
        if project.id != current.id and _names(query, project.name, current.name)
        if is_among(project, access.nameable) and not policy_of(project, settings.projects).isolated
    ]
    return [(project, _hint(settings, current, project)) for project in named[:MOST_NAMED]]


def _names(query: str, name: str, own: str) -> bool:
    """A name that is a plain word, such as "docs", counts only where it is used as a place."""
    if name.partition("-")[0] not in (query := query.casefold()):
        return False
    spelt = "[-_ ]".join(map(regex.escape, name.split("-")))
    whole = rf"(?:(?<![\w./-]){spelt}(?![\w/-]|\.\w)|\.\./{spelt}(?![\w-]|\.\w))"
    placed = rf"\b(?:in|from|on) [`'\"]?{whole}|{whole}[`'\"]? (?:repo|project|codebase)"
    return bool(regex.search(placed if name.isalpha() or name in own else whole, query))


def _hint(settings: Settings, current: Project, other: Project) -> str:
    start = f"The project {other.name} has memories of its own, which were not searched."
    if is_among(other, policy_of(current, current_policies(settings)).may_read):
        return f'{start} To search them, recall with project "{other.name}".'
    names = " ".join(map(shlex.quote, (current.name, other.name)))
    return (
        f"{start} The user can let this project read them with `keepwell projects allow "
        f'{names}{home_option(settings)}`; then recall with project "{other.name}".'
    )


def set_may_read(settings: Settings, reader: Project, other: Project, allow: bool) -> None:
    """The rest of config.toml stays as it is written."""
    import tomlkit

    path: Path = (settings.home / "config.toml").resolve()
    policy = policy_of(reader, settings.projects)
    listed = [name for name in policy.may_read if name not in (other.id, other.name)]
    try:
        config = tomlkit.parse(path.read_text("utf-8-sig") if path.exists() else "")
        tables = config.setdefault("projects", tomlkit.table(is_super_table=True))
        keys = {project_name(key): key for key in tables}
        table = tables.setdefault(keys.get(reader.id) or keys.get(reader.name, reader.name), {})
        table["may_read"] = [*listed, other.name] if allow else listed
        if policy.isolated:
            table["isolated"] = True
        with whole_file(path, None) as file:
            file.write(tomlkit.dumps(config).encode())
    except OSError as error:
        raise InvalidInput(f"{path} can't be written ({error.strerror})") from None
