"""Who may read and write which scopes."""

import unicodedata
from collections.abc import Iterable, Mapping

import regex

from keepwell.domain import (
    Access,
    InvalidInput,
    Project,
    Refused,
    Scope,
    ScopeKind,
    Section,
)


class ProjectPolicy(Section):
    isolated: bool = False
    """User-scope memories are neither read nor written from this project."""
    may_read: tuple[str, ...] = ()
    """Other projects that a server bound to this one may name, to read only."""


Policies = Mapping[str, ProjectPolicy]


def project_name(typed: str) -> str:
    """The one spelling of a name: `My App` is `my-app`. Empty if it has no letter or digit."""
    words = regex.findall(
        r"[\p{L}\p{N}\p{M}_.+#]+", unicodedata.normalize("NFKC", typed).casefold()
    )
    return "-".join(words)[:64].strip("-.")


def policy_of(project: Project | None, policies: Policies) -> ProjectPolicy:
    found = project and (policies.get(project.id) or policies.get(project.name))
    return found or ProjectPolicy()


def grant(
    user: str, agent: str, bound: Project | None, named: Project | None, policies: Policies
) -> Access:
    """The access of a call that names a project, or doesn't, on a server that may be bound."""
    project = named or bound
    visiting = bool(bound and named and named.id != bound.id)
    if bound and named and visiting:
        may_read = policy_of(bound, policies).may_read
        if named.name not in may_read and named.id not in may_read:
            raise Refused(
                f"project: this server is bound to {bound.name}; leave `project` out, or list "
                f"the other one in may_read under [projects.{bound.name}] in config.toml"
            )
    scopes = {Scope("agent", user, project.id if project else "", agent)}
    if project:
        scopes.add(Scope("project", user, project.id))
    if not any(policy_of(one, policies).isolated for one in (bound, named)):
        scopes.add(Scope("user", user))
    readable = frozenset(scopes)
    return Access(user, agent, readable, frozenset() if visiting else readable, project)


def own(user: str, agent: str, scopes: Iterable[Scope], project: Project | None = None) -> Access:
    """Access to exactly these scopes, for the person's own controls and for background work."""
    mine = frozenset(scope for scope in scopes if scope.user == user)
    return Access(user, agent, mine, mine, project)


def destination(access: Access, wanted: ScopeKind | None, *, personal: bool = False) -> Scope:
    """Where a write goes. Who the person is belongs to every project, unless this is isolated."""
    if not access.writable:
        raise Refused("project: another project can be read from here, but not changed")
    by_kind = {scope.kind: scope for scope in access.writable}
    if wanted is None:
        order: tuple[ScopeKind, ...] = ("user", "project") if personal else ("project", "user")
        return next(by_kind[kind] for kind in order if kind in by_kind)
    if wanted in by_kind:
        return by_kind[wanted]
    if wanted == "user":
        raise Refused('scope: this project is isolated from the user scope; use "project"')
    raise InvalidInput('scope "project" needs a project; name one in `project`, or use "user"')
