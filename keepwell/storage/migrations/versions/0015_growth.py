"""What a large store would otherwise work out from all of its rows: totals and packed vectors."""

import sqlalchemy as sa
from alembic import op

from keepwell.storage.migrations.columns import required

revision = "0015"
down_revision = "0014"

SETTLED = (
    "{0}held IS NULL AND {0}valid_to IS NULL AND {0}expires_at IS NULL "
    "AND {0}valid_from <= {0}updated_at"
)
DAY = "coalesce({0}fades_at / 86400000, 2147483647)"


def upgrade() -> None:
    sqlite = op.get_bind().dialect.name == "sqlite"
    pending = sa.text(f"NOT ({SETTLED.format('')}) AND (valid_to IS NULL OR valid_to > updated_at)")
    times = ("valid_from", "valid_to", "expires_at", "fades_at", "updated_at")
    columns = ["scope_id", "type", *times, "held"]
    op.create_index("item_pending", "item", columns, sqlite_where=pending, postgresql_where=pending)
    _count_settled_items(sqlite=sqlite)
    if sqlite:
        _keep_packs()


def _count_settled_items(*, sqlite: bool) -> None:
    """By the day on which they fade."""
    op.create_table(
        "item_total",
        required("scope_id", sa.Integer),
        required("type", sa.String),
        required("day", sa.Integer),
        required("items", sa.Integer),
        sa.PrimaryKeyConstraint("scope_id", "type", "day"),
        sqlite_with_rowid=False,
    )
    add = (
        f"INSERT INTO item_total SELECT new.scope_id, new.type, {DAY.format('new.')}, 1 "
        f"WHERE {SETTLED.format('new.')} "
        "ON CONFLICT (scope_id, type, day) DO UPDATE SET items = item_total.items + 1;"
    )
    its = f"scope_id = old.scope_id AND type = old.type AND day = {DAY.format('old.')}"
    remove = (
        f"UPDATE item_total SET items = items - 1 WHERE {its} AND {SETTLED.format('old.')}; "
        f"DELETE FROM item_total WHERE {its} AND items = 0;"
    )
    for name, event, body in (
        ("item_add", "INSERT", add),
        ("item_remove", "DELETE", remove),
        ("item_change", "UPDATE", f"{remove} {add}"),
    ):
        action = f"BEGIN {body} END"
        if not sqlite:
            op.execute(
                f"CREATE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql "
                f"SET search_path FROM CURRENT AS $$ BEGIN {body} RETURN NULL; END $$"
            )
            action = f"EXECUTE FUNCTION {name}()"
        op.execute(f"CREATE TRIGGER {name} AFTER {event} ON item FOR EACH ROW {action}")
    op.execute(
        f"INSERT INTO item_total SELECT scope_id, type, {DAY.format('')}, count(*) FROM item "
        f"WHERE {SETTLED.format('')} GROUP BY 1, 2, 3"
    )


def _keep_packs() -> None:
    """A pack goes when any vector in its range does, or when one is added there."""
    op.execute(
        """CREATE TABLE vector_pack (
            scope_id INTEGER NOT NULL, model TEXT NOT NULL, type TEXT NOT NULL,
            first INTEGER NOT NULL, last INTEGER NOT NULL, change INTEGER PRIMARY KEY,
            ids BLOB NOT NULL, codes BLOB NOT NULL)"""
    )
    op.execute(
        "CREATE INDEX vector_pack_by_range ON vector_pack (scope_id, model, type, last, first)"
    )
    drop = """
        DELETE FROM vector_pack WHERE scope_id = {0}.scope_id AND model = {0}.model
        AND type = {0}.type AND last >= {0}.passage_id AND first <= {0}.passage_id;
    """
    old, new = drop.format("old"), drop.format("new")
    for event, body in (("insert", new), ("delete", old), ("update", old + new)):
        op.execute(f"CREATE TRIGGER vector_{event} AFTER {event} ON vector BEGIN {body} END")
