"""Memories, turns and their search index."""

import sqlalchemy as sa
from alembic import op

from keepwell.storage.migrations import postgres
from keepwell.storage.migrations.columns import child_of, required

revision = "0001"
down_revision = None


def upgrade() -> None:
    _create_tables()
    if op.get_bind().dialect.name == "postgresql":
        postgres.create_counters()
        postgres.create_keyword_index()
        postgres.use_pgvector()
    else:
        _create_keyword_index()


def _create_tables() -> None:
    op.create_table(
        "audit",
        sa.Column("id", sa.Integer, nullable=False),
        required("owner", sa.String),
        required("at", sa.BigInteger),
        required("agent", sa.String),
        required("action", sa.String),
        required("project_id", sa.String),
        required("ids", sa.JSON),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("audit_by_time", "audit", ["owner", "at"])
    op.create_table(
        "confirmation",
        required("owner", sa.String),
        required("token", sa.String),
        required("reach", sa.String),
        required("expires_at", sa.BigInteger),
        required("ids", sa.JSON),
        sa.PrimaryKeyConstraint("owner", "token"),
    )
    op.create_table(
        "counter",
        required("name", sa.String),
        required("value", sa.BigInteger),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "pause",
        required("owner", sa.String),
        required("since", sa.BigInteger),
        sa.PrimaryKeyConstraint("owner"),
    )
    op.create_table(
        "project",
        required("id", sa.String),
        required("owner", sa.String),
        required("name", sa.String),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("owner", "name"),
    )
    op.create_table(
        "scope",
        required("id", sa.Integer),
        required("owner", sa.String),
        required("kind", sa.String),
        required("project_id", sa.String),
        required("agent", sa.String),
        required("added", sa.BigInteger),
        required("rearranged", sa.BigInteger),
        required("decay", sa.String),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("owner", "kind", "project_id", "agent"),
    )
    op.create_table(
        "coverage",
        required("scope_id", sa.Integer),
        required("model", sa.String),
        required("type", sa.String),
        required("passage_id", sa.BigInteger),
        sa.ForeignKeyConstraint(["scope_id"], ["scope.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("scope_id", "model", "type"),
    )
    op.create_table(
        "locator",
        required("owner", sa.String),
        required("locator", sa.String),
        required("project_id", sa.String),
        sa.ForeignKeyConstraint(["project_id"], ["project.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("owner", "locator"),
    )
    op.create_table(
        "thread",
        required("scope_id", sa.Integer),
        required("id", sa.String),
        required("name", sa.String),
        required("updated_at", sa.BigInteger),
        required("last_position", sa.Integer),
        sa.Column("summary", sa.String),
        required("summarised", sa.Integer),
        sa.ForeignKeyConstraint(
            ["scope_id"],
            ["scope.id"],
        ),
        sa.PrimaryKeyConstraint("scope_id", "id"),
        sa.UniqueConstraint("scope_id", "name"),
    )
    op.create_table(
        "item",
        required("scope_id", sa.Integer),
        required("id", sa.String),
        required("type", sa.String),
        required("author", sa.String),
        required("agent", sa.String),
        required("source", sa.String),
        required("sensitive", sa.JSON),
        sa.Column("held", sa.String),
        required("recorded_at", sa.BigInteger),
        required("updated_at", sa.BigInteger),
        required("valid_from", sa.BigInteger),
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
        sa.Column("confidence", sa.Float),
        sa.Column("stated_at", sa.BigInteger),
        sa.Column("thread_id", sa.String),
        sa.Column("position", sa.Integer),
        sa.Column("role", sa.String),
        sa.Column("speaker", sa.String),
        sa.Column("ref", sa.String),
        required("digest", sa.String),
        required("content", sa.String),
        child_of("thread", "thread_id"),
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
    op.create_index("item_by_speaker", "item", ["scope_id", "speaker", "thread_id"])
    op.create_index("item_by_successor", "item", ["superseded_by"])
    op.create_index("item_by_time", "item", ["scope_id", "type", "recorded_at", "id"])
    op.create_table(
        "job",
        required("scope_id", sa.Integer),
        required("item_id", sa.String),
        required("kind", sa.String),
        child_of("item", "item_id"),
        sa.PrimaryKeyConstraint("scope_id", "item_id", "kind"),
    )
    op.create_table(
        "link",
        required("scope_id", sa.Integer),
        required("item_id", sa.String),
        required("kind", sa.String),
        required("other_id", sa.String),
        child_of("item", "item_id"),
        sa.PrimaryKeyConstraint("scope_id", "item_id", "kind", "other_id"),
    )
    op.create_index("link_by_other", "link", ["other_id"])
    op.create_table(
        "passage",
        required("scope_id", sa.Integer),
        required("id", sa.BigInteger),
        required("item_id", sa.String),
        required("type", sa.String),
        required("start", sa.Integer),
        required("stop", sa.Integer),
        required("length", sa.Integer),
        required("terms", sa.String),
        child_of("item", "item_id"),
        sa.PrimaryKeyConstraint("scope_id", "id"),
    )
    op.create_index("passage_by_id", "passage", ["id"], unique=True)
    op.create_index("passage_by_item", "passage", ["scope_id", "item_id"])
    op.create_index("passage_by_type", "passage", ["scope_id", "type", "id"])
    op.create_table(
        "revision",
        required("scope_id", sa.Integer),
        required("item_id", sa.String),
        required("number", sa.Integer),
        required("replaced_at", sa.BigInteger),
        required("agent", sa.String),
        required("content", sa.String),
        child_of("item", "item_id"),
        sa.PrimaryKeyConstraint("scope_id", "item_id", "number"),
    )
    op.create_table(
        "slot",
        required("scope_id", sa.Integer),
        required("item_id", sa.String),
        required("slot", sa.String),
        child_of("item", "item_id"),
        sa.PrimaryKeyConstraint("scope_id", "item_id", "slot"),
    )
    op.create_index("slot_by_name", "slot", ["scope_id", "slot"])
    op.create_table(
        "tag",
        required("scope_id", sa.Integer),
        required("item_id", sa.String),
        required("tag", sa.String),
        required("position", sa.Integer),
        child_of("item", "item_id"),
        sa.PrimaryKeyConstraint("scope_id", "item_id", "tag"),
    )
    op.create_table(
        "vector",
        required("scope_id", sa.Integer),
        required("passage_id", sa.BigInteger),
        required("model", sa.String),
        required("type", sa.String),
        required("change", sa.BigInteger),
        required("data", sa.LargeBinary),
        child_of("passage", "passage_id"),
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
