"""One user's projects, and the repositories and folders that map to them."""

import hashlib
from itertools import count

import sqlalchemy as sa

from keepwell.domain import InvalidInput, Membership, Project, Refused, Scope, Workspace
from keepwell.storage import counters
from keepwell.storage import tables as t

_OWNED = (
    sa.select(t.project.c.id, t.project.c.name, t.member.c.team_id, t.member.c.role)
    .outerjoin(t.member, t.member.c.project_id == t.project.c.id)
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
        return [
            Project(id, name, membership=Membership(team, role) if team else None)
            for id, name, team, role in self._connection.execute(_OWNED, {"owner": self._user})
        ]

    def locators(self) -> dict[str, str]:
        """Project ids, by locator."""
        rows = self._connection.execute(_LOCATORS, {"owner": self._user})
        return {row.locator: row.project_id for row in rows}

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

    def at(self, workspace: Workspace) -> Project:
        """The workspace's project; else the one that a first write would create."""
        known, locators = self.all(), self.locators()
        id = locators.get(workspace.locator) or locators.get(workspace.path_locator)
        for project in known:
            if project.id == id:
                return project
        return Project(
            self._free_id(workspace.locator, known),
            _free_name(workspace.name, known),
            registered=False,
            locator=workspace.locator,
        )

    def gained_remote(self, workspace: Workspace) -> bool:
        """Whether a project known by its path has a remote now, which clones would share."""
        if not workspace.remote:
            return False
        locators = self.locators()
        return workspace.path_locator in locators and workspace.locator not in locators

    def follow_remote(self, workspace: Workspace) -> None:
        if self.gained_remote(workspace):
            self._connection.execute(
                t.locator.update()
                .where(t.locator.c.owner == self._user)
                .where(t.locator.c.locator == workspace.path_locator)
                .values(locator=workspace.locator)
            )

    def register(self, project: Project) -> None:
        """Safe to race: processes that meet the same new project give it the same id."""
        known = self.all()
        if any(other.id == project.id for other in known):
            return
        name = _free_name(project.name, known)
        self._connection.execute(
            t.project.insert().values(id=project.id, owner=self._user, name=name)
        )
        if project.locator:
            self._connection.execute(
                t.locator.insert().values(
                    owner=self._user, locator=project.locator, project_id=project.id
                )
            )

    def rename(self, project: Project, name: str) -> None:
        if any(other.name == name for other in self.all()):
            raise InvalidInput(f"a project named {name} exists; pick another name, or merge them")
        self._connection.execute(t.project.update().where(self._is(project)).values(name=name))

    def is_empty(self, project: Project) -> bool:
        scopes = sa.select(t.scope.c.id).where(self._scopes_of(project))
        return not any(
            self._connection.scalar(sa.select(sa.exists().where(table.c.scope_id.in_(scopes))))
            for table in (t.item, t.thread, t.block)
        )

    def remove(self, project: Project, heir: Project | None = None) -> None:
        """Removes an emptied project. Its repositories, folders and team pass to the heir."""
        if heir:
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


def _free_name(name: str, known: list[Project]) -> str:
    return unused_name(name, {project.name for project in known})


def unused_name(name: str, taken: set[str]) -> str:
    names = (name if number == 1 else f"{name}-{number}" for number in count(1))
    return next(candidate for candidate in names if candidate not in taken)
