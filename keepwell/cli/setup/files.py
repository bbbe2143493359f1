"""Reading and replacing another program's file without ever leaving it damaged."""

import itertools
import os
import stat
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from keepwell.clients.client import SERVER
from keepwell.domain import KeepwellError


class ConfigError(KeepwellError):
    """A client's file can't be read, understood or written."""


def read(path: Path) -> bytes | None:
    """None if there is no such file."""
    try:
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise ConfigError(f"{path} can't be read: {error.strerror}; correct that first") from None


def mentions_keepwell(path: Path) -> bool:
    """A file that doesn't is not parsed to look for it, so its faults stop nothing."""
    return SERVER.encode() in (read(path) or b"")


def require_writable(path: Path) -> None:
    # Renaming over a file would get round its being read-only, which someone chose.
    if path.exists() and not (os.access(path, os.W_OK) and path.stat().st_mode & 0o222):
        raise ConfigError(f"{path} is read-only; make it writable, or edit it where it is managed")


def replace(path: Path, old: bytes | None, new: bytes | None) -> Path | None:
    """Writes `new` if the file still holds `old`, and returns the backup of `old`.

    None stands for no file.
    """
    try:
        target = Path(os.path.realpath(path))  # a link into someone's dotfiles stays a link
        target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        descriptor, name = tempfile.mkstemp(prefix=f".{target.name}.", dir=target.parent)
        draft = Path(name)
        try:
            _write(descriptor, new or b"")
            backup = None
            if old is not None:
                _copy_permissions(target, draft)
                backup = _back_up(path, old)
            # Claude Code rewrites its file all the while it runs.
            if read(path) != old:
                raise ConfigError(f"{path} changed meanwhile; close its program and try again")
            if new is None:
                path.unlink()
            else:
                draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise ConfigError(
            f"{path} can't be written: {error.strerror}; correct that and try again"
        ) from None
    return backup


def _back_up(path: Path, content: bytes) -> Path:
    """Owner-only, since such files hold other servers' keys."""
    numbers = itertools.count(1)
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
    while True:
        backup = path.with_name(f"{path.name}.keepwell-{next(numbers)}.bak")
        with suppress(FileExistsError):
            _write(os.open(backup, flags, 0o600), content)
            return backup


def _write(descriptor: int, content: bytes) -> None:
    with os.fdopen(descriptor, "wb") as file:
        file.write(content)
        file.flush()
        os.fsync(descriptor)


def _copy_permissions(source: Path, target: Path) -> None:
    status = source.stat()
    if sys.platform != "win32":
        with suppress(PermissionError):
            os.chown(target, status.st_uid, status.st_gid)
    target.chmod(stat.S_IMODE(status.st_mode))
