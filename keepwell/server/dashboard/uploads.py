"""A file that was sent for import, kept from its preview until it is imported."""

import io
import re
import secrets
import shutil
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from starlette.datastructures import UploadFile

from keepwell.domain import StoreError

KEPT_SECONDS = 15 * 60


class Upload:
    """It has not been redacted, so it stays in a file with no name, which ends with the process."""

    def __init__(self, sent: UploadFile) -> None:
        self.token = secrets.token_hex(16)
        # The name is kept as far as is safe, since it tells the format of a file such as CLAUDE.md.
        name = re.sub(r"[^\w.-]", "_", re.split(r"[/\\]", sent.filename or "")[-1])[-60:]
        self.name = name if name.strip(".") else "upload"
        self.file, sent.file = sent.file, io.BytesIO()  # the request closes what it still has

    @contextmanager
    def saved(self) -> Iterator[Path]:
        """Under its name, outside the home, in a folder that only we can open."""
        with tempfile.TemporaryDirectory(prefix="keepwell-upload-") as folder:
            path = Path(folder, self.name)
            try:
                self.file.seek(0)
                with path.open("xb") as copy:
                    shutil.copyfileobj(self.file, copy)
            except OSError as error:
                raise StoreError(
                    f"the file could not be saved for reading ({error.strerror}); "
                    "use `keepwell import` instead"
                ) from None
            yield path


class Uploads:
    """One for each user, for a few minutes."""

    def __init__(self) -> None:
        self._kept: dict[str, tuple[Upload, threading.Timer]] = {}
        self._lock = threading.RLock()

    def keep(self, user: str, upload: Upload) -> None:
        timer = threading.Timer(KEPT_SECONDS, self.drop, (user, upload.token))
        timer.daemon = True
        with self._lock:
            self.drop(user)
            self._kept[user] = upload, timer
            timer.start()

    def take(self, user: str, token: str | None) -> Upload | None:
        """It is then the caller's, to close or to keep again. With no token, whichever there is."""
        with self._lock:
            if user not in self._kept or token not in (None, self._kept[user][0].token):
                return None
            upload, timer = self._kept.pop(user)
        timer.cancel()
        return upload

    def drop(self, user: str, token: str | None = None) -> None:
        if upload := self.take(user, token):
            upload.file.close()
