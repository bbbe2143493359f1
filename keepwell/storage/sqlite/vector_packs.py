"""A large scope's vectors in packs, at one bit a dimension, so that a start needn't read them all.

A pack stands for every vector of its shelf in a range of passage ids. Triggers drop it when one of
those changes, so it can't go stale or outlive an erasure. Background work packs the range again.
"""

import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from keepwell.domain import ItemType
from keepwell.storage.sqlite.faiss_indexes import Compressed, Ids, compress, decode
from keepwell.storage.sqlite.keywords import listed

SIZE = 16_384
"""Below this, comparing every vector costs less than checking a shortlist against SQL."""

_ID = np.dtype("<i8")
_LAST_ID = 2**63 - 1
_RANGES = (
    "SELECT first, last, change FROM vector_pack WHERE scope_id = ? AND model = ? AND type = ? "
    "ORDER BY last"
)
_PASSAGES = "SELECT id FROM passage WHERE scope_id = ? AND type = ? AND id BETWEEN ? AND ?"
_EMBEDDED = (
    "EXISTS (SELECT 1 FROM vector "
    "WHERE vector.scope_id = passage.scope_id AND passage_id = passage.id AND model = ?)"
)
_VECTORS = (
    "SELECT passage_id, data FROM vector "
    "WHERE passage_id IN (SELECT value FROM json_each(?)) AND scope_id = ? AND model = ?"
)
_LARGE = (
    "SELECT scope_id, model, type, passage_id FROM coverage "
    "JOIN keyword_total USING (scope_id, type) WHERE passages >= ?"
)


class Shelf(NamedTuple):
    scope_id: int
    model: str
    type: ItemType


@dataclass(frozen=True, slots=True)
class Unpacked:
    shelf: Shelf
    ids: Ids


def numbers(db: sqlite3.Connection, shelf: Shelf) -> list[int]:
    """Those of the shelf's packs. No number is used twice."""
    return [change for _, _, change in db.execute(_RANGES, shelf)]


def load(db: sqlite3.Connection, number: int) -> Compressed:
    query = "SELECT ids, codes FROM vector_pack WHERE change = ?"
    ids, codes = db.execute(query, [number]).fetchone()
    return Compressed(np.frombuffer(ids, _ID), codes)


def loose(db: sqlite3.Connection, shelf: Shelf) -> Ids:
    """The passages whose vectors are in no pack."""
    query = f"{_PASSAGES} AND {_EMBEDDED}"
    given = ([shelf.scope_id, shelf.type, *gap, shelf.model] for gap in _gaps(db, shelf))
    return np.concatenate([listed(db, query, one) for one in given])


def rows(db: sqlite3.Connection, shelf: Shelf, ids: Ids) -> sqlite3.Cursor:
    """Each passage's id and stored vector."""
    return db.execute(_VECTORS, [str(ids.tolist()), shelf.scope_id, shelf.model])


def due(db: sqlite3.Connection) -> Unpacked | None:
    """A pack's worth of vectors, or what is left of a dropped one. It stops short of a backlog."""
    for scope_id, model, type, covered in db.execute(_LARGE, [SIZE]).fetchall():
        shelf = Shelf(scope_id, model, type)
        for first, last in _gaps(db, shelf):
            given = [scope_id, type, first, min(last, covered), SIZE]
            ids = listed(db, f"{_PASSAGES} ORDER BY id LIMIT ?", given)
            if len(ids) >= (SIZE // 8 if last <= covered else SIZE):
                return Unpacked(shelf, ids)
    return None


def pack(db: sqlite3.Connection, unpacked: Unpacked, change: int) -> None:
    """In the transaction that found them due."""
    shelf = unpacked.shelf
    ids, blobs = zip(*rows(db, shelf, unpacked.ids), strict=True)
    first, last = int(unpacked.ids.min()), int(unpacked.ids.max())
    values = [*shelf, first, last, change, np.array(ids, _ID).tobytes(), compress(decode(blobs))]
    db.execute("INSERT INTO vector_pack VALUES (?, ?, ?, ?, ?, ?, ?, ?)", values)
    db.execute("UPDATE scope SET rearranged = ? WHERE id = ?", [change, shelf.scope_id])


def _gaps(db: sqlite3.Connection, shelf: Shelf) -> Iterator[tuple[int, int]]:
    start = 0
    for first, last, _ in db.execute(_RANGES, shelf).fetchall():
        if start < first:
            yield start, first - 1
        start = last + 1
    yield start, _LAST_ID
