"""Brings a store to this version's format, once, whichever processes try."""

from pathlib import Path

# Alembic's only native code, which can hang Windows if it is first imported while stdin is read.
import markupsafe  # noqa: F401
import sqlalchemy as sa

from keepwell.domain import StoreError
from keepwell.storage.backend import FORMAT, Backend

SCRIPTS = Path(__file__).with_name("migrations")
# Read from file names, since importing Alembic would slow every start.
FORMATS = sorted(path.name[:4] for path in (SCRIPTS / "versions").glob("[0-9]*.py"))


def migrate(backend: Backend, target: str = FORMATS[-1]) -> None:
    backend.create()
    if _format(backend) == target:
        return
    with backend.migration_lock():
        current = _format(backend)
        if current == target:
            return
        with backend.migration(current) as connection:
            upgrade(connection, backend.schema, target)


def _format(backend: Backend) -> str | None:
    with backend.read() as connection:
        tables = sa.inspect(connection).get_table_names(backend.schema)
        if not tables:
            return None
        if "alembic_version" not in tables or "passage" not in tables:
            raise StoreError(
                f"{backend.location} is not a Keepwell store; it was left as it is. "
                f"Choose another {'KEEPWELL_HOME' if backend.path else 'KEEPWELL_DATABASE_URL'}"
            )
        return known_format(connection.exec_driver_sql(FORMAT).scalar())


def known_format(found: object) -> str:
    """Stops a process that was running while a newer one migrated the store."""
    if found not in FORMATS:
        raise StoreError(
            f"the store has format {found}, from a newer version of Keepwell; it was left as "
            "it is. Upgrade Keepwell and restart it"
        )
    return str(found)


def upgrade(connection: sa.Connection, schema: str | None, target: str = FORMATS[-1]) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection, "schema": schema})
    config.set_main_option("script_location", str(SCRIPTS).replace("%", "%%"))
    command.upgrade(config, target)
