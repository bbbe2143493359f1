"""One store under test, and the lives of the processes that use it."""

import logging
import os
import shutil
import sqlite3
import sys
import threading
import time
from contextlib import ExitStack, closing, contextmanager
from random import Random

import pytest

from keepwell.inference.cache import CacheEntry
from keepwell.inference.children import Child
from keepwell.service.background import maintain as jobs
from keepwell.service.background.loops import Background
from keepwell.service.background.maintain import maintain
from keepwell.service.runtime import Service
from keepwell.settings import load_settings
from keepwell.storage import tables
from keepwell.storage.migrate import migrate
from keepwell.storage.sqlite.backend import SQLite
from tests.endurance.kills import audit
from tests.endurance.kills.fuse import Fuse
from tests.endurance.kills.ledger import Ledger, words_in_files
from tests.endurance.kills.workload import Workload
from tests.once import share_models


class Trial:
    def __init__(self, folder, encoder=None, cache=None):
        self.folder = folder
        self.home = folder / "home"
        self.files = folder / "imports"
        self.files.mkdir(parents=True)
        self.ledger = Ledger(folder / "ledger")
        models = {"turn_encoder": "", "reranker": "", "threads": 1, "other_languages": False}
        self._settings = load_settings(
            home=self.home,
            cache=cache,
            user="ana",
            timezone="UTC",
            models=models | ({"encoder": encoder} if encoder else {}),
        )

    def has_model(self):
        with Service(self._settings) as service:
            return service.encoder.prepared

    def stock(self, seed):
        """Only what the oldest format has tables for."""
        with self._opened(seed) as (_, workload):
            for _ in range(4):
                for step in (workload.remember, workload.remember, workload.record):
                    step()
            self.ledger.catch_up()
            workload.reword()

    def rehearse(self):
        """Loads and compiles, once and before any fork, what each worker would otherwise."""
        share_models(pytest.MonkeyPatch(), self._settings.cache)
        with self._opened("rehearsal") as (service, workload):
            for model in service.models_in_use:
                model.prepare()
            for step in (workload.remember, workload.record, workload.append, workload.import_file):
                step()
            workload.converse()
            self.ledger.catch_up()
            maintain(service, lambda step: None)
            workload.forget()

    def copy_in_format(self, source, format):
        """Takes the other trial's rows, as far as that format has columns for them."""
        backend = SQLite(self.home, None)
        migrate(backend, format)
        backend.close()
        shutil.copy(source.folder / "ledger", self.folder)
        with closing(sqlite3.connect(backend.path)) as connection, connection:
            connection.execute("ATTACH ? AS source", [str(source.home / "keepwell.db")])
            for table in tables.metadata.sorted_tables:
                old = connection.execute(f'PRAGMA main.table_info("{table.name}")').fetchall()
                if columns := ", ".join(f'"{name}"' for _, name, *_ in old if name in table.c):
                    connection.execute(
                        f'INSERT OR REPLACE INTO main."{table.name}" ({columns}) '
                        f'SELECT {columns} FROM source."{table.name}"'
                    )
            if "0003" <= format < "0009":  # it has secrets, and migrating adds this one
                connection.execute("DELETE FROM main.secret WHERE name = 'name'")

    def work(self, seed, activities, pause, tickets, stop):
        """A worker's life. If it lives to see `stop`, it checks the indexes that it has cached."""
        supervisor, fuse = os.getppid(), Fuse(tickets, self.ledger)
        sys.setswitchinterval(0.0005)
        logging.getLogger("keepwell").addHandler(_Complaints(self.ledger))
        _wire(fuse)
        with self._opened(seed, fuse) as (service, workload):
            service.database.scopes()  # opens the store, and so migrates it
            with _running(Background(service)):
                random = Random(seed)
                while not stop.exists() and os.getppid() == supervisor:
                    # Whoever is to be killed gets on with it, and the others leave it some room.
                    due = fuse.activity in activities and random.random() < 0.7
                    workload.step([fuse.activity] if due else activities)
                    time.sleep(0 if due else random.uniform(0, pause))
                if tickets is None:
                    audit.check_indexes(service, self.ledger, complete=False)

    def inspect(self, seed):
        """As the kills left it, and again once unfinished work has been resumed."""
        for path in self.home.rglob("*.db"):
            audit.check_file(path)
        with self._opened(seed) as (service, workload):
            audit.check_contents(service, self.ledger)
            audit.check_indexes(service, self.ledger, complete=False)
            for file, words in self.ledger.imports.items():
                entries = [self.ledger.entries[word] for word in words]
                if any(entry.doomed or not entry.stored for entry in entries):
                    workload.finish_import(file)
            assert maintain(service, lambda step: None).erasure == "done"
            gone = audit.check_contents(service, self.ledger)
            audit.check_indexes(service, self.ledger, complete=True)
            audit.check_jobs(service)
        self._require_erased(gone)
        # A killed migration may have left copies of the store, which an erasure has to reach.
        with self._opened(f"{seed} again") as (service, workload):
            workload.forget()
            gone = audit.check_contents(service, self.ledger)
        self._require_erased(gone)

    def _require_erased(self, words):
        left = words_in_files(self.home, words)
        assert not left, f"erasure has finished, yet there is {left}"

    @contextmanager
    def _opened(self, seed, fuse=None):
        models = self._settings.models.model_copy(update={"encoder": str(self.folder / "absent")})
        with (
            Service(self._settings) as service,
            Service(self._settings.model_copy(update={"models": models})) as unready,
        ):
            fuse = fuse or Fuse(None, self.ledger)
            yield service, Workload(service, unready, self.ledger, fuse, Random(seed), self.files)


class _Complaints(logging.Handler):
    """Background work logs its faults instead of raising them."""

    def __init__(self, ledger):
        super().__init__(logging.WARNING)
        self._ledger = ledger

    def emit(self, record):
        self._ledger.note("fault", message=record.getMessage())


@contextmanager
def _running(background):
    threads = [threading.Thread(target=loop) for loop in background.loops]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        background.stop()
        for thread in threads:
            thread.join()


def _wire(fuse):
    """Lights the fuse in whichever process gets to do such work. The work is unchanged."""
    migration, ask = SQLite.migration, Child.ask

    @contextmanager
    def fused_migration(*arguments):
        with fuse.during("migration"), migration(*arguments) as connection:
            yield connection

    def fused_ask(child, request, answer, progress):
        with ExitStack() as stages:

            def report(step):
                # Most of the time goes on importing torch, before the first report.
                stages.enter_context(fuse.waiting_for("preparation: export"))
                progress(step)

            stages.enter_context(fuse.waiting_for("preparation: start"))
            return ask(child, request, answer, report)

    SQLite.migration, Child.ask = fused_migration, fused_ask
    CacheEntry.publish = fuse.during("preparation: publication")(CacheEntry.publish)
    jobs.rebuild = fuse.during("labelling")(jobs.rebuild)
    jobs._judge = fuse.during("judging")(jobs._judge)
    jobs.extract_from = fuse.during("extraction")(jobs.extract_from)
