"""Deciding when a worker dies.

Of eight processes on one store, most are waiting for a lock at any instant, and a kill there proves
little. So a fuse burns processor time, and only inside the activity that it is meant for. A thread
sends the SIGKILL, which can therefore land inside SQLite as well as between two lines of Python.
"""

import json
import os
import signal
import threading
import time
from contextlib import contextmanager, suppress

import psutil

POLL_SECONDS = 0.0005


def issue(folder, tickets):
    """Each ticket is one kill: its activity, and how many seconds into that it comes."""
    folder.mkdir()
    for number, ticket in enumerate(tickets):
        (folder / f"{number:03}").write_text(json.dumps(ticket))


class Fuse:
    def __init__(self, tickets, ledger):
        """With no folder of tickets, it never burns."""
        self._tickets = tickets
        self._ledger = ledger
        self.activity = None
        self._seconds = 0.0
        self._claiming = threading.Lock()

    @contextmanager
    def during(self, activity):
        """What is left of the fuse burns on the next time round."""
        if not self._claim(activity):
            yield
            return
        over, lit = threading.Event(), threading.Event()
        burner = threading.Thread(target=self._burn, args=(lit, over))
        burner.start()
        lit.wait()
        try:
            yield
        finally:
            over.set()
            burner.join()

    @contextmanager
    def waiting_for(self, activity):
        """For work that a child process does, which takes none of this one's processor time."""
        claimed = self._claim(activity)
        timer = threading.Timer(self._seconds, self._die)
        if claimed:
            timer.start()
        try:
            yield
        finally:
            timer.cancel()

    def _claim(self, activity):
        with self._claiming:  # background work has a thread of its own
            for path in sorted(self._tickets.iterdir()) if self._tickets else ():
                with suppress(FileNotFoundError):  # another worker was quicker
                    wanted, seconds = json.loads(path.read_text())
                    if self.activity is None and wanted == activity:
                        path.unlink()
                        self.activity, self._seconds = activity, seconds
            return self.activity == activity

    def _burn(self, lit, over):
        def spent():
            return time.process_time() - time.thread_time()

        end = spent() + self._seconds
        lit.set()
        while not over.wait(POLL_SECONDS):
            if spent() >= end:
                self._die()
        self._seconds = end - spent()

    def _die(self):
        children = psutil.Process().children() if self.activity.startswith("preparation") else ()
        self._ledger.note("killed", activity=self.activity, children=[c.pid for c in children])
        os.kill(os.getpid(), signal.SIGKILL)
