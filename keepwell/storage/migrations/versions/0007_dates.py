"""What a memory's relative dates meant, beside its text instead of in it."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    for table in ("item", "revision"):
        op.add_column(table, sa.Column("dates", sa.String))
