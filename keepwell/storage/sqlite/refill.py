"""Replacing a SQLite store's rows with a backup's, except for those that say who may do what."""

import sqlalchemy as sa

from keepwell.storage import counters
from keepwell.storage import tables as t
from keepwell.storage.sqlite.connections import driver
from keepwell.storage.stores.projects import unused_name

# Going back in time must not let a revoked token or a removed member in again, or end a pause.
_CONTROLS = ("token", "token_project", "pause", "team", "member")
_NUMBERED: tuple[counters.Series, ...] = ("scope", "passage")


def in_use(live: sa.Connection) -> bool:
    tables = (t.metadata.tables[name] for name in ("scope", "audit", *_CONTROLS))
    return any(live.scalar(sa.select(sa.exists().select_from(table))) for table in tables)


def refill(live: sa.Connection, staged: sa.Connection, *, keep_controls: bool) -> None:
    """In the caller's transaction, so each of a server's calls comes wholly before or after it.

    Scopes and passages get numbers that the store has never used. Every cache in a running server
    is keyed by those, so none can be taken for the restored content's.
    """
    staged.exec_driver_sql("BEGIN")
    for connection in (live, staged):  # a token may come before the one that it hangs from
        connection.exec_driver_sql("PRAGMA defer_foreign_keys = ON")
    if keep_controls:
        _carry_over_teams(live, staged)
        _carry_over_tokens(live, staged)
    shifts: dict[str, int] = {}
    for name in _NUMBERED:
        first, last = staged.exec_driver_sql(f"SELECT min(id), max(id) FROM {name}").one()
        shifts[name] = counters.read(live, name) + 1 - (first or 1)
        counters.raise_to(live, name, (last or 0) + shifts[name])
    counters.raise_to(live, "change", counters.read(staged, "change"))
    counters.note_erasure(live)
    tables = [table for table in t.metadata.sorted_tables if table is not t.counter]
    for table in reversed(tables):
        live.execute(table.delete())
    for table in tables:
        _copy(table, staged, live, shifts)
    # A model's progress may lie past the last passage that is left, and new ones start there.
    reached = sa.func.min(t.coverage.c.passage_id, counters.read(live, "passage"))
    live.execute(t.coverage.update().values(passage_id=reached))


def _carry_over_tokens(live: sa.Connection, staged: sa.Connection) -> None:
    """And the pause. A token loses any project that the backup lacks."""
    allowed = t.metadata.tables["token_project"]
    for table in (t.metadata.tables["token"], t.pause):
        staged.execute(table.delete())
        _copy(table, live, staged, {})
    projects = set(staged.scalars(sa.select(t.project.c.id)))
    for row in live.execute(allowed.select()).mappings():
        if row["project_id"] in projects:
            staged.execute(allowed.insert(), dict(row))


def _carry_over_teams(live: sa.Connection, staged: sa.Connection) -> None:
    """A team that only the backup has is left without members."""
    earlier = {(m.team_id, m.owner): m.project_id for m in staged.execute(t.member.select())}
    staged.execute(t.member.delete())
    for id, name in live.execute(sa.select(t.team.c.id, t.team.c.name)):
        # A backup from another store knows the team by another id.
        namesake = sa.select(t.team.c.id).filter_by(name=name).scalar_subquery()
        staged.execute(
            t.scope.update()
            .where(t.scope.c.kind == "team", t.scope.c.project_id == namesake)
            .values(project_id=id)
        )
        staged.execute(t.team.delete().filter_by(name=name))
        staged.execute(t.team.insert().values(id=id, name=name))
    members = live.execute(sa.select(t.member, t.project.c.name).join(t.project)).all()
    taken = {member.project_id for member in members}
    for team_id, owner, id, role, name in members:
        owned = sa.select(t.project.c.name, t.project.c.id).filter_by(owner=owner)
        ids = dict(staged.execute(owned).all())
        if id not in ids.values():
            likely = (earlier.get((team_id, owner)), ids.get(name))
            if free := [other for other in likely if other and other not in taken]:
                taken.add(id := free[0])
            else:
                _add_project(live, staged, id, owner, unused_name(name, set(ids)))
        staged.execute(
            t.member.insert().values(team_id=team_id, owner=owner, project_id=id, role=role)
        )


def _add_project(
    live: sa.Connection, staged: sa.Connection, id: str, owner: str, name: str
) -> None:
    staged.execute(t.project.insert().values(id=id, owner=owner, name=name))
    for row in live.execute(t.locator.select().filter_by(project_id=id)).mappings():
        staged.execute(t.locator.insert().prefix_with("OR IGNORE"), dict(row))


def _copy(
    table: sa.Table, source: sa.Connection, target: sa.Connection, shifts: dict[str, int]
) -> None:
    by_column = {f"{name}_id": shift for name, shift in shifts.items()}
    if table.name in shifts:
        by_column["id"] = shifts[table.name]
    names = [column.name for column in table.columns]
    columns = ", ".join(f'"{name}"' for name in names)
    values = ", ".join(
        f'"{name}" + {by_column[name]}' if name in by_column else f'"{name}"' for name in names
    )
    driver(target).executemany(
        f'INSERT INTO "{table.name}" ({columns}) VALUES ({", ".join("?" * len(names))})',
        driver(source).execute(f'SELECT {values} FROM "{table.name}"'),
    )
