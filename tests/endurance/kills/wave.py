"""Keeping eight workers on one store, and replacing each that is killed."""

import os
import signal
import sys
import time
import traceback
from collections import Counter
from contextlib import suppress
from itertools import count

import psutil

from tests.endurance.kills.fuse import issue
from tests.endurance.kills.ledger import words_in_files

WORKERS = 8
POLL_SECONDS = 0.05
PATIENCE_SECONDS = 1800
"""Only keeps a broken run from hanging."""


class Failure(Exception):
    pass


def fork(work, *arguments):
    """Starting Python costs seconds, and this doesn't. The caller must have no store open."""
    sys.stdout.flush()
    if pid := os.fork():
        return pid
    try:
        work(*arguments)
    except BaseException:  # noqa: BLE001 - the child must never return into its parent's code
        traceback.print_exc()
        os._exit(1)
    os._exit(0)


class Wave:
    def __init__(self, trial, seed, activities, pause=0.5):
        self._trial = trial
        self._seed = seed
        self._work = (activities, pause)
        self._tickets = trial.folder / f"tickets {seed}"
        self._stop = trial.folder / f"stop {seed}"
        self._lives = count()
        self._workers = set()
        self._orphans = []
        self.kills = Counter()
        self.acknowledged = 0

    def run(self, tickets, until, *, witness=True):
        """A witness is never killed, so its cached indexes see all that the others do."""
        issue(self._tickets, tickets)
        self._trial.ledger.catch_up()
        try:
            if witness:
                self._start(None)
            self._watch(lambda: until(self), refill=True)
            self._stop.touch()
            self._watch(lambda: not self._workers and not any(map(_lives, self._orphans)))
            self._workers.add(fork(self._trial.inspect, f"{self._seed} inspection"))
            self._watch(lambda: not self._workers)
        finally:
            for pid in self._workers:
                os.kill(pid, signal.SIGKILL)
                os.waitpid(pid, 0)
        return self

    def _start(self, tickets):
        seed = f"{self._seed} life {next(self._lives)}"
        self._workers.add(fork(self._trial.work, seed, *self._work, tickets, self._stop))

    def _watch(self, until, *, refill=False):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not until():
            if time.monotonic() > deadline:
                raise Failure(f"no end to it: workers {self._workers}, orphans {self._orphans}")
            while refill and len(self._workers) < WORKERS:
                self._start(self._tickets)
            time.sleep(POLL_SECONDS)
            self._reap()
            self._read_ledger()

    def _reap(self):
        for pid in list(self._workers):
            ended, status = os.waitpid(pid, os.WNOHANG)
            if ended:
                self._workers.remove(pid)
                if (code := os.waitstatus_to_exitcode(status)) not in (0, -signal.SIGKILL):
                    raise Failure(f"a process ended with status {code}")

    def _read_ledger(self):
        ledger, erased = self._trial.ledger, []
        for event in ledger.catch_up():
            self.acknowledged += event["event"] == "stored"
            if event["event"] == "fault":
                raise Failure(f"background work failed: {event['message']}")
            if event["event"] == "killed":
                self.kills[event["activity"].partition(":")[0]] += 1
                for pid in event["children"]:
                    with suppress(psutil.NoSuchProcess):
                        self._orphans.append(psutil.Process(pid))
            if event.get("erasure") == "done":
                erased += ledger.entries[event["name"]].every_word
        if erased and (left := words_in_files(self._trial.home, erased)):
            raise Failure(f"forget said that erasure was done, yet there is {left}")


def _lives(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False
