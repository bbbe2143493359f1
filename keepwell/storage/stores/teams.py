"""Teams and their members."""

from dataclasses import dataclass

import sqlalchemy as sa

from keepwell.domain import AuditEntry, Project, Refused, TeamRole, new_id
from keepwell.storage import tables as t
from keepwell.storage.stores.audit import write_audit
from keepwell.storage.stores.projects import Projects
from keepwell.storage.transaction import Lock, user_lock


@dataclass(frozen=True, slots=True)
class Member:
    team: str
    user: str
    role: TeamRole


class Teams:
    def __init__(self, connection: sa.Connection, lock: Lock) -> None:
        self._connection = connection
        self._lock = lock

    def members(self, team: str | None = None) -> list[Member]:
        query = (
            sa.select(t.team.c.name, t.member.c.owner, t.member.c.role)
            .select_from(t.team)
            .join(t.member)
        )
        if team:
            query = query.where(t.team.c.name == team)
        rows = self._connection.execute(query.order_by(t.team.c.name, t.member.c.owner))
        return [Member(*row) for row in rows]

    def add(self, team: str, user: str, role: TeamRole) -> Project:
        """Joins the user's project of the team's name to the team; either is created if need be."""
        self._lock([user_lock(user)])
        id = self._id(team)
        if id is None:
            id = new_id("g")
            self._connection.execute(t.team.insert().values(id=id, name=team))
        project = self._project(id, user)
        if project is None:
            projects = Projects(self._connection, user)
            project = projects.named(team)
            if project.membership:
                raise Refused(f"that user's project {team} is in another team; they can rename it")
            projects.register(project)
        self._connection.execute(t.member.delete().filter_by(team_id=id, owner=user))
        self._connection.execute(
            t.member.insert().values(team_id=id, owner=user, project_id=project.id, role=role)
        )
        return project

    def remove(self, team: str, user: str) -> Project | None:
        """The user keeps their project and its private memories; the team keeps the rest."""
        self._lock([user_lock(user)])
        id = self._id(team)
        project = self._project(id, user) if id else None
        self._connection.execute(t.member.delete().filter_by(team_id=id, owner=user))
        return project

    def audit(self, entry: AuditEntry) -> None:
        write_audit(self._connection, [entry])

    def _id(self, team: str) -> str | None:
        return self._connection.execute(
            sa.select(t.team.c.id).where(t.team.c.name == team)
        ).scalar()

    def _project(self, team_id: str, user: str) -> Project | None:
        projects = Projects(self._connection, user).all()
        return next((p for p in projects if p.membership and p.membership.team == team_id), None)
