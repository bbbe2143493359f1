"""The keyword index on SQLite. FTS5 only keeps the postings; they are scored here.

Its own ranking looks up every matching row's length, and takes its statistics from all scopes.
Each term is indexed under a prefix for its scope and type, so no search reads another's postings.
"""

import math
import re
import sqlite3
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from keepwell.domain import ItemType
from keepwell.storage.sqlite.faiss_indexes import Ids

COMMON = 1_000
"""A term that this many passages hold is counted again only once its section has changed by 1%."""

_MATCH = "FROM keyword WHERE keyword MATCH ?"
_SEPARATOR = re.compile(r"[^\w\-./+#@:\x80-\U0010ffff]")


@dataclass(frozen=True, slots=True)
class Partition:
    """One scope's passages of one type."""

    scope_id: int
    type: ItemType
    passages: int
    terms: int

    def phrase(self, term: str) -> str:
        """What FTS5 would split is no term of ours, and so is given as one that nothing holds."""
        return f'"{self.scope_id}{self.type[0]}_{"@" if _SEPARATOR.search(term) else term}"'


class Keywords:
    def __init__(self) -> None:
        self._common: dict[str, tuple[int, int]] = {}

    def frequency(self, db: sqlite3.Connection, section: Partition, term: str) -> int:
        phrase = section.phrase(term)
        count, size = self._common.get(phrase, (0, 0))
        if not count or abs(section.passages - size) > size // 100:
            (count,) = db.execute(f"SELECT count(*) {_MATCH}", [phrase]).fetchone()
            if count >= COMMON:
                self._common[phrase] = count, section.passages
            else:
                self._common.pop(phrase, None)
        return count

    def scores(
        self, db: sqlite3.Connection, among: list[Partition], terms: Iterable[str], most: int = -1
    ) -> tuple[Ids, NDArray[np.float64]]:
        """Passages, each with the summed rarity of the terms that it holds.

        Of a section's passages with one term, only the `most` newest are read.
        """
        passages = sum(section.passages for section in among)
        postings, rarities = [], []
        for term in terms:
            found, frequency = [], 0
            for section in among:
                newest = f"SELECT rowid {_MATCH} ORDER BY rowid DESC LIMIT ?"
                ids = listed(db, newest, [section.phrase(term), most])
                frequency += self.frequency(db, section, term) if len(ids) == most else len(ids)
                found.append(ids)
            postings += found
            rarities += [math.log((passages + 1) / (frequency + 0.5))] * len(found)
        if not postings:
            return np.empty(0, np.int64), np.empty(0)
        ids, places = np.unique(np.concatenate(postings), return_inverse=True)
        sums = np.bincount(places, np.repeat(rarities, list(map(len, postings))), len(ids))
        return ids, np.asarray(sums, np.float64)


def holding(db: sqlite3.Connection, among: list[Partition], words: Sequence[Sequence[str]]) -> Ids:
    found = [np.empty(0, np.int64)]
    for section in among:
        choices = (
            " OR ".join([section.phrase(first) + "*", *map(section.phrase, others)])
            for first, *others in words
        )
        query = " AND ".join(f"({choice})" for choice in choices)
        found.append(listed(db, f"SELECT rowid {_MATCH}", [query]))
    return np.concatenate(found)


def sections(db: sqlite3.Connection, scope_ids: Collection[int]) -> list[Partition]:
    rows = db.execute(
        "SELECT scope_id, type, passages, terms FROM keyword_total "
        f"WHERE passages AND scope_id IN ({','.join('?' * len(scope_ids))})",
        list(scope_ids),
    )
    return [Partition(*row) for row in rows]


def listed(db: sqlite3.Connection, query: str, parameters: Sequence[object]) -> Ids:
    """A column of ids. Passing them as one text is several times as fast as row by row."""
    joined = f"WITH found(id) AS ({query}) SELECT group_concat(id) FROM found"
    (text,) = db.execute(joined, parameters).fetchone()
    return np.fromstring(text or "", np.int64, sep=",")
