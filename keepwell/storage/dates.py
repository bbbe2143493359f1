"""The column that holds a memory's resolved dates."""

import json

import sqlalchemy as sa

from keepwell.domain import ResolvedDate


class ResolvedDates(sa.TypeDecorator[tuple[ResolvedDate, ...]]):
    """JSON text, or NULL for the many memories that have none."""

    impl = sa.String
    cache_ok = True

    def process_bind_param(
        self, value: tuple[ResolvedDate, ...] | None, dialect: sa.Dialect
    ) -> str | None:
        return json.dumps(value, ensure_ascii=False) if value else None

    def process_result_value(
        self, value: str | None, dialect: sa.Dialect
    ) -> tuple[ResolvedDate, ...]:
        return tuple(ResolvedDate(*pair) for pair in json.loads(value)) if value else ()
