"""Tombstones for phrases, and tokens that stand for a whole plan."""

import sqlalchemy as sa
from alembic import op

from keepwell.storage.migrations.columns import required

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.add_column("tombstone", sa.Column("words", sa.Integer))
    op.add_column("tombstone", sa.Column("at", sa.BigInteger))
    phrases = sa.text("words IS NOT NULL")
    op.create_index(
        "tombstone_phrases",
        "tombstone",
        ["scope_id", "at"],
        sqlite_where=phrases,
        postgresql_where=phrases,
    )
    # A token lasts minutes, and one from before stands for a preview that showed less.
    op.drop_table("confirmation")
    op.create_table(
        "confirmation",
        required("owner", sa.String),
        required("token", sa.String),
        required("reach", sa.String),
        required("expires_at", sa.BigInteger),
        required("selection", sa.String),
        sa.PrimaryKeyConstraint("owner", "token"),
    )
