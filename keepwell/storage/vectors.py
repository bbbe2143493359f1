"""A column of vectors, which queries give and get as little-endian 16-bit floats."""

from typing import Any

import numpy as np
import sqlalchemy as sa
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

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

    def column_expression(self, column: sa.ColumnElement[bytes]) -> sa.ColumnElement[bytes]:
        return _Sent(column)

    def result_processor(self, dialect: sa.Dialect, coltype: Any) -> Any:
        return _received if dialect.name == "postgresql" else None


class _Sent(FunctionElement[bytes]):
    """A vector in binary. Writing and parsing it as text takes longer than a search does."""

    type = VectorColumn()
    inherit_cache = True


@compiles(_Sent)
def _compile(element: _Sent, compiler: SQLCompiler, **options: Any) -> str:
    column = compiler.process(element.clauses, **options)
    return f"halfvec_send({column})" if compiler.dialect.name == "postgresql" else column


def _received(sent: bytes) -> bytes:
    return np.frombuffer(sent, ">f2", offset=4).astype(STORED).tobytes()
