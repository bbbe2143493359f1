"""What the tables are built from."""

import json
from datetime import UTC, datetime, timedelta
from typing import Any

import sqlalchemy as sa
from sqlmodel import Field, SQLModel

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MILLISECOND = timedelta(milliseconds=1)
SETTLED = "held IS NULL AND valid_to IS NULL AND expires_at IS NULL AND valid_from <= updated_at"
"""True of most items: nothing but fading can keep them from being active."""
PENDING = f"NOT ({SETTLED}) AND (valid_to IS NULL OR valid_to > updated_at)"
"""True of the others, unless they have ended for good."""
FADING = (
    "fades_at IS NOT NULL AND (valid_to IS NULL OR valid_to > fades_at) "
    "AND (expires_at IS NULL OR expires_at > fades_at)"
)
"""True of memories that fade before they end, as every archived one does."""


class Instant(sa.TypeDecorator[datetime]):
    """Milliseconds since 1970, which compare alike in every database and time zone."""

    impl = sa.BigInteger
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> int | None:
        return None if value is None else (value - EPOCH) // MILLISECOND

    def process_result_value(self, value: int | None, dialect: sa.Dialect) -> datetime | None:
        return None if value is None else EPOCH + value * MILLISECOND


class Texts(sa.TypeDecorator[tuple[str, ...]]):
    """JSON text, or NULL for none."""

    impl = sa.String
    cache_ok = True

    def process_bind_param(self, value: tuple[str, ...] | None, dialect: sa.Dialect) -> str | None:
        return json.dumps(value, ensure_ascii=False) if value else None

    def process_result_value(self, value: str | None, dialect: sa.Dialect) -> tuple[str, ...]:
        return tuple(json.loads(value)) if value else ()


class Row(SQLModel):
    # Our own metadata, so that a program which embeds Keepwell can use SQLModel too.
    metadata = sa.MetaData()


def primary(**options: Any) -> Any:
    return Field(primary_key=True, sa_column_kwargs={"autoincrement": False}, **options)


def child_of(table: str, column: str) -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint(
        ["scope_id", column],
        [f"{table}.scope_id", f"{table}.id"],
        ondelete="CASCADE",
        onupdate="CASCADE",
    )


def partial_index(name: str, where: sa.ClauseElement, *columns: str) -> sa.Index:
    """Partial in PostgreSQL too. Only migrations say so, since that loads its slow dialect."""
    return sa.Index(name, "scope_id", "type", *columns, sqlite_where=where)


def sort_time() -> Any:
    """A copy of one of the item's times, so that an index can give the latest few rows."""
    return Field(sa_type=Instant, sa_column_kwargs={"server_default": "0"})


def latest_index(name: str, column: str) -> sa.Index:
    return sa.Index(name, "scope_id", column, "at", "item_id")
