"""Memories, turns and their search index."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    _create_tables()
    _create_keyword_index()


def _required(name: str, type: Any) -> sa.Column[Any]:
    return sa.Column(name, type, nullable=False)


def _child_of(table: str, column: str) -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint(
        ["scope_id", column],
        [f"{table}.scope_id", f"{table}.id"],
        ondelete="CASCADE",
        onupdate="CASCADE",
    )


def _create_tables() -> None:
    op.create_table(
        "audit",
        _required("id", sa.Integer),
        _required("owner", sa.String),
        _required("at", sa.BigInteger),
        _required("agent", sa.String),
        _required("action", sa.String),
        _required("project_id", sa.String),
        _required("ids", sa.JSON),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("audit_by_time", "audit", ["owner", "at"])
    op.create_table(
        "confirmation",
        _required("owner", sa.String),
        _required("token", sa.String),
        _required("reach", sa.String),
        _required("expires_at", sa.BigInteger),
        _required("ids", sa.JSON),
        sa.PrimaryKeyConstraint("owner", "token"),
    )
    op.create_table(
        "counter",
        _required("name", sa.String),
        _required("value", sa.BigInteger),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "pause",
        _required("owner", sa.String),
        _required("since", sa.BigInteger),
        sa.PrimaryKeyConstraint("owner"),
    )
    op.create_table(
        "project",
        _required("id", sa.String),
        _required("owner", sa.String),
        _required("name", sa.String),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("owner", "name"),
    )
    op.create_table(
        "scope",
        _required("id", sa.Integer),
        _required("owner", sa.String),
        _required("kind", sa.String),
        _required("project_id", sa.String),
        _required("agent", sa.String),
        _required("added", sa.BigInteger),
        _required("rearranged", sa.BigInteger),
        _required("decay", sa.String),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("owner", "kind", "project_id", "agent"),
    )
    op.create_table(
        "coverage",
        _required("scope_id", sa.Integer),
        _required("model", sa.String),
        _required("type", sa.String),
        _required("passage_id", sa.BigInteger),
        sa.ForeignKeyConstraint(["scope_id"], ["scope.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("scope_id", "model", "type"),
    )
    op.create_table(
        "locator",
        _required("owner", sa.String),
        _required("locator", sa.String),
        _required("project_id", sa.String),
        sa.ForeignKeyConstraint(["project_id"], ["project.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("owner", "locator"),
    )
    op.create_table(
        "thread",
        _required("scope_id", sa.Integer),
        _required("id", sa.String),
        _required("name", sa.String),
        _required("updated_at", sa.BigInteger),
        _required("last_position", sa.Integer),
        sa.Column("summary", sa.String),
        _required("summarised", sa.Integer),
        sa.ForeignKeyConstraint(
            ["scope_id"],
            ["scope.id"],
        ),
        sa.PrimaryKeyConstraint("scope_id", "id"),
        sa.UniqueConstraint("scope_id", "name"),
    )
    op.create_table(
        "item",
        _required("scope_id", sa.Integer),
        _required("id", sa.String),
        _required("type", sa.String),
        _required("author", sa.String),
        _required("agent", sa.String),
        _required("source", sa.String),
        _required("sensitive", sa.JSON),
        sa.Column("held", sa.String),
        _required("recorded_at", sa.BigInteger),
        _required("updated_at", sa.BigInteger),
        _required("valid_from", sa.BigInteger),
        sa.Column("kind", sa.String),
        sa.Column("key", sa.String),
        sa.Column("importance", sa.Float),
        sa.Column("pinned", sa.Boolean),
        sa.Column("valid_to", sa.BigInteger),
        sa.Column("superseded_by", sa.String),
        sa.Column("expires_at", sa.BigInteger),
        sa.Column("confirmed_at", sa.BigInteger),
        sa.Column("confirmations", sa.Integer),
        sa.Column("fades_at", sa.BigInteger),
        sa.Column("thread_id", sa.String),
        sa.Column("position", sa.Integer),
        sa.Column("role", sa.String),
        sa.Column("speaker", sa.String),
        sa.Column("ref", sa.String),
        _required("digest", sa.String),
        _required("content", sa.String),
        _child_of("thread", "thread_id"),
        sa.ForeignKeyConstraint(
            ["scope_id"],
            ["scope.id"],
        ),
        sa.PrimaryKeyConstraint("scope_id", "id"),
    )
    op.create_index("item_by_digest", "item", ["scope_id", "digest"])
    op.create_index("item_by_id", "item", ["id"])
    op.create_index("item_by_key", "item", ["scope_id", "key"])
    op.create_index("item_by_position", "item", ["scope_id", "thread_id", "position"], unique=True)
    op.create_index("item_by_ref", "item", ["scope_id", "thread_id", "ref"], unique=True)
    op.create_index("item_by_successor", "item", ["superseded_by"])
    op.create_index("item_by_time", "item", ["scope_id", "type", "recorded_at", "id"])
    op.create_table(
        "job",
        _required("scope_id", sa.Integer),
        _required("item_id", sa.String),
        _required("kind", sa.String),
        _child_of("item", "item_id"),
        sa.PrimaryKeyConstraint("scope_id", "item_id", "kind"),
    )
    op.create_table(
        "link",
        _required("scope_id", sa.Integer),
        _required("item_id", sa.String),
        _required("kind", sa.String),
        _required("other_id", sa.String),
        _child_of("item", "item_id"),
        sa.PrimaryKeyConstraint("scope_id", "item_id", "kind", "other_id"),
    )
    op.create_index("link_by_other", "link", ["other_id"])
    op.create_table(
        "passage",
        _required("scope_id", sa.Integer),
        _required("id", sa.BigInteger),
        _required("item_id", sa.String),
        _required("type", sa.String),
        _required("start", sa.Integer),
        _required("stop", sa.Integer),
        _required("length", sa.Integer),
        _required("terms", sa.String),
        _child_of("item", "item_id"),
        sa.PrimaryKeyConstraint("scope_id", "id"),
    )
    op.create_index("passage_by_id", "passage", ["id"], unique=True)
    op.create_index("passage_by_item", "passage", ["scope_id", "item_id"])
    op.create_index("passage_by_type", "passage", ["scope_id", "type", "id"])
    op.create_table(
        "revision",
        _required("scope_id", sa.Integer),
        _required("item_id", sa.String),
        _required("number", sa.Integer),
        _required("replaced_at", sa.BigInteger),
        _required("agent", sa.String),
        _required("content", sa.String),
        _child_of("item", "item_id"),
        sa.PrimaryKeyConstraint("scope_id", "item_id", "number"),
    )
    op.create_table(
        "slot",
        _required("scope_id", sa.Integer),
        _required("item_id", sa.String),
        _required("slot", sa.String),
        _child_of("item", "item_id"),
        sa.PrimaryKeyConstraint("scope_id", "item_id", "slot"),
    )
    op.create_index("slot_by_name", "slot", ["scope_id", "slot"])
    op.create_table(
        "tag",
        _required("scope_id", sa.Integer),
        _required("item_id", sa.String),
        _required("tag", sa.String),
        _required("position", sa.Integer),
        _child_of("item", "item_id"),
        sa.PrimaryKeyConstraint("scope_id", "item_id", "tag"),
    )
    op.create_table(
        "vector",
        _required("scope_id", sa.Integer),
        _required("passage_id", sa.BigInteger),
        _required("model", sa.String),
        _required("type", sa.String),
        _required("change", sa.BigInteger),
        _required("data", sa.LargeBinary),
        _child_of("passage", "passage_id"),
        sa.PrimaryKeyConstraint("scope_id", "passage_id", "model"),
    )
    op.create_index(
        "vector_by_change", "vector", ["scope_id", "model", "type", "change", "passage_id"]
    )


def _create_keyword_index() -> None:
    """Terms arrive analysed and separated by spaces. Triggers prefix each with its scope."""
    op.execute(
        """CREATE VIRTUAL TABLE keyword
        USING fts5(terms, content='', tokenize="ascii tokenchars '_-./+#@:'")"""
    )
    op.execute("CREATE VIRTUAL TABLE keyword_frequency USING fts5vocab(keyword, row)")
    op.execute(
        """CREATE TABLE keyword_total (
            scope_id INTEGER PRIMARY KEY, passages INTEGER NOT NULL, terms INTEGER NOT NULL)"""
    )
    add = """
        INSERT INTO keyword(rowid, terms)
        VALUES (new.id, replace(' ' || new.terms, ' ', ' ' || new.scope_id || '_'));
        INSERT INTO keyword_total VALUES (new.scope_id, 1, new.length)
        ON CONFLICT (scope_id) DO UPDATE SET passages = passages + 1, terms = terms + new.length;
    """
    remove = """
        INSERT INTO keyword(keyword, rowid, terms)
        VALUES ('delete', old.id, replace(' ' || old.terms, ' ', ' ' || old.scope_id || '_'));
        UPDATE keyword_total SET passages = passages - 1, terms = terms - old.length
        WHERE scope_id = old.scope_id;
    """
    op.execute(f"CREATE TRIGGER keyword_add AFTER INSERT ON passage BEGIN {add} END")
    op.execute(f"CREATE TRIGGER keyword_remove AFTER DELETE ON passage BEGIN {remove} END")
    op.execute(f"CREATE TRIGGER keyword_move AFTER UPDATE ON passage BEGIN {remove} {add} END")
