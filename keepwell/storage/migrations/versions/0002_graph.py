"""The entity graph."""

import sqlalchemy as sa
from alembic import op

from keepwell.storage.migrations.columns import child_of, required

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "edge",
        required("scope_id", sa.Integer),
        required("item_id", sa.String),
        required("subject", sa.String),
        required("predicate", sa.String),
        required("object", sa.String),
        required("given", sa.Boolean),
        child_of("item", "item_id"),
        sa.PrimaryKeyConstraint("scope_id", "item_id", "subject", "predicate", "object"),
    )
    op.create_index("edge_by_object", "edge", ["scope_id", "object"])
    op.create_index("edge_by_subject", "edge", ["scope_id", "subject"])
    op.create_table(
        "mention",
        required("scope_id", sa.Integer),
        required("item_id", sa.String),
        required("entity", sa.String),
        required("name", sa.String),
        required("type", sa.String),
        child_of("item", "item_id"),
        sa.PrimaryKeyConstraint("scope_id", "item_id", "entity"),
    )
    op.create_index("mention_by_entity", "mention", ["scope_id", "entity"])
