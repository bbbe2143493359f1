"""Exporting: JSON Lines that lose nothing, or Markdown for reading."""

import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from pathlib import Path
from typing import IO

from keepwell.domain import Access, InvalidInput, Project, StoreError
from keepwell.service.caller import Caller, owner_access
from keepwell.service.projects.commands import existing_project
from keepwell.service.runtime import Service
from keepwell.service.transfer import markdown
from keepwell.service.transfer.snapshot import Snapshot
from keepwell.service.transfer.writing import written_lines
from keepwell.storage.database import Database
from keepwell.storage.sqlite.partial_files import whole_file
from keepwell.storage.stores.audit import audit_entry

IN_MEMORY_BYTES = 16 * 2**20


def export_lines(service: Service, caller: Caller, project: str | None = None) -> Iterator[str]:
    """All that the user has, or all of one project, as lines that each end in a line feed.

    The snapshot is taken, and any error raised, before this returns. The lines can then be read
    slowly, from any thread, or not at all, without holding up the store.
    """
    return _export(service, caller, chosen_project(service, caller, project), written_lines)


def export_markdown(service: Service, caller: Caller, project: str | None = None) -> Iterator[str]:
    """What holds now, on the same terms as `export_lines`."""
    return _export(service, caller, chosen_project(service, caller, project), markdown.for_reading)


def save(service: Service, lines: Iterable[str], path: Path) -> None:
    """The file is its owner's alone, and an earlier one is replaced only by a whole new one."""
    store = service.database.path
    try:
        if path.exists() and not path.is_file():  # such as a pipe, which must not be replaced
            opened: AbstractContextManager[IO[bytes]] = path.open("wb")
        else:
            opened = whole_file(path.resolve(), store and store.resolve())
        with opened as file:
            file.writelines(line.encode() for line in lines)
    except OSError as error:
        raise InvalidInput(
            f"{path} can't be written ({error.strerror}); choose another --output"
        ) from None


def chosen_project(service: Service, caller: Caller, name: str | None) -> Project | None:
    owner_access(service.database, caller)  # refuses a token that is limited to some projects
    return existing_project(service, caller, name) if name else None


def _export(
    service: Service,
    caller: Caller,
    project: Project | None,
    render: Callable[[Snapshot], Iterable[str]],
) -> Iterator[str]:
    access = export_access(service.database, caller, project)
    # An open snapshot would hold up erasure for as long as a slow download takes. On disk, the
    # spool is private and has no name, so nothing is left of it even after a crash.
    spool = tempfile.SpooledTemporaryFile(IN_MEMORY_BYTES)  # noqa: SIM115
    try:
        with service.read(access) as store:
            for text in render(Snapshot(service.settings, store, project)):
                _put(spool, text)
    except BaseException:
        spool.close()
        raise
    audit_export(service, access)
    return _drained(spool)


def audit_export(service: Service, access: Access) -> None:
    with suppress(StoreError):  # a full or read-only store is a good reason to export
        service.database.append_audit([audit_entry(access, service.clock(), "export", ())])


def export_access(database: Database, caller: Caller, project: Project | None) -> Access:
    own = owner_access(database, caller, *([project] if project else []))
    with database.projects(caller.user) as directory:
        projects = [project] if project else directory.all()
    teams = {one.membership.scope for one in projects if one.membership}
    return replace(own, readable=own.readable | teams, writable=frozenset())


def _put(spool: IO[bytes], text: str) -> None:
    try:
        spool.write(text.encode())
    except OSError as error:
        raise StoreError(
            f"the export doesn't fit in {tempfile.gettempdir()} ({error.strerror}); "
            "free some space there, or set TMPDIR"
        ) from None


def _drained(spool: IO[bytes]) -> Iterator[str]:
    with spool:
        spool.seek(0)
        for line in spool:
            yield line.decode()
