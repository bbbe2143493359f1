"""Large stores, filled faster than a client could fill them.

Up to `GATED` memories pass the gate as usual, and only the search for contradictions is left out.
Up to `REAL`, each further one has a text, terms and a vector of its own, but borrows its dates,
kind and entities from an earlier one. Past that the texts repeat too, with synthetic vectors.
"""

import random
import shutil
import sqlite3
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import numpy as np
import sqlalchemy as sa

from benchmarks import common, corpus
from benchmarks.client import maintain
from keepwell.inference.loaded import unit_length
from keepwell.service.caller import Caller, access_for
from keepwell.service.runtime import Service
from keepwell.service.write.drafting import Remember, draft
from keepwell.service.write.indexing import index
from keepwell.settings import load_settings
from keepwell.storage import tables as t
from keepwell.storage.sqlite.faiss_indexes import decode
from keepwell.storage.vectors import STORED
from keepwell.text.terms import index_terms

USER = "bench"
GATED = 2_000
REAL = 20_000
DAYS = 365
BATCH = 500


def seeded(folder: Path, data: Path, size: int) -> Path:
    """The home of a store with that many memories in `USER`'s own scope."""
    home = folder / str(size)
    if not common.is_filled(home):
        shutil.rmtree(home, ignore_errors=True)
        if size <= REAL:
            texts = corpus.texts(data, size)
            _admit(home, texts[:GATED])
            _imitate(home / "keepwell.db", texts[GATED:])
        else:
            home.mkdir()
            shutil.copy(seeded(folder, data, REAL) / "keepwell.db", home)
            _multiply(home / "keepwell.db", size // REAL)
        maintain(home, {"KEEPWELL_USER": USER})
        (home / "filled").touch()
    return home


def _admit(home: Path, texts: list[str]) -> None:
    chance = random.Random(0)
    with Service(load_settings(home=home, user=USER, timezone="UTC")) as service:
        access, now = access_for(service, Caller(USER, "benchmark")), service.clock()
        for start in range(0, len(texts), BATCH):
            drafts = [
                draft(
                    service,
                    access,
                    Remember(content=text, source="user"),
                    stated_at=now - timedelta(days=chance.uniform(0, DAYS)),
                    embed=False,
                )
                for text in texts[start : start + BATCH]
            ]
            with service.write(access) as store:
                for one in drafts:
                    memory = service.settings.decay.applied(one.memory)
                    store.item_writes.add(memory)
                    index(store, memory, one.features)


def _imitate(path: Path, texts: list[str]) -> None:
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("PRAGMA cache_size = -2000000")
        query = "SELECT scope_id, id FROM item ORDER BY rowid"
        models = db.execute(query).fetchall()
        (last,) = db.execute("SELECT max(id) FROM passage").fetchone()
        sizes = _sizes(db, (t.item, t.slot, t.mention, t.edge))
        for copy in range(1, len(texts) // GATED + 1):
            _copy(db, sizes, f"x{copy}", 0)
            for (scope, id), text in zip(models, texts[(copy - 1) * GATED :], strict=False):
                item, terms, last = f"{id}x{copy}", index_terms(text), last + 1
                db.execute(
                    "UPDATE item SET content = ? WHERE scope_id = ? AND id = ?", (text, scope, item)
                )
                db.execute(
                    "INSERT INTO passage (scope_id, id, item_id, type, start, stop, length, terms) "
                    "VALUES (?, ?, ?, 'memory', 0, ?, ?, ?)",
                    (scope, last, item, len(text), len(terms), " ".join(terms)),
                )
        db.execute("UPDATE counter SET value = ? WHERE name = 'passage'", (last,))


def _multiply(path: Path, times: int) -> None:
    """Each new vector is a blend of two real ones and noise, so it lies where real ones do."""
    chance = np.random.default_rng(0)
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("PRAGMA cache_size = -4000000")
        (last,) = db.execute("SELECT max(id) FROM passage").fetchone()
        (change,) = db.execute("SELECT value FROM counter WHERE name = 'change'").fetchone()
        query = "SELECT scope_id, passage_id, model, type, data FROM vector ORDER BY 2, 3"
        rows = db.execute(query).fetchall()
        real = decode([row[-1] for row in rows])
        real = real.reshape(last, -1, real.shape[1])  # by passage, then by model
        sizes = _sizes(db, (t.item, t.passage, t.slot, t.mention, t.edge))
        for copy in range(1, times):
            _copy(db, sizes, f"-{copy}", copy * last)
            noise = 0.02 * chance.standard_normal(real.shape, np.float32)
            blend = real + 0.6 * chance.permutation(real) + noise
            blend = unit_length(blend.reshape(len(rows), -1)).astype(STORED)
            db.executemany(
                "INSERT INTO vector (scope_id, passage_id, model, type, change, data) "
                "VALUES (?, ?, ?, ?, ?, ?)",
                (
                    (scope, id + copy * last, model, type, change + copy, vector.tobytes())
                    for (scope, id, model, type, _), vector in zip(rows, blend, strict=True)
                ),
            )
        db.execute("UPDATE counter SET value = ? WHERE name = 'passage'", (times * last,))
        db.execute("UPDATE counter SET value = ? WHERE name = 'change'", (change + times,))
        db.execute("UPDATE scope SET added = ?", (change + times,))
        db.execute("UPDATE coverage SET passage_id = ?", (times * last,))


def _sizes(db: sqlite3.Connection, tables: tuple[sa.Table, ...]) -> dict[sa.Table, int]:
    return {one: db.execute(f"SELECT max(rowid) FROM {one.name}").fetchone()[0] for one in tables}


def _copy(db: sqlite3.Connection, sizes: dict[sa.Table, int], suffix: str, offset: int) -> None:
    """Repeats each table's first rows, with a suffix on items' ids and an offset on passages'."""
    for table, size in sizes.items():
        changed = dict.fromkeys(("id", "item_id", "digest"), f" || '{suffix}'")
        if table is t.passage:
            changed["id"] = f" + {offset}"
        names = ", ".join(f'"{column.name}"' for column in table.c)
        values = ", ".join(f'"{c.name}"{changed.get(c.name, "")}' for c in table.c)
        rows = f"SELECT {values} FROM {table.name} WHERE rowid <= ?"
        db.execute(f"INSERT INTO {table.name} ({names}) {rows}", [size])
