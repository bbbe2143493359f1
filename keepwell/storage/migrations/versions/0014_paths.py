"""The paths that a rule is limited to."""

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    op.add_column("item", sa.Column("paths", sa.String))
    limited = sa.text("paths IS NOT NULL")
    columns = ["scope_id", "type", "recorded_at", "id"]
    op.create_index("item_limited", "item", columns, sqlite_where=limited, postgresql_where=limited)
