"""Core blocks, tombstones, and the version of a scope that the briefing is cached by."""

import secrets

import sqlalchemy as sa
from alembic import op

from keepwell.storage.migrations.columns import child_of, required

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    secret = op.create_table(
        "secret",
        required("name", sa.String),
        required("value", sa.LargeBinary),
        sa.PrimaryKeyConstraint("name"),
    )
    if op.get_bind().dialect.name == "postgresql":
        # Left to the first erasure, two users' writes could each make one.
        op.bulk_insert(secret, [{"name": "tombstone", "value": secrets.token_bytes(32)}])
    op.create_table(
        "block",
        required("scope_id", sa.Integer),
        required("id", sa.String),
        required("label", sa.String),
        required("version", sa.Integer),
        required("updated_at", sa.BigInteger),
        required("agent", sa.String),
        sa.Column("size_limit", sa.Integer),
        required("text", sa.String),
        sa.ForeignKeyConstraint(
            ["scope_id"],
            ["scope.id"],
        ),
        sa.PrimaryKeyConstraint("scope_id", "id"),
        sa.UniqueConstraint("scope_id", "label"),
    )
    op.create_table(
        "tombstone",
        required("scope_id", sa.Integer),
        required("hash", sa.String),
        sa.ForeignKeyConstraint(["scope_id"], ["scope.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("scope_id", "hash"),
    )
    op.create_table(
        "block_revision",
        required("scope_id", sa.Integer),
        required("block_id", sa.String),
        required("version", sa.Integer),
        required("replaced_at", sa.BigInteger),
        required("agent", sa.String),
        required("text", sa.String),
        child_of("block", "block_id"),
        sa.PrimaryKeyConstraint("scope_id", "block_id", "version"),
    )
    op.add_column("scope", sa.Column("version", sa.BigInteger, server_default="0", nullable=False))
