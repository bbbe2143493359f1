"""Who may read and write which scopes."""

import unicodedata
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

import regex

from keepwell.domain import (
    Access,
    InvalidInput,
    Item,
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
    """Neither a suffix on a taken name nor an unproven move may cost a project its isolation."""
    if project is None:
        return ProjectPolicy()
    if found := policies.get(project.id) or policies.get(project.name):
        return found
    namesake = policies.get(regex.sub(r"-\d+$", "", project.name))
    inherited = (namesake and namesake.isolated) or policy_of(project.likely, policies).isolated
    return ProjectPolicy(isolated=inherited)


class TeamPolicy(Section):
    share_sensitive: tuple[str, ...] = ()
    """The sensitive labels, such as "health", that may be written to a team."""


@dataclass(frozen=True, slots=True)
class Limits:
    """What a token narrows."""

    read_only: bool = False
    projects: frozenset[str] | None = None
    agent_scope: bool = True
    """False where the agent's name is only claimed."""


NO_LIMITS = Limits()


def grant(
    user: str,
    agent: str,
    bound: Project | None,
    named: Project | None,
    policies: Policies,
    limits: Limits = NO_LIMITS,
) -> Access:
    """The access of a call that names a project, or doesn't, on a server that may be bound."""
    project = named or bound
    if project and not is_among(project, limits.projects):
        hint = f". {project.notice}" if project.misspelt else ""
        raise Refused(
            f"project: this token doesn't allow that project; use one that it lists{hint}"
        )
    visiting = bool(bound and named and named.id != bound.id)
    if bound and named and visiting and not is_among(named, policy_of(bound, policies).may_read):
        raise Refused(
            f"project: this server is bound to {bound.name}; leave `project` out, or list "
            f"the other one in may_read under [projects.{bound.name}] in config.toml"
        )
    scopes = set()
    if limits.agent_scope:
        scopes.add(Scope("agent", user, project.id if project else "", agent))
    if project:
        scopes.add(Scope("project", user, project.id))
    if not any(policy_of(one, policies).isolated for one in (bound, named)):
        scopes.add(Scope("user", user))
    writable = set(scopes)
    if project and (membership := project.membership):
        scopes.add(membership.scope)
        writable.update([] if membership.role == "reader" else [membership.scope])
    if visiting or limits.read_only:
        writable.clear()
    return Access(user, agent, frozenset(scopes), frozenset(writable), project, limits.projects)


def is_among(project: Project, names: Collection[str] | None) -> bool:
    if names is None or project.id in names:
        return True
    # Taking another project's id for a name must not earn what that project is allowed.
    return project.name in names and not regex.fullmatch(r"p_[0-9a-f]{16}", project.name)


def own(user: str, agent: str, scopes: Iterable[Scope], project: Project | None = None) -> Access:
    """Access to exactly these scopes, for the person's own controls and for background work."""
    mine = frozenset(scope for scope in scopes if scope.user == user or scope.shared)
    return Access(user, agent, mine, mine, project)


def destination(access: Access, wanted: ScopeKind | None, *, personal: bool = False) -> Scope:
    """Where a write goes. Who the person is belongs to every project, unless this is isolated."""
    if not access.writable:
        raise Refused(
            "this call may only read: its token is read-only, or it names another project"
        )
    by_kind = {scope.kind: scope for scope in access.writable}
    if wanted is None:
        order: tuple[ScopeKind, ...] = ("user", "project") if personal else ("project", "user")
        return next(by_kind[kind] for kind in order if kind in by_kind)
    if wanted in by_kind:
        return by_kind[wanted]
    if wanted == "user":
        raise Refused('scope: this project is isolated from the user scope; use "project"')
    if wanted == "agent":
        raise Refused('scope "agent" needs a token that names an agent; use "project" or "user"')
    if wanted == "team":
        raise Refused(
            'scope "team" needs a shared project in which you are a writer; use "project"'
        )
    raise InvalidInput('scope "project" needs a project; name one in `project`, or use "user"')


def may_replace(scope: Scope, old: Item) -> bool:
    """A private write would take a memory from others and give them nothing in its place."""
    return old.scope == scope or not (old.scope.shared or scope.kind == "agent")


def require_may_replace(scope: Scope, replaced: Iterable[Item]) -> None:
    for old in replaced:
        if not may_replace(scope, old):
            raise Refused(
                f"replaces: {old.id} is seen by others, so a private memory can't supersede it; "
                f'write the new one with scope "{old.scope.kind}"'
            )


def may_remove(access: Access, scope: Scope, author: str) -> bool:
    """From a team, writers may take away only what they wrote, and admins anything."""
    if scope not in access.writable:
        return False
    membership = access.project and access.project.membership
    return not scope.shared or author == access.user or not membership or membership.role == "admin"
