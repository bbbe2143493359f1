"""When each memory ended or was restored, and an audit log that can be read by item or team."""

import sqlalchemy as sa
from alembic import op

from keepwell.storage.migrations.columns import child_of, required

revision = "0013"
down_revision = "0012"

FADING = (
    "fades_at IS NOT NULL AND (valid_to IS NULL OR valid_to > fades_at) "
    "AND (expires_at IS NULL OR expires_at > fades_at)"
)


def upgrade() -> None:
    fading = sa.text(FADING)
    columns = ["scope_id", "type", "fades_at", "id"]
    op.create_index("item_fading", "item", columns, sqlite_where=fading, postgresql_where=fading)
    _keep_transitions()
    op.add_column("audit", sa.Column("member", sa.String))
    op.create_index("audit_by_agent", "audit", ["owner", "agent", "at"])
    op.create_table(
        "audit_item",
        required("item_id", sa.String),
        required("at", sa.BigInteger),
        required("audit_id", sa.BigInteger),
        sa.PrimaryKeyConstraint("item_id", "at", "audit_id"),
        sqlite_with_rowid=False,
    )
    _index_audit_by_item(sqlite=op.get_bind().dialect.name == "sqlite")


def _keep_transitions() -> None:
    op.create_table(
        "transition",
        required("scope_id", sa.Integer),
        required("item_id", sa.String),
        required("number", sa.Integer),
        required("at", sa.BigInteger),
        sa.Column("valid_to", sa.BigInteger),
        sa.Column("successor", sa.String),
        child_of("item", "item_id"),
        sa.PrimaryKeyConstraint("scope_id", "item_id", "number"),
    )
    op.create_index("transition_by_time", "transition", ["scope_id", "at", "item_id"])
    op.execute(
        "INSERT INTO transition SELECT scope_id, id, 0, updated_at, valid_to, superseded_by "
        "FROM item WHERE valid_to IS NOT NULL"
    )


def _index_audit_by_item(*, sqlite: bool) -> None:
    """Triggers keep it, so that logging stays one statement."""
    each = "json_each" if sqlite else "json_array_elements_text"
    add = f"INSERT INTO audit_item SELECT DISTINCT value, new.at, new.id FROM {each}(new.ids);"
    remove = (
        f"DELETE FROM audit_item WHERE item_id IN (SELECT value FROM {each}(old.ids)) "
        "AND at = old.at AND audit_id = old.id;"
    )
    for event, body in (("insert", add), ("delete", remove)):
        name, action = f"audit_{event}", f"BEGIN {body} END"
        if not sqlite:
            op.execute(
                f"CREATE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql "
                f"SET search_path FROM CURRENT AS $$ BEGIN {body} RETURN NULL; END $$"
            )
            action = f"EXECUTE FUNCTION {name}()"
        op.execute(f"CREATE TRIGGER {name} AFTER {event} ON audit FOR EACH ROW {action}")
    op.execute(
        "INSERT INTO audit_item "
        f"SELECT DISTINCT value, audit.at, audit.id FROM audit, {each}(audit.ids)"
    )
