"""Sharing the kills out among the activities, wave by wave."""

import gc
import os
import subprocess
import sys
import time
from collections import Counter
from itertools import count, cycle
from pathlib import Path
from random import Random

from keepwell.inference.children import OFFLINE
from keepwell.storage.migrate import FORMATS, migrate
from keepwell.storage.sqlite.backend import SQLite
from tests.endurance.kills.trial import Trial
from tests.endurance.kills.wave import Wave

SPANS = {
    "write": 0.2,
    "erasure": 0.3,
    "import": 0.4,
    "conversation": 0.1,
    "labelling": 0.05,
    "judging": 0.08,
    "extraction": 0.08,
}
"""The longest fuse, in processor seconds: a few calls' worth, so that no point is favoured."""
PREPARATION_SPANS = {"export": 1.0, "start": 3.0, "publication": 0.002}
A_WAVE = {"use": 21, "migration": 5, "preparation": 4}
ORIGINALS = Path(__file__).parents[2] / "inference" / "originals.py"


class Campaign:
    def __init__(self, folder, seed):
        self._folder = folder
        self._seed = seed
        self._random = Random(seed)
        self._numbers = count(1)
        self._trials = []
        self.kills = Counter()
        Trial(folder / "rehearsal").rehearse()
        self._stocked = Trial(folder / "stocked")
        self._stocked.stock(seed)
        gc.freeze()

    def run(self, kills, *, preparation):
        self._migrations(kills // 5)
        if preparation:
            self._preparations(kills // 12)
        self._use(kills - self.kills.total())

    def totals(self):
        """How many things were acknowledged as stored, and as forgotten."""
        entries = {name: e for trial in self._trials for name, e in trial.ledger.entries.items()}
        return sum(e.stored for e in entries.values()), sum(e.forgotten for e in entries.values())

    def _use(self, kills):
        """One store takes all of these, so that any harm adds up."""
        trial, activities = self._trial("use"), cycle(SPANS)
        trial.stock(f"{self._seed} use")
        for done in range(0, kills, A_WAVE["use"]):
            names = [next(activities) for _ in range(min(A_WAVE["use"], kills - done))]
            tickets = [(name, self._random.uniform(0, SPANS[name])) for name in names]
            wave = Wave(trial, self._next_seed(), list(SPANS))
            due = len(tickets)
            self._count(wave.run(tickets, lambda w, due=due: w.kills.total() >= due), "use")

    def _migrations(self, kills):
        """Each that is killed leaves it to the next. None is the making of a new store."""
        formats = cycle([*FORMATS[:-1], None])
        while (left := kills - self.kills["migration"]) > 0:
            format = next(formats)
            trial, span = self._in_format(format), self._cost_of_migrating(format)
            delays = [self._random.uniform(0, span) for _ in range(min(A_WAVE["migration"], left))]
            # In rising order, since a fuse that outlasts the migration ends the wave.
            tickets = [("migration", delay) for delay in sorted(delays)]
            wave = Wave(trial, self._next_seed(), ["write"])
            wave.run(tickets, lambda wave: wave.acknowledged, witness=False)
            self._count(wave, f"from format {format}" if format else "a new store")

    def _preparations(self, kills):
        """Eight processes want one model, and write without it meanwhile."""
        if not kills:
            return
        os.environ |= OFFLINE
        models = self._folder / "models"
        models.mkdir()
        subprocess.run([sys.executable, "-P", ORIGINALS, models], input=b"{}", check=True)
        encoders = cycle([str(models / "tiny")] * 2 + [None, str(models / "tiny")])
        stages = cycle(["export", "publication", "start", "export"])
        while (left := kills - self.kills["preparation"]) > 0:
            encoder = next(encoders)
            trial = self._trial("preparation", encoder)
            tickets = [
                (f"preparation: {stage}", self._random.uniform(0, PREPARATION_SPANS[stage]))
                for stage in (next(stages) for _ in range(min(A_WAVE["preparation"], left)))
            ]
            wave = Wave(trial, self._next_seed(), ["write", "erasure"], pause=6)
            wave.run(tickets, lambda _, trial=trial: trial.has_model(), witness=False)
            self._count(wave, "a tiny model" if encoder else "the default encoder")

    def _cost_of_migrating(self, format):
        backend = SQLite(self._in_format(format).home, None)
        start = time.process_time()
        migrate(backend)
        backend.close()
        # A forked process is slower at first, while it copies the pages that it writes to.
        return 1.3 * (time.process_time() - start)

    def _in_format(self, format):
        trial = self._trial("migration")
        if format:
            trial.copy_in_format(self._stocked, format)
        return trial

    def _trial(self, name, encoder=None):
        folder = self._folder / f"{name} {len(self._trials)}"
        self._trials.append(
            Trial(folder, encoder, folder / "cache" if name == "preparation" else None)
        )
        return self._trials[-1]

    def _next_seed(self):
        return f"{self._seed}.{next(self._numbers)}"

    def _count(self, wave, label):
        self.kills += wave.kills
        print(f"{self.kills.total():4} kills, all well ({label})", flush=True)
