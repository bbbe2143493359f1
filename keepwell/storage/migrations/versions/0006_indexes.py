"""Indexes that keep each call's work apart from the size of the store."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

SETTLED = "held IS NULL AND valid_to IS NULL AND expires_at IS NULL AND valid_from <= updated_at"
NEWEST = ("recorded_at", "id")


def upgrade() -> None:
    _item_index("item_by_start", "valid_from")
    _item_index("item_by_kind", "kind", *NEWEST)
    _item_index("item_pinned", *NEWEST, where=sa.column("pinned") == sa.true())
    _item_index("item_settled", "fades_at", where=sa.text(SETTLED))
    times = ("valid_from", "valid_to", "expires_at", "fades_at", "updated_at")
    _item_index("item_unsettled", *NEWEST, *times, "held", where=sa.text(f"NOT ({SETTLED})"))
    op.create_index("tag_by_name", "tag", ["scope_id", "tag", "item_id"])
    for table, time in (("slot", "recorded_at"), ("mention", "valid_from"), ("edge", "valid_from")):
        op.add_column(table, sa.Column("at", sa.BigInteger, nullable=False, server_default="0"))
        op.execute(
            f"UPDATE {table} SET at = (SELECT {time} FROM item "
            f"WHERE item.scope_id = {table}.scope_id AND item.id = {table}.item_id)"
        )
    for name, table, column in (
        ("slot_by_name", "slot", "slot"),
        ("mention_by_entity", "mention", "entity"),
        ("edge_by_subject", "edge", "subject"),
        ("edge_by_object", "edge", "object"),
    ):
        op.drop_index(name, table)
        op.create_index(name, table, ["scope_id", column, "at", "item_id"])
    if op.get_bind().dialect.name == "sqlite":
        _index_keywords_by_type()


def _item_index(name: str, *columns: str, where: sa.ClauseElement | None = None) -> None:
    keys = ["scope_id", "type", *columns]
    op.create_index(name, "item", keys, sqlite_where=where, postgresql_where=where)


def _index_keywords_by_type() -> None:
    for trigger in ("add", "remove", "move"):
        op.execute(f"DROP TRIGGER keyword_{trigger}")
    for table in ("keyword_frequency", "keyword", "keyword_total"):
        op.execute(f"DROP TABLE {table}")
    op.execute(
        """CREATE VIRTUAL TABLE keyword USING fts5(
            terms, content='', columnsize=0, detail=none, tokenize="ascii tokenchars '_-./+#@:'")"""
    )
    op.execute(
        """CREATE TABLE keyword_total (
            scope_id INTEGER, type TEXT, passages INTEGER NOT NULL, terms INTEGER NOT NULL,
            PRIMARY KEY (scope_id, type)) WITHOUT ROWID"""
    )

    def terms(row: str) -> str:
        prefix = f"{row}.scope_id || substr({row}.type, 1, 1) || '_'"
        return f"replace(' ' || {row}.terms, ' ', ' ' || {prefix})"

    add = f"""
        INSERT INTO keyword(rowid, terms) VALUES (new.id, {terms("new")});
        INSERT INTO keyword_total VALUES (new.scope_id, new.type, 1, new.length)
        ON CONFLICT (scope_id, type)
        DO UPDATE SET passages = passages + 1, terms = terms + new.length;
    """
    remove = f"""
        INSERT INTO keyword(keyword, rowid, terms) VALUES ('delete', old.id, {terms("old")});
        UPDATE keyword_total SET passages = passages - 1, terms = terms - old.length
        WHERE scope_id = old.scope_id AND type = old.type;
    """
    op.execute(f"CREATE TRIGGER keyword_add AFTER INSERT ON passage BEGIN {add} END")
    op.execute(f"CREATE TRIGGER keyword_remove AFTER DELETE ON passage BEGIN {remove} END")
    op.execute(f"CREATE TRIGGER keyword_move AFTER UPDATE ON passage BEGIN {remove} {add} END")
    op.execute(
        f"INSERT INTO keyword(rowid, terms) SELECT id, {terms('passage')} FROM passage ORDER BY id"
    )
    op.execute(
        "INSERT INTO keyword_total "
        "SELECT scope_id, type, count(*), sum(length) FROM passage GROUP BY scope_id, type"
    )
