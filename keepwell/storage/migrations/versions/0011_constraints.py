"""Whether the caller has said that a memory is, or isn't, a hard constraint."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.add_column("item", sa.Column("constraint", sa.Boolean))
