"""A column of vectors, which queries give and get as little-endian 16-bit floats."""

from typing import Any

import numpy as np
import sqlalchemy as sa

STORED = np.dtype("<f2")


class VectorColumn(sa.TypeDecorator[bytes]):
    """Bytes in SQLite. In PostgreSQL a `halfvec` of no fixed width, so that any model's fit."""

    impl = sa.types.NullType
    cache_ok = True

    def load_dialect_impl(self, dialect: sa.Dialect) -> Any:
        if dialect.name != "postgresql":
            return dialect.type_descriptor(sa.LargeBinary())
        from pgvector.sqlalchemy import HALFVEC

        return HALFVEC()

    def process_bind_param(self, value: Any, dialect: sa.Dialect) -> Any:
        return np.frombuffer(value, STORED) if dialect.name == "postgresql" else value

    def process_result_value(self, value: Any, dialect: sa.Dialect) -> Any:
        return np.array(value, STORED).tobytes() if dialect.name == "postgresql" else value
