"""Teams and their members."""

import sqlalchemy as sa
from alembic import op

from keepwell.storage.migrations.columns import required

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "team",
        required("id", sa.String),
        required("name", sa.String),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("name"),
    )
    op.create_table(
        "member",
        required("team_id", sa.String),
        required("owner", sa.String),
        required("project_id", sa.String),
        required("role", sa.String),
        sa.ForeignKeyConstraint(
            ["project_id"],
            ["project.id"],
        ),
        sa.ForeignKeyConstraint(["team_id"], ["team.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("team_id", "owner"),
        sa.UniqueConstraint("project_id"),
    )
