"""Starting, asking and ending the processes that import torch."""

import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO, TypeVar, cast

from keepwell.domain import ModelError
from keepwell.inference.messages import REPLIES, Failed, Progress, Reply, Request, line

Answer = TypeVar("Answer", bound=Reply)

STOPPED = "stopped because Keepwell is closing"
QUIET = {
    "ORT_DISABLE_TELEMETRY": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_HUB_DISABLE_UPDATE_CHECK": "1",
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",
    # Otherwise transformers asks the hub to convert a model that has only pickled weights.
    "DISABLE_SAFETENSORS_CONVERSION": "1",
    "TOKENIZERS_PARALLELISM": "false",
}
OFFLINE = {"HF_HUB_OFFLINE": "1"}
# Keeps a console window from flashing up when a desktop client starts the server on Windows.
NO_WINDOW: int = getattr(subprocess, "CREATE_NO_WINDOW", 0)


class Child:
    """One `keepwell.inference.worker` process, and the guard that ends it if this one dies."""

    def __init__(self, folder: Path, environment: Mapping[str, str]) -> None:
        # Reentrant, since a progress callback or a signal handler may call `stop`.
        self._turn = threading.RLock()
        self._stopped = False
        # -P and an explicit path: the child imports what this process would, and nothing else.
        search_path = os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path)
        with ExitStack() as resources:
            self._log = resources.enter_context(tempfile.TemporaryFile())
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "keepwell.inference.worker"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._log,
                cwd=folder,
                env={**os.environ, **QUIET, "PYTHONPATH": search_path, **environment},
                creationflags=NO_WINDOW,
            )
            resources.callback(_release, self._process)
            # Until its first request the worker only reads stdin, so it needs no guard yet.
            guard = Path(__file__).with_name("guard.py")
            self._guard = subprocess.Popen(
                [sys.executable, "-I", "-S", str(guard), str(self._process.pid)],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                creationflags=NO_WINDOW,
            )
            resources.callback(_release, self._guard)
            self._resources = resources.pop_all()

    @property
    def alive(self) -> bool:
        if self._process.poll() is not None:
            # The worker's id is free for reuse now, so the guard must never act on it.
            self._guard.kill()
            return False
        return not self._stopped

    def ask(
        self, request: Request, answer: type[Answer], progress: Callable[[str], None] | None = None
    ) -> Answer:
        """Send a request and wait for its answer. Callers take turns. Raises `ModelError`."""
        with self._turn:
            if self._stopped:
                raise ModelError("its process has ended; try again")
            try:
                reply = self._exchange(request, progress)
            except BaseException:
                # An unread answer would be taken for the next request's.
                self._kill()
                raise
        if isinstance(reply, Failed):
            raise ModelError(reply.reason)
        assert isinstance(reply, answer)
        return reply

    def stop(self) -> None:
        """End the process now. A blocked `ask` raises."""
        self._kill()
        with self._turn:
            self._resources.close()

    def _kill(self) -> None:
        self._stopped = True
        self._guard.kill()
        self._process.kill()

    def _exchange(self, request: Request, progress: Callable[[str], None] | None) -> Reply:
        requests = cast("IO[bytes]", self._process.stdin)
        replies = cast("IO[bytes]", self._process.stdout)
        # A dead child shows below, as the end of its replies.
        with suppress(OSError):
            requests.write(line(request))
            requests.flush()
        while not self._stopped and (text := replies.readline()).endswith(b"\n"):
            reply = REPLIES.validate_json(text)
            if not isinstance(reply, Progress):
                return reply
            if progress:
                progress(reply.step)
        raise ModelError(STOPPED if self._stopped else self._obituary())

    def _obituary(self) -> str:
        status = self._process.wait()
        self._log.seek(max(0, self._log.seek(0, os.SEEK_END) - 2000))
        lines = self._log.read().decode(errors="replace").strip().splitlines()
        last_words = f" ({lines[-1][:240]})" if lines else ""
        return f"its process ended with status {status}{last_words}; check free memory and retry"


class Children:
    """Every child of one `Models`, so that all can be ended together."""

    def __init__(self) -> None:
        self.closed = threading.Event()
        self._lock = threading.Lock()
        self._started: list[Child] = []

    def start(self, folder: Path, environment: Mapping[str, str]) -> Child:
        """A new child, working in `folder`, with these variables added to its environment."""
        with self._lock:
            if self.closed.is_set():
                raise ModelError(STOPPED)
            child = Child(folder, environment)
            self._started = [*(other for other in self._started if other.alive), child]
            return child

    def close(self) -> None:
        with self._lock:
            self.closed.set()
        for child in self._started:
            child.stop()


def _release(process: "subprocess.Popen[bytes]") -> None:
    process.kill()
    process.wait()
    for pipe in (process.stdin, process.stdout):
        if pipe:
            with suppress(OSError):
                pipe.close()
