"""Logging that never holds what people stored or asked."""

import json
import logging
import os
import sys
import traceback
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

MAX_BYTES = 1_000_000
REQUEST_LOG = "keepwell.requests"


def start_logging(home: Path) -> None:
    """Logs to stderr and, where the home allows it, to keepwell.log."""
    logger = logging.getLogger("keepwell")
    logger.setLevel(logging.INFO)
    logger.propagate = False
    logging.getLogger(REQUEST_LOG).setLevel(logging.WARNING)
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


def start_structured_logging(home: Path) -> None:
    """One JSON object a line, with a line for each request. The file gets only the problems."""
    start_logging(home)
    logging.getLogger(REQUEST_LOG).setLevel(logging.INFO)
    logging.captureWarnings(True)
    for handler in logging.getLogger("keepwell").handlers:
        handler.setFormatter(_Json())
        if isinstance(handler, logging.FileHandler):
            handler.setLevel(logging.WARNING)
        logging.getLogger().addHandler(handler)


class _Json(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "pid": record.process,
        }
        if record.name.partition(".")[0] == "keepwell":
            entry |= {"event": record.getMessage(), **getattr(record, "fields", {})}
        else:  # a library's message may quote a request, so only where it came from is kept
            entry |= {"event": "library", "source": f"{record.name}:{record.lineno}"}
        if record.exc_info and (error := record.exc_info[1]):
            frames = "".join(traceback.format_tb(error.__traceback__))
            entry |= {"error": type(error).__name__, "frames": frames}
        return json.dumps(entry)


def log_crash(log: logging.Logger, what: str, error: BaseException) -> None:
    """Leaves out the exception's message, which may quote a memory."""
    frames = "".join(traceback.format_tb(error.__traceback__))
    log.error("%s failed with %s\n%s", what, type(error).__name__, frames)
