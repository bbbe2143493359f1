"""Backing up and restoring the whole store, every user's part included."""

from contextlib import suppress
from itertools import count
from pathlib import Path

from keepwell.domain import InvalidInput, Refused, StoreError
from keepwell.service.results import Result, notices
from keepwell.service.runtime import Service
from keepwell.service.transfer.report import some
from keepwell.storage.database import Database
from keepwell.storage.sqlite import backups

FOLDER = "keepwell-backups"
OUT_OF_REACH = "`keepwell forget` can't reach this file; delete it when you no longer need it."


class BackedUp(Result):
    path: str
    bytes: int
    memories: int
    turns: int

    def lines(self) -> list[str]:
        return [f"Backed up {_counted(self.memories, self.turns)} to {self.path}"]


class Restored(Result):
    memories: int
    turns: int
    kept: str | None
    """Where the store that was replaced is now, if there was one."""

    def lines(self) -> list[str]:
        kept = [f"What it replaced is kept in {self.kept}"] if self.kept else []
        return [f"Restored {_counted(self.memories, self.turns)}.", *kept]


def back_up(service: Service, path: Path | None = None) -> BackedUp:
    """`path` is a new file, or a folder to put one in."""
    store = _file_of(service.database, "pg_dump --format=custom")
    if not backups.is_there(store):
        raise InvalidInput(f"there is no store at {store} to back up; check KEEPWELL_HOME")
    if path is None or path.is_dir():
        target = _new_file(service, path, "keepwell")
    elif (target := path.absolute()).exists():
        raise InvalidInput(f"{target} exists and was left as it is; choose another name")
    service.database.scopes()  # raises for a store that is damaged, or not Keepwell's
    with suppress(StoreError):  # a store that takes no writes can still be copied
        service.database.finish_erasure()
    contents = backups.back_up(store, target)
    return BackedUp(
        path=str(target),
        bytes=target.stat().st_size,
        memories=contents.memories,
        turns=contents.turns,
        notice=OUT_OF_REACH,
    )


def restore(service: Service, path: Path, keep_in: Path | None = None) -> Restored:
    store = _file_of(
        service.database, "pg_restore --clean, on what pg_dump wrote, with the servers stopped"
    )
    if path.exists() and store.exists() and path.samefile(store):
        raise InvalidInput(f"{path} is the store itself; name a file that `keepwell backup` wrote")
    contents = backups.verify(path)
    keep = _new_file(service, keep_in, "replaced")
    replaced = backups.restore(path, store, keep)
    with suppress(StoreError):  # it is noted in the store, so any server finishes it
        service.database.finish_erasure()
    return Restored(
        memories=contents.memories,
        turns=contents.turns,
        kept=str(keep) if replaced.kept else None,
        notice=notices(
            "Whatever you had forgotten since the backup is back.",
            "So are its tokens; check `keepwell token list`." if replaced.old_tokens else None,
            "So are its teams' members; check `keepwell member list`."
            if replaced.old_members
            else None,
        ),
    )


def _counted(memories: int, turns: int) -> str:
    return f"{some(memories, 'memory', 'memories')} and {some(turns, 'turn', 'turns')}"


def _file_of(database: Database, instead: str) -> Path:
    if database.path is None:
        raise Refused(f"the store is in PostgreSQL, which has its own tools; use {instead}")
    return database.path


def _new_file(service: Service, folder: Path | None, prefix: str) -> Path:
    """Not in the home unless asked, since `forget` promises that no file there keeps the text."""
    try:
        if folder is None:
            folder = Path.home() / FOLDER
            if folder.resolve().is_relative_to(service.settings.home.resolve()):
                raise InvalidInput(f"{folder} is inside Keepwell's home; name a folder outside it")
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except (OSError, RuntimeError) as error:
        raise InvalidInput(f"there is no folder for the copy ({error}); name another") from None
    stem = f"{prefix}-{service.local_now():%Y%m%d-%H%M%S}"
    paths = (folder.absolute() / f"{stem}{f'-{n}' if n > 1 else ''}.db" for n in count(1))
    return next(path for path in paths if not path.exists())
