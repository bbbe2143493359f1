"""What tells a folder from every other, wherever it is moved. It only reads."""

import ctypes
import hashlib
import os
import struct
import sys
from contextlib import suppress
from itertools import islice
from pathlib import Path

MOST_ENTRIES = 200
# From statx(2). The layout is the same on every architecture.
_AT_FDCWD, _STATX_BTIME, _STATX_SIZE, _BTIME_OFFSET = -100, 0x800, 256, 80


def stamp(folder: Path) -> str:
    """Survives a move within a disk. Empty without a birth time, since inodes are reused."""
    with suppress(OSError):
        if born := birth(folder):
            return f"{folder.stat().st_ino}@{born}"
    return ""


def birth(folder: Path) -> int:
    """In nanoseconds since 1970, or 0 where the file system doesn't say."""
    if sys.platform == "linux":  # where os.stat leaves it out
        statx = getattr(ctypes.CDLL(None), "statx", None)
        found = ctypes.create_string_buffer(_STATX_SIZE)
        if not statx or statx(_AT_FDCWD, os.fsencode(folder), 0, _STATX_BTIME, found):
            return 0
        (mask,) = struct.unpack_from("I", found)
        seconds, nanoseconds = struct.unpack_from("qI", found, _BTIME_OFFSET)
        return int(seconds * 10**9 + nanoseconds) if mask & _STATX_BTIME else 0
    with suppress(OSError):
        status = folder.stat()
        created = status.st_ctime if sys.platform == "win32" else 0
        return max(int(getattr(status, "st_birthtime", created) * 10**9), 0)
    return 0


def trace(folder: Path) -> str:
    """Its oldest file's name and time, which a faithful copy shares. Empty without a file."""
    name, changed = oldest_file(folder)
    return name and digest(ascii((changed, name)))


def oldest_file(folder: Path) -> tuple[str, int]:
    with suppress(OSError), os.scandir(folder) as entries:
        files = [one for one in islice(entries, MOST_ENTRIES) if one.is_file()]
        changed, name = min(((one.stat().st_mtime_ns, one.name) for one in files), default=(0, ""))
        return name, changed
    return "", 0


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]
