"""Writing a copy of what is stored so that a kill leaves nothing hidden behind.

On Linux a file has no name until it is whole. Any name that is needed on the way is first noted
beside the store, where the next start or erasure finds it.
"""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from keepwell.storage.sqlite.locks import held

_NOTE = ".partial-"


@contextmanager
def whole_file(target: Path, store: Path | None) -> Iterator[BinaryIO]:
    """A private file that takes the target's name, and is on disk, once the block ends."""
    with partial_name(target.parent, store) as partial:
        nameless = _nameless(target.parent)
        with nameless or create_private(partial) as file:
            yield file
            file.flush()
            sync(file.fileno())
            if nameless:
                with _opened(target.parent) as folder:  # with it, `link` follows the symlink
                    name = partial.name if target.exists() else target.name
                    os.link(f"/proc/self/fd/{file.fileno()}", name, dst_dir_fd=folder)
        if partial.exists():
            partial.replace(target)
    with suppress(OSError), _opened(target.parent) as folder:  # not every system syncs folders
        sync(folder)


def copy_whole(source: Path, target: Path, store: Path) -> None:
    with whole_file(target, store) as copy, source.open("rb") as original:
        shutil.copyfileobj(original, copy)


@contextmanager
def partial_name(folder: Path, store: Path | None) -> Iterator[Path]:
    """An unused path in the folder. Whatever gets it is removed, even after a kill."""
    id = secrets.token_hex(8)
    with ExitStack() as stack:
        if store:
            note = Path(f"{store}{_NOTE}{id}")
            with suppress(OSError):  # a home that is full or read-only can still be copied
                stack.callback(_remove_note, note)
                stack.enter_context(held(note))
                with create_private(note) as file:
                    file.write(os.fsencode(folder.absolute()))
        stack.callback(_remove, folder, id)
        yield _partial(folder, id)


def sweep(store: Path) -> None:
    """Removes what killed processes left, and nothing that a live one is writing."""
    prefix = store.name + _NOTE
    names = {path.name.removesuffix(".lock") for path in store.parent.iterdir()}
    for note in (store.with_name(name) for name in names if name.startswith(prefix)):
        with suppress(OSError):  # in use, or out of reach until a later sweep
            with held(note, seconds=0), suppress(FileNotFoundError):
                _remove(Path(os.fsdecode(note.read_bytes())), note.name.removeprefix(prefix))
            _remove_note(note)


def create_private(path: Path) -> BinaryIO:
    return open(path, "x+b", opener=lambda name, flags: os.open(name, flags, 0o600))


def sync(descriptor: int) -> None:
    """On macOS, `fsync` alone leaves the data in the drive's cache."""
    with suppress(ImportError, AttributeError, OSError):
        import fcntl

        fcntl.fcntl(descriptor, getattr(fcntl, "F_FULLFSYNC"))  # noqa: B009
        return
    os.fsync(descriptor)


def _nameless(folder: Path) -> BinaryIO | None:
    if hasattr(os, "O_TMPFILE") and Path("/proc/self/fd").is_dir():
        with suppress(OSError):  # not on every file system
            return os.fdopen(os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o600), "wb")
    return None


@contextmanager
def _opened(folder: Path) -> Iterator[int]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _partial(folder: Path, id: str) -> Path:
    return folder / f".keepwell{_NOTE}{id}"


def _remove(folder: Path, id: str) -> None:
    for path in (_partial(folder, id), _partial(folder, f"{id}-journal")):
        if path.exists():
            path.unlink()


def _remove_note(note: Path) -> None:
    with suppress(OSError):
        note.unlink(missing_ok=True)
        Path(f"{note}.lock").unlink()
