"""API tokens, sign-in links and dashboard sessions, each known only by its secret's hash."""

from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Literal

import sqlalchemy as sa
from sqlmodel import Field

from keepwell.storage import tables as t
from keepwell.storage.columns import Instant, Row, primary

TokenKind = Literal["api", "link", "session"]


class TokenRow(Row, table=True):
    __tablename__ = "token"
    __table_args__ = (sa.UniqueConstraint("hash"),)

    id: str = primary()
    hash: str
    kind: str
    parent_id: str | None = Field(foreign_key="token.id", ondelete="CASCADE")
    owner: str
    agent: str | None
    agent_scope: bool
    read_only: bool
    all_projects: bool
    created_at: datetime = Field(sa_type=Instant)
    expires_at: datetime | None = Field(sa_type=Instant)


class TokenProjectRow(Row, table=True):
    """Goes with its project, so that a later project which gets the same id is not allowed."""

    __tablename__ = "token_project"

    token_id: str = primary(foreign_key="token.id", ondelete="CASCADE")
    project_id: str = primary(foreign_key="project.id", ondelete="CASCADE")


@dataclass(frozen=True, slots=True, kw_only=True)
class Credential:
    id: str
    kind: TokenKind
    parent_id: str | None = None
    """The API token that opened this session, and that takes it along when revoked."""
    owner: str
    agent: str | None
    agent_scope: bool
    read_only: bool
    projects: list[str] | None
    """Ids, since a name can pass to another project."""
    created_at: datetime
    expires_at: datetime | None


_token = t.metadata.tables["token"]
_allowed = t.metadata.tables["token_project"]
_c = _token.c
_TOKENS = sa.select(*(column for column in _c if column is not _c.hash))
_BY_HASH = _TOKENS.where(_c.hash == sa.bindparam("hash"))
_PROJECTS = sa.select(_allowed.c.project_id).where(_allowed.c.token_id == sa.bindparam("token"))


class Credentials:
    def __init__(self, connection: sa.Connection) -> None:
        self._execute = connection.execute

    def add(self, token: Credential, hash: str) -> None:
        fields = asdict(token)
        projects = fields.pop("projects")
        self._execute(_token.insert().values(hash=hash, all_projects=projects is None, **fields))
        for id in projects or ():
            self._execute(_allowed.insert().values(token_id=token.id, project_id=id))

    def find(self, hash: str) -> Credential | None:
        row = self._execute(_BY_HASH, {"hash": hash}).mappings().first()
        return self._token(row) if row else None

    def api_tokens(self, owner: str | None = None) -> list[Credential]:
        query = _TOKENS.where(_c.kind == "api").order_by(_c.owner, _c.created_at, _c.id)
        if owner is not None:
            query = query.where(_c.owner == owner)
        return [self._token(row) for row in self._execute(query).mappings().all()]

    def remove(self, id: str) -> bool:
        """True for exactly one of any transactions that race to remove it."""
        return bool(self._execute(_token.delete().where(_c.id == id)).rowcount)

    def sweep(self, now: datetime) -> None:
        """Expired API tokens stay, so that `token list` can tell why a client stopped working."""
        self._execute(_token.delete().where(_c.kind != "api", _c.expires_at <= now))

    def _token(self, row: sa.RowMapping) -> Credential:
        fields = dict(row)
        if fields.pop("all_projects"):
            return Credential(projects=None, **fields)
        projects = self._execute(_PROJECTS, {"token": row["id"]}).scalars()
        return Credential(projects=sorted(projects), **fields)
