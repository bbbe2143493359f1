"""The tables that belong to a user or a team rather than to a scope. None holds content."""

from datetime import datetime

import sqlalchemy as sa
from sqlmodel import Field

from keepwell.storage.columns import Instant, Row, primary


class PauseRow(Row, table=True):
    __tablename__ = "pause"

    owner: str = primary()
    since: datetime = Field(sa_type=Instant)


class ProjectRow(Row, table=True):
    __tablename__ = "project"
    __table_args__ = (sa.UniqueConstraint("owner", "name"),)

    id: str = primary()
    owner: str
    name: str


class LocatorRow(Row, table=True):
    """Maps a repository's remote, or a path, to a project."""

    __tablename__ = "locator"

    owner: str = primary()
    locator: str = primary()
    project_id: str = Field(foreign_key="project.id", ondelete="CASCADE")


class TeamRow(Row, table=True):
    __tablename__ = "team"
    __table_args__ = (sa.UniqueConstraint("name"),)

    id: str = primary()
    name: str


class MemberRow(Row, table=True):
    """Joins one user's project to a team."""

    __tablename__ = "member"
    __table_args__ = (sa.UniqueConstraint("project_id"),)

    team_id: str = primary(foreign_key="team.id", ondelete="CASCADE")
    owner: str = primary()
    project_id: str = Field(foreign_key="project.id")
    role: str


class ConfirmationRow(Row, table=True):
    """A previewed erasure."""

    __tablename__ = "confirmation"

    owner: str = primary()
    token: str = primary()
    reach: str
    expires_at: datetime = Field(sa_type=Instant)
    selection: str


class AuditRow(Row, table=True):
    __tablename__ = "audit"
    __table_args__ = (
        sa.Index("audit_by_time", "owner", "at"),
        sa.Index("audit_by_agent", "owner", "agent", "at"),
    )

    id: int | None = Field(default=None, primary_key=True)
    owner: str
    at: datetime = Field(sa_type=Instant)
    agent: str
    action: str
    project_id: str
    ids: list[str] = Field(sa_type=sa.JSON)
    member: str | None
    """Who acted, in a team's copy of an entry. The owner and project are then the team's id."""
