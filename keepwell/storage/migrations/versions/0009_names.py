"""A redacted name ended in a plain hash of the original, from which a PIN could be guessed."""

import hmac
import re
import secrets

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"

_NAMES = {
    "item": ("key", "ref", "agent"),
    "thread": ("name",),
    **dict.fromkeys(("scope", "revision", "block", "block_revision"), ("agent",)),
}
_UNKEYED = re.compile(r"(?s)(.*\[redacted: .*#)([0-9a-f]{6})((?:-\d+)*)")


def upgrade() -> None:
    sql, key = op.get_bind(), secrets.token_bytes(32)
    secret = sa.table("secret", sa.column("name"), sa.column("value", sa.LargeBinary))
    sql.execute(secret.insert().values(name="name", value=key))
    mended = False
    for table, names in _NAMES.items():
        for name in names:
            rows = sa.table(table, sa.column(name, sa.String))
            column = rows.c[name]
            for old in sql.scalars(sa.select(column).where(column.like("%#%")).distinct()).all():
                if found := _UNKEYED.fullmatch(old):
                    ending = hmac.digest(key, found[2].encode(), "sha256").hex()[:12]
                    new = found[1] + ending + found[3]
                    sql.execute(rows.update().where(column == old).values({name: new}))
                    mended = True
    # The old endings must leave the files too, and the copy made before this migration.
    if mended and sql.dialect.name == "postgresql":
        op.execute("INSERT INTO erasure VALUES (pg_current_xact_id()) ON CONFLICT DO NOTHING")
    elif mended:
        op.execute(
            "INSERT INTO counter VALUES ('erasure_due', 1) "
            "ON CONFLICT (name) DO UPDATE SET value = value + 1"
        )
