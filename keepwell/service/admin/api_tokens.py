"""API tokens, one-time sign-in links and dashboard sessions.

Nothing here is cached: the database is asked each time, so revocation holds on every replica at
once. Whoever can open the store may create and revoke tokens; no tool can.
"""

import hashlib
import re
import secrets
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Annotated

from keepwell.domain import DASHBOARD_AGENT, Clock, InvalidInput, NotFound, Refused, new_id
from keepwell.policies.access import Limits, project_name
from keepwell.service.arguments import Arguments, Name, When, instant, listed
from keepwell.service.caller import Caller, project_called
from keepwell.service.results import Data, Result, maybe_stamp, stamp
from keepwell.service.runtime import Service
from keepwell.settings import Settings
from keepwell.storage.stores.credentials import Credential, Credentials, TokenKind

PREFIXES: dict[TokenKind, str] = {"api": "kw_", "link": "kwl_", "session": "kws_"}
LINK_LIFE = timedelta(minutes=5)
SESSION_LIFE = timedelta(hours=12)
UNNAMED_AGENT = "unknown"

_SECRET = re.compile(r"kw[ls]?_[0-9a-f]{64}")
_DURATION = re.compile(r"([0-9]{1,5})([mhdw])")
_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


class NewToken(Arguments):
    may_be_blank = frozenset({"agent", "expires"})  # an unset shell variable must not lift a limit

    user: Name
    agent: Name | None = None
    projects: Annotated[list[Name], listed(100)] | None = None
    read_only: bool = False
    expires: When | None = None


class TokenView(Data):
    id: str
    user: str
    agent: str | None
    projects: list[str] | None
    read_only: bool
    created_at: str
    expires_at: str | None
    expired: bool

    def line(self) -> str:
        details = [
            self.user,
            *([f"agent {self.agent}"] if self.agent else []),
            "all projects"
            if self.projects is None
            else f"projects {' '.join(self.projects) or '(gone, so it no longer works)'}",
            *(["read-only"] if self.read_only else []),
            f"created {self.created_at}",
        ]
        if self.expires_at:
            details.append(f"{'expired' if self.expired else 'expires'} {self.expires_at}")
        return f"{self.id}: {', '.join(details)}"


class CreatedToken(TokenView, Result):
    token: str

    def lines(self) -> list[str]:
        return [self.token]


class TokenList(Result):
    tokens: list[TokenView]

    def lines(self) -> list[str]:
        return [token.line() for token in self.tokens] or ["No tokens."]


class Revoked(Result):
    revoked: str

    def lines(self) -> list[str]:
        return [f"Revoked {self.revoked}."]


def create_token(service: Service, new: NewToken) -> CreatedToken:
    """The only time that the secret is known."""
    now = service.clock()
    expires_at = _expiry(service.settings, new.expires, now)
    # Spelled as a client's name is, so that an agent keeps the scope that it has over stdio.
    agent = new.agent and project_name(new.agent)
    if agent == "":
        raise InvalidInput("agent needs a letter or a digit; use a short name such as reviewer")
    token = Credential(
        id=new_id("k"),
        kind="api",
        owner=new.user,
        agent=agent,
        agent_scope=agent is not None,
        read_only=new.read_only,
        projects=_project_ids(service, new.user, new.projects),
        created_at=now,
        expires_at=expires_at,
    )
    with service.database.tokens(write=True) as tokens:
        secret = _mint(tokens, token)
    return CreatedToken(token=secret, **_view(service, token).model_dump())


def list_tokens(service: Service, user: str | None = None) -> TokenList:
    with service.database.tokens() as tokens:
        found = tokens.api_tokens(user)
    return TokenList(tokens=[_view(service, token) for token in found])


def revoke_token(service: Service, id_or_secret: str) -> Revoked:
    """Also ends the dashboard sessions that the token opened."""
    with service.database.tokens(write=True) as tokens:
        token = tokens.find(_digest(id_or_secret)) if _SECRET.fullmatch(id_or_secret) else None
        id = token.id if token else id_or_secret
        if not id.isprintable() or not tokens.remove(id):
            raise NotFound("no such token; `keepwell token list` shows their ids")
    return Revoked(revoked=id)


def verify_token(service: Service, secret: str) -> Caller | None:
    token = _live(service, secret, "api")
    return _caller(token, UNNAMED_AGENT) if token else None


def issue_link(service: Service, caller: Caller) -> str:
    """A secret that opens one session, within a few minutes, as this user with these limits."""
    now, limits = service.clock(), caller.limits
    link = Credential(
        id=new_id("k"),
        kind="link",
        owner=caller.user,
        agent=caller.agent,
        agent_scope=limits.agent_scope,
        read_only=limits.read_only,
        projects=_project_ids(service, caller.user, limits.projects),
        created_at=now,
        expires_at=now + LINK_LIFE,
    )
    with service.database.tokens(write=True) as tokens:
        return _mint(tokens, link)


def open_session(service: Service, secret: str) -> str | None:
    """Takes a link, once, or an API token, whose limits the session has and with which it dies."""
    opener = _live(service, secret, "link", "api")
    if opener is None:
        return None
    # The dashboard releases held text and shows every agent's notes, so it is for the person.
    if opener.kind == "api" and opener.agent:
        raise Refused("that token is an agent's; sign in with one made without --agent")
    now = service.clock()
    session = replace(
        opener, id=new_id("k"), kind="session", created_at=now, expires_at=now + SESSION_LIFE
    )
    with service.database.tokens(write=True) as tokens:
        if opener.kind == "link":
            return _mint(tokens, session) if tokens.remove(opener.id) else None
        if tokens.find(_digest(secret)) is None:
            return None
        ends = min(filter(None, (session.expires_at, opener.expires_at)))
        return _mint(tokens, replace(session, parent_id=opener.id, expires_at=ends))


def verify_session(service: Service, secret: str) -> Caller | None:
    session = _live(service, secret, "session")
    return _caller(session, DASHBOARD_AGENT) if session else None


def why_ended(service: Service, secret: str) -> str:
    """For a session that `verify_session` turns down."""
    with service.database.tokens() as tokens:
        session = tokens.find(_digest(secret))
    if session is None:  # the row of one that expired is swept away in time
        return "its token was revoked, or it expired a while ago"
    return "it expired" if _expired(service.clock, session) else "its token's projects are gone"


def close_session(service: Service, secret: str) -> None:
    if session := _live(service, secret, "session"):
        with service.database.tokens(write=True) as tokens:
            tokens.remove(session.id)


def _mint(tokens: Credentials, token: Credential) -> str:
    secret = PREFIXES[token.kind] + secrets.token_hex(32)
    tokens.sweep(token.created_at)
    tokens.add(token, _digest(secret))
    return secret


def _digest(secret: str) -> str:
    """256 random bits can't be guessed, so a salt or a slow hash would add nothing."""
    return hashlib.sha256(secret.encode()).hexdigest()


def _live(service: Service, secret: str, *kinds: TokenKind) -> Credential | None:
    if not _SECRET.fullmatch(secret):
        return None
    with service.database.tokens() as tokens:
        token = tokens.find(_digest(secret))
    if token is None or token.kind not in kinds or _expired(service.clock, token):
        return None
    # Without its projects a token would be unbound, and an isolated one would gain the user scope.
    return None if token.projects == [] else token


def _expired(clock: Clock, token: Credential) -> bool:
    return token.expires_at is not None and token.expires_at <= clock()


def _caller(token: Credential, default_agent: str) -> Caller:
    projects = token.projects
    return Caller(
        token.owner,
        token.agent or default_agent,
        projects[0] if projects and len(projects) == 1 else None,
        Limits(
            read_only=token.read_only,
            projects=None if projects is None else frozenset(projects),
            agent_scope=token.agent_scope,
        ),
    )


def _project_ids(service: Service, user: str, names: Iterable[str] | None) -> list[str] | None:
    """Creates the projects that are new, so that each id stays with one project."""
    if names is None:
        return None
    ids = set()
    with service.database.projects(user, write=True) as directory:
        for name in names:
            project = project_called(service.settings, directory, name)
            directory.register(project)
            ids.add(project.id)
    return sorted(ids)


def _expiry(settings: Settings, typed: str | None, now: datetime) -> datetime | None:
    if typed is None:
        return None
    moment: datetime | None
    if duration := _DURATION.fullmatch(typed):
        moment = now + timedelta(**{_UNITS[duration[2]]: int(duration[1])})
    else:
        try:
            moment = instant("expires", typed, settings.zone, end=True)
        except InvalidInput as error:
            raise InvalidInput(f"{error}, or a duration such as 12h or 90d") from None
    if moment and moment <= now:
        raise InvalidInput("expires is not in the future; use a later date, or 12h or 90d")
    return moment


def _view(service: Service, token: Credential) -> TokenView:
    with service.database.projects(token.owner) as directory:
        names = {project.id: project.name for project in directory.all()}
    zone = service.settings.zone
    return TokenView(
        id=token.id,
        user=token.owner,
        agent=token.agent,
        projects=token.projects and sorted(names.get(id, id) for id in token.projects),
        read_only=token.read_only,
        created_at=stamp(token.created_at, zone),
        expires_at=maybe_stamp(token.expires_at, zone),
        expired=_expired(service.clock, token),
    )
