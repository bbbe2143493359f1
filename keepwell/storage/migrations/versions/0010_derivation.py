"""The version of each item's derived data, and how often a job has failed."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.add_column("item", sa.Column("derived", sa.Integer, nullable=False, server_default="0"))
    op.create_index("item_by_derivation", "item", ["scope_id", "derived"])
    op.add_column("job", sa.Column("attempts", sa.Integer, nullable=False, server_default="0"))
