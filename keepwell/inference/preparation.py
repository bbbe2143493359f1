"""Getting a model into the cache: once, however many processes want it."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from keepwell.domain import ModelError
from keepwell.inference.cache import CacheEntry, Manifest
from keepwell.inference.children import OFFLINE, STOPPED, Children
from keepwell.inference.errors import cause
from keepwell.inference.messages import Prepare, Prepared
from keepwell.inference.options import ModelOptions

LOCK_POLL_SECONDS = 0.1


def prepare_entry(
    entry: CacheEntry,
    options: ModelOptions,
    children: Children,
    progress: Callable[[str], None],
    damaged: str | None,
) -> Manifest:
    """The entry's manifest, after building it if it is missing, stale or publication `damaged`."""
    if not entry.source.location.strip():
        raise ModelError("the name is empty; give a hub name or a folder in [models]")
    if entry.source.is_folder and not Path(entry.source.location).is_dir():
        raise ModelError("there is no such folder; correct the name in [models]")
    try:
        entry.folder.parent.mkdir(parents=True, exist_ok=True)
        with _locked(entry.lock_path, children.closed, progress):
            manifest = entry.current()
            if manifest and manifest.publication != damaged:
                return manifest
            return _build(entry, options, children, progress)
    except OSError as error:
        raise ModelError(
            f"preparing it failed ({cause(error)}); "
            f"check that {entry.folder.parent} is writable and has room"
        ) from error


def _build(
    entry: CacheEntry, options: ModelOptions, children: Children, progress: Callable[[str], None]
) -> Manifest:
    stamp = entry.source.stamp()
    with entry.workspace() as workspace:
        # The libraries' temporary files go in the workspace too, to be cleared after a kill.
        environment = dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(workspace))
        if entry.source.is_folder and not entry.source.is_adapter:
            environment |= OFFLINE
        request = Prepare(source=entry.source, kind=entry.kind, options=options, output="built")
        child = children.start(workspace, environment)
        try:
            prepared = child.ask(request, Prepared, progress)
        finally:
            child.stop()
        if entry.source.stamp() != stamp:
            raise ModelError("its folder changed while it was being read; try again")
        return entry.publish(workspace / request.output, prepared.description, stamp)


@contextmanager
def _locked(path: Path, closed: threading.Event, progress: Callable[[str], None]) -> Iterator[None]:
    """Hold a lock that the system frees if this process dies. Waiting ends when `closed` is set."""
    lock = FileLock(path)
    if not _try_lock(lock):
        progress("waiting for another process to prepare it")
        while not _try_lock(lock):
            if closed.wait(LOCK_POLL_SECONDS):
                raise ModelError(STOPPED)
    try:
        yield
    finally:
        lock.release()


def _try_lock(lock: FileLock) -> bool:
    try:
        lock.acquire(blocking=False)
    except Timeout:
        return False
    return True
