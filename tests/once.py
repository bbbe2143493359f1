"""Work that every test's server would repeat with the same result, done once in a process.

Servers in processes of their own do all of it for themselves.
"""

import json
import sqlite3
import tempfile
from contextlib import closing
from functools import cache, lru_cache
from pathlib import Path

from jsonschema import Draft202012Validator

from keepwell.inference.cache import CacheEntry
from keepwell.inference.onnx_backend import OnnxBackend
from keepwell.inference.threads import Threads
from keepwell.storage.migrate import migrate
from keepwell.storage.sqlite.backend import SQLite


class SharedBackend(OnnxBackend):
    """The real model, which isn't asked the same thing twice."""

    def __init__(self, folder):
        super().__init__(folder, Threads(1))
        self._outputs = lru_cache(20_000)(super().run)

    def run(self, task, inputs):
        return self._outputs(task, tuple(inputs)).copy()


def share_models(patch, folder):
    """Only those in this cache, which no test may damage."""
    shared, verify, sound = cache(SharedBackend), CacheEntry.verify, set()

    def load(entry, threads):
        return shared(entry) if entry.is_relative_to(folder) else OnnxBackend(entry, threads)

    def verify_once(entry, manifest):
        if not (entry.folder.is_relative_to(folder) and manifest.publication in sound):
            verify(entry, manifest)
            sound.add(manifest.publication)

    patch.setattr("keepwell.inference.models.OnnxBackend", load)
    patch.setattr(CacheEntry, "verify", verify_once)


def share_schema_checks(patch):
    """A client checks each tool's schema before it checks a result against it."""
    check = Draft202012Validator.check_schema
    check_text = cache(lambda text: check(json.loads(text)))
    patch.setattr(Draft202012Validator, "check_schema", lambda one: check_text(json.dumps(one)))


def create_migrated(path):
    """An empty SQLite store, with secrets of its own."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.touch(mode=0o600)
    path.write_bytes(_migrated())
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.execute("PRAGMA synchronous = OFF")
        db.execute("UPDATE secret SET value = randomblob(32)")


@cache
def _migrated():
    with tempfile.TemporaryDirectory() as home:
        with closing(SQLite(Path(home), None)) as backend:
            migrate(backend)
        return backend.path.read_bytes()
