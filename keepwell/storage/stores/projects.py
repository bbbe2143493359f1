"""One user's projects, and the repositories and folders that map to them."""

import hashlib
import json
import time
from dataclasses import astuple, replace
from datetime import datetime
from itertools import count

import sqlalchemy as sa

from keepwell.domain import InvalidInput, Membership, Project, Refused, Scope, Sighting, Workspace
from keepwell.storage import counters, prepared
from keepwell.storage import tables as t

# Besides `remote:` and `path:`, the locator table holds these, which stay out of exports.
_SEEN = "seen:"  # then a Sighting, as JSON
_FORMER = "former:"  # then when it stopped being the project's, and the locator
_LIKE = "like:"  # then the id of a project that may really be this one

_OWNED = (
    sa.select(
        t.project.c.id,
        t.project.c.name,
        t.member.c.team_id,
        t.member.c.role,
        t.locator.c.project_id,
    )
    .select_from(t.project)
    .outerjoin(t.member, t.member.c.project_id == t.project.c.id)
    .outerjoin(
        t.locator,
        (t.locator.c.owner == t.project.c.owner) & (t.locator.c.locator == _LIKE + t.project.c.id),
    )
    .where(t.project.c.owner == sa.bindparam("owner"))
    .order_by(t.project.c.name)
)
_LOCATORS = sa.select(t.locator.c.locator, t.locator.c.project_id).where(
    t.locator.c.owner == sa.bindparam("owner")
)


class Projects:
    def __init__(self, connection: sa.Connection, user: str) -> None:
        self._connection = connection
        self._user = user

    def all(self) -> list[Project]:
        rows = prepared.rows(self._connection, _OWNED, {"owner": self._user})
        known = {
            id: Project(id, name, membership=Membership(team, role) if team else None)
            for id, name, team, role, _ in rows
        }
        likes = {row.id: row.project_id for row in rows if row.project_id in known}
        return [_with_likely(id, known, likes) for id in known]

    def locators(self) -> dict[str, str]:
        """Project ids, by remote or path."""
        return self._rows("remote:", "path:")

    def sightings(self) -> dict[Sighting, str]:
        """Project ids, by checkout."""
        return {_sighting(row): id for row, id in self._rows(_SEEN).items()}

    def former_owner(self, locator: str, after: int = 0) -> str | None:
        """The project that last gave up the locator, if it did so after that nanosecond."""
        rows = ((row.split(":", 2), id) for row, id in self._rows(_FORMER).items())
        owners = [(int(at), id) for (_, at, was), id in rows if was == locator and int(at) > after]
        return max(owners)[1] if owners else None

    def last_written(self, project: Project) -> datetime | None:
        scopes = sa.select(t.scope.c.id).where(self._scopes_of(project))
        latest = sa.select(sa.func.max(t.item.c.recorded_at)).where(t.item.c.scope_id.in_(scopes))
        written: datetime | None = self._connection.scalar(latest)
        return written

    def scopes(self) -> list[Scope]:
        """Every scope that the user has written to."""
        rows = self._connection.execute(sa.select(t.scope).where(t.scope.c.owner == self._user))
        return [Scope(row.kind, row.owner, row.project_id, row.agent) for row in rows]

    def named(self, name: str) -> Project:
        """The project of that name or id; else the one that a first write would create."""
        known = self.all()
        for project in sorted(known, key=lambda project: project.id != name):
            if name in (project.name, project.id):
                return project
        return Project(self._free_id(f"name:{name}", known), name, registered=False)

    def new_at(self, workspace: Workspace) -> Project:
        """The project that a first write would create, if the workspace is no known one."""
        known = self.all()
        return Project(
            self._free_id(workspace.locator, known),
            _free_name(workspace.name, known),
            registered=False,
            locator=workspace.locator,
        )

    def register(self, project: Project) -> None:
        """Safe to race: processes that meet the same new project give it the same id."""
        known = self.all()
        if any(other.id == project.id for other in known):
            return
        if project.misspelt:
            raise InvalidInput(f"project: nothing was stored. {project.notice}")
        name = _free_name(project.name, known)
        self._connection.execute(
            t.project.insert().values(id=project.id, owner=self._user, name=name)
        )
        self.locate(project)

    def locate(self, project: Project) -> None:
        """Keeps what the project carries about its repository or folder."""
        owners = self.locators()
        if project.outdated and owners.get(project.outdated) == project.id:
            self._retire(project.outdated, project.id)
        if project.locator and (owner := owners.get(project.locator)) != project.id:
            if owner:
                self._retire(project.locator, owner)
            self._put(project.locator, project.id)
        if project.outdated_sighting:
            self._drop(_row(project.outdated_sighting))
        if project.sighting:
            self._put(_row(project.sighting), project.id)
        if project.likely and project.likely in self.all():
            self._put(_LIKE + project.id, project.likely.id)

    def rename(self, project: Project, name: str) -> None:
        """Also says that it is a project of its own."""
        if any(other.name == name and other != project for other in self.all()):
            raise InvalidInput(f"a project named {name} exists; pick another name, or merge them")
        self._drop(_LIKE + project.id)
        self._connection.execute(t.project.update().where(self._is(project)).values(name=name))

    def is_empty(self, project: Project) -> bool:
        scopes = sa.select(t.scope.c.id).where(self._scopes_of(project))
        return not any(
            self._connection.scalar(sa.select(sa.exists().where(table.c.scope_id.in_(scopes))))
            for table in (t.item, t.thread, t.block)
        )

    def remove(self, project: Project, heir: Project | None = None) -> None:
        """Removes an emptied project. Its repositories, folders and team pass to the heir."""
        self._drop(_LIKE + project.id)
        if heir:
            if heir.likely == project:
                self._drop(_LIKE + heir.id)
            self._connection.execute(
                t.member.update()
                .where(t.member.c.project_id == project.id)
                .values(project_id=heir.id)
            )
            self._connection.execute(
                t.locator.update()
                .where(t.locator.c.owner == self._user, t.locator.c.project_id == project.id)
                .values(project_id=heir.id)
            )
        if not self.is_empty(project):
            raise Refused(f"{project.name} was written to meanwhile, so nothing changed; try again")
        self._connection.execute(t.scope.delete().where(self._scopes_of(project)))
        counters.note_erasure(self._connection)
        self._connection.execute(t.project.delete().where(self._is(project)))

    def _rows(self, *kinds: str) -> dict[str, str]:
        rows = prepared.rows(self._connection, _LOCATORS, {"owner": self._user})
        return {locator: id for locator, id in rows if locator.startswith(kinds)}

    def _put(self, locator: str, id: str) -> None:
        self._drop(locator)
        self._connection.execute(
            t.locator.insert().values(owner=self._user, locator=locator, project_id=id)
        )

    def _drop(self, locator: str) -> None:
        self._connection.execute(
            t.locator.delete().where(
                t.locator.c.owner == self._user, t.locator.c.locator == locator
            )
        )

    def _retire(self, locator: str, id: str) -> None:
        self._drop(locator)
        # The system's time, since it is compared with when folders were made.
        self._put(f"{_FORMER}{time.time_ns()}:{locator}", id)

    def _scopes_of(self, project: Project) -> sa.ColumnElement[bool]:
        return sa.and_(t.scope.c.owner == self._user, t.scope.c.project_id == project.id)

    def _is(self, project: Project) -> sa.ColumnElement[bool]:
        return sa.and_(t.project.c.owner == self._user, t.project.c.id == project.id)

    def _free_id(self, seed: str, known: list[Project]) -> str:
        taken = {project.id for project in known}
        ids = (
            "p_" + hashlib.sha256(f"{self._user}\0{seed}\0{attempt}".encode()).hexdigest()[:16]
            for attempt in count()
        )
        return next(id for id in ids if id not in taken)


def _row(sighting: Sighting) -> str:
    return _SEEN + json.dumps(astuple(sighting))


def _sighting(row: str) -> Sighting:
    path, stamp, trace, locator, remotes = json.loads(row.removeprefix(_SEEN))
    return Sighting(path, stamp, trace, locator, tuple(remotes))


def _with_likely(id: str, known: dict[str, Project], likes: dict[str, str]) -> Project:
    """Follows a project that moved several times back to the first, whose isolation counts."""
    chain = [id]
    while chain[-1] in likes and likes[chain[-1]] not in chain:
        chain.append(likes[chain[-1]])
    project = known[chain.pop()]
    while chain:
        project = replace(known[chain.pop()], likely=project)
    return project


def _free_name(name: str, known: list[Project]) -> str:
    return unused_name(name, {project.name for project in known})


def unused_name(name: str, taken: set[str]) -> str:
    names = (name if number == 1 else f"{name}-{number}" for number in count(1))
    return next(candidate for candidate in names if candidate not in taken)
