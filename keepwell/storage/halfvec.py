"""A column of vectors: bytes in SQLite, pgvector's `halfvec` in PostgreSQL.

Either way, queries give and get little-endian 16-bit floats.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import sqlalchemy as sa

STORED = np.dtype("<f2")
_SENT, _HEADER_BYTES = np.dtype(">f2"), 4


class HalfVec(sa.types.UserDefinedType[bytes]):
    """It has no fixed width, so that every model's vectors fit in one column."""

    cache_ok = True

    def get_col_spec(self, **_: Any) -> str:
        return "halfvec"

    def bind_expression(self, bindvalue: sa.BindParameter[bytes]) -> sa.ColumnElement[bytes]:
        return sa.cast(bindvalue, self)

    def bind_processor(self, dialect: sa.Dialect) -> Callable[[bytes | None], str | None]:
        return _as_text

    def column_expression(self, colexpr: sa.ColumnElement[bytes]) -> sa.ColumnElement[bytes]:
        return sa.func.halfvec_send(colexpr, type_=self)

    def result_processor(
        self, dialect: sa.Dialect, coltype: object
    ) -> Callable[[bytes | None], bytes | None]:
        return _as_stored


VECTOR = sa.LargeBinary().with_variant(HalfVec(), "postgresql")


def _as_text(data: bytes | None) -> str | None:
    if data is None:
        return None
    values = tuple(np.frombuffer(data, STORED).tolist())
    # Five digits tell every 16-bit float from its neighbours.
    return ("[" + ",".join(["%.5g"] * len(values)) + "]") % values


def _as_stored(sent: bytes | None) -> bytes | None:
    return sent and np.frombuffer(sent, _SENT, offset=_HEADER_BYTES).astype(STORED).tobytes()
