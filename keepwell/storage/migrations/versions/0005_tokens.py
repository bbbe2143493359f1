"""API tokens, sign-in links and dashboard sessions."""

import sqlalchemy as sa
from alembic import op

from keepwell.storage.migrations.columns import required

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "token",
        required("id", sa.String),
        required("hash", sa.String),
        required("kind", sa.String),
        sa.Column("parent_id", sa.String),
        required("owner", sa.String),
        sa.Column("agent", sa.String),
        required("agent_scope", sa.Boolean),
        required("read_only", sa.Boolean),
        required("all_projects", sa.Boolean),
        required("created_at", sa.BigInteger),
        sa.Column("expires_at", sa.BigInteger),
        sa.ForeignKeyConstraint(["parent_id"], ["token.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("hash"),
    )
    op.create_table(
        "token_project",
        required("token_id", sa.String),
        required("project_id", sa.String),
        sa.ForeignKeyConstraint(["project_id"], ["project.id"], ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["token_id"], ["token.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("token_id", "project_id"),
    )
