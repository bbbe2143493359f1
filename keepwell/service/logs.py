"""Logging that never holds what people stored or asked."""

import logging
import os
import sys
import traceback
from contextlib import suppress
from pathlib import Path

MAX_BYTES = 1_000_000


def start_logging(home: Path) -> None:
    """Logs to stderr and, where the home allows it, to keepwell.log."""
    logger = logging.getLogger("keepwell")
    logger.setLevel(logging.INFO)
    logger.propagate = False
    handlers: list[logging.Handler] = [logging.StreamHandler(sys.stderr)]
    path = home / "keepwell.log"
    with suppress(OSError):
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Several processes append to one file, which rules out rotating it.
        too_long = path.exists() and path.stat().st_size > MAX_BYTES
        os.close(os.open(path, os.O_CREAT | os.O_WRONLY | (os.O_TRUNC if too_long else 0), 0o600))
        handlers.append(logging.FileHandler(path, encoding="utf-8"))
    for handler in handlers:
        handler.setFormatter(logging.Formatter("%(asctime)s %(process)d %(levelname)s %(message)s"))
        logger.addHandler(handler)


def log_crash(log: logging.Logger, what: str, error: BaseException) -> None:
    """Leaves out the exception's message, which may quote a memory."""
    frames = "".join(traceback.format_tb(error.__traceback__))
    log.error("%s failed with %s\n%s", what, type(error).__name__, frames)
