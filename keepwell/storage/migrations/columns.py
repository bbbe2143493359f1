"""Shorthands for migrations. Released migrations rely on them, so they never change."""

from typing import Any

import sqlalchemy as sa


def required(name: str, type: Any) -> sa.Column[Any]:
    return sa.Column(name, type, nullable=False, autoincrement=False)


def child_of(table: str, column: str) -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint(
        ["scope_id", column],
        [f"{table}.scope_id", f"{table}.id"],
        ondelete="CASCADE",
        onupdate="CASCADE",
    )
