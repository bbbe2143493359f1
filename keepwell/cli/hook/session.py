"""What the hooks keep between the events of one session: ids and an offset, never text."""

import hashlib
import json
import time
import zlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from keepwell.clients.hook_events import STRETCH_BYTES, read_stretch
from keepwell.server.hooks.channel import private_folder, write_private

KEPT_SECONDS = 30 * 86_400
"""As long as Claude Code keeps a transcript to resume from."""
MOST_SHOWN = 2000
ANCHOR_BYTES = 1024


class HookSession:
    """Losing this costs only repeated work, so a fault in keeping it stops nothing.

    The ids and the offset have a file each, since different events write them.
    """

    def __init__(self, home: Path, user: str, id: str, transcript: str | bytes) -> None:
        self._home = home
        self._name = hashlib.sha256(ascii((user, id)).encode()).hexdigest()[:32]
        self._transcript = (
            Path(transcript).expanduser() if isinstance(transcript, str) else transcript
        )

    def shown(self) -> list[str]:
        return [id for id in self._load("shown") if isinstance(id, str)]

    def set_shown(self, ids: Iterable[str]) -> None:
        self._save("shown", list(dict.fromkeys(ids))[-MOST_SHOWN:])

    @property
    def has_transcript(self) -> bool:
        return isinstance(self._transcript, bytes) or self._transcript.is_file()

    def read(self, offset: int, size: int = STRETCH_BYTES) -> bytes:
        return read_stretch(self._transcript, offset, size)

    def offset(self) -> int:
        """Zero if the transcript is no longer the one that was read."""
        match self._load("offset"):
            case [int(offset), anchor] if offset > 0 and anchor == self._anchor(offset):
                return offset
        return 0

    def set_offset(self, offset: int) -> None:
        self._save("offset", [offset, self._anchor(offset)])

    def sweep(self) -> None:
        """Removes what is left of every session that has long been idle."""
        with suppress(OSError):
            for path in private_folder(self._home, "sessions").iterdir():
                if time.time() - path.stat().st_mtime > KEPT_SECONDS:
                    path.unlink()

    def _anchor(self, offset: int) -> int:
        size = min(offset, ANCHOR_BYTES)
        return zlib.crc32(self.read(offset - size, size))

    def _path(self, part: str) -> Path:
        return private_folder(self._home, "sessions") / f"{self._name}.{part}"

    def _load(self, part: str) -> list[object]:
        try:
            kept = json.loads(self._path(part).read_bytes())
        except (OSError, ValueError):
            return []
        return kept if isinstance(kept, list) else []

    def _save(self, part: str, data: object) -> None:
        with suppress(OSError):
            write_private(self._path(part), data)
