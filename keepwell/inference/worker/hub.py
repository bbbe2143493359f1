"""The model hub, and its own cache, where sentence-transformers keeps what it downloads."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from filelock import FileLock
from huggingface_hub import constants, get_session

CONNECT_SECONDS = 20


def answers(name: str) -> bool:
    """Whether the hub can be reached at all.

    When it can't, its client retries every file for minutes before it uses a downloaded copy.
    """
    try:
        url = f"{constants.ENDPOINT}/{quote(name)}/resolve/main/config.json"
        get_session().head(url, timeout=CONNECT_SECONDS, follow_redirects=False)
    except Exception:  # noqa: BLE001 - the client's HTTP library differs between versions
        return False
    return True


def clear_abandoned_downloads(name: str) -> None:
    """Delete this model's partial downloads, except those that are still being written.

    The hub's client gives each attempt a new file, and a killed one never removes it.
    """
    for repository in _repositories(name):
        for partial in repository.glob("blobs/*.incomplete"):
            blob = partial.name.split(".")[0]
            lock = FileLock(repository.parent / ".locks" / repository.name / f"{blob}.lock")
            # A downloader holds that lock, and the timeout is an OSError.
            with suppress(OSError), lock.acquire(blocking=False):
                partial.unlink()


def downloaded_folder(name: str, commit: str | None) -> Path | None:
    """The folder with the model's files at `commit`, or else at the main branch's last known."""
    for repository in _repositories(name):
        with suppress(OSError):
            commit = commit or (repository / "refs" / "main").read_text(encoding="ascii").strip()
            if (folder := repository / "snapshots" / commit).is_dir():
                return folder
    return None


def _repositories(name: str) -> Iterator[Path]:
    cache = Path(os.environ.get("SENTENCE_TRANSFORMERS_HOME") or constants.HF_HUB_CACHE)
    # sentence-transformers looks for a bare name under its own organisations.
    owners = [""] if "/" in name else ["sentence-transformers/", "cross-encoder/", ""]
    for owner in owners:
        yield cache / f"models/{owner}{name}".replace("/", "--")
