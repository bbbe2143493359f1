"""When the thing that a memory tells of happens."""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    op.add_column("item", sa.Column("happens_at", sa.BigInteger))
    op.add_column("item", sa.Column("happens_until", sa.BigInteger))
    dated = sa.text("happens_at IS NOT NULL")
    columns = ["scope_id", "happens_at"]
    op.create_index("item_events", "item", columns, sqlite_where=dated, postgresql_where=dated)
