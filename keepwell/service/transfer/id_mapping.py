"""Where the projects, scopes and ids of an export lie in the store that it is merged into."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from datetime import datetime, timedelta

from keepwell.domain import InvalidInput, Project, Refused, Scope, Source, Workspace
from keepwell.importers.records import Origin
from keepwell.policies.access import policy_of, project_name
from keepwell.service.caller import owner_access
from keepwell.service.transfer.lines import ItemLine, Place, ProjectLine
from keepwell.service.transfer.run import Run, fingerprint
from keepwell.service.write.names import stored_name
from keepwell.service.write.screening import Screen
from keepwell.storage.database import Store

# A change dated far ahead would outrank every real one from now on.
CLOCK_TOLERANCE = timedelta(days=366)


class IdMapping:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._projects: dict[str, Project] = {}
        self._unmatched: list[tuple[Origin, ProjectLine]] = []
        own = owner_access(run.service.database, run.caller)
        with run.service.read(own) as store:
            teams = {p.membership.scope for p in store.projects.all() if p.membership}
        self.access = replace(own, readable=own.readable | teams)

    def add_project(self, origin: Origin, line: ProjectLine) -> None:
        run = self._run
        name = project_name(line.name)
        if not name or run.has_secret(line.name):
            raise InvalidInput("name: it can't name a project; use a short one such as web-shop")
        locators = [one for one in line.locations if not run.has_secret(one)]
        if len(locators) < len(line.locations):
            run.tally.note("redacted", origin, "a location that holds a secret was left out")
        screened = line.model_copy(update={"name": name, "locations": locators})
        self._unmatched.append((origin, screened))

    def match_projects(self) -> None:
        """Names count last and each only once, so that two projects never become one by a name."""
        unmatched, self._unmatched = self._unmatched, []
        if not unmatched:
            return
        with self._run.write(self.access) as store:
            unmatched.sort(key=lambda one: _same(store, one[1]) is None)
            for origin, line in unmatched:
                self._match(store, origin, line)

    def _match(self, store: Store, origin: Origin, line: ProjectLine) -> None:
        run, known = self._run, store.projects.locators()
        claimed = {project.id for project in self._projects.values()}
        project = _same(store, line) or _namesake(store, line, claimed) or _new(store, line)
        store.projects.register(project)
        for locator in set(line.locations) - known.keys():
            store.transfer.add_locator(project, locator)
        project = self._projects[line.id] = store.projects.named(project.id)
        run.project_names[project.id] = project.name
        if project.membership:
            run.project_names[project.membership.team] = project.name
        if line.isolated and not policy_of(project, run.settings.projects).isolated:
            remedy = f"set isolated = true under [projects.{project.name}] in config.toml"
            run.tally.note("remark", origin, f"the project was isolated and isn't here; {remedy}")

    def scope(self, place: Place) -> Scope:
        """Opens the scope for writing. It always is the importing user's own, or their team's."""
        scope = self._scope(place)
        if scope not in self.access.writable:
            self._run.commit()  # steps keep their order only under one access
            self.access = replace(
                self.access,
                readable=self.access.readable | {scope},
                writable=self.access.writable | {scope},
            )
        return scope

    def _scope(self, place: Place) -> Scope:
        run, user = self._run, self._run.caller.user
        if place.kind == "user":
            return Scope("user", user)
        project = self._projects.get(place.project or "")
        if place.kind == "agent" and place.agent and (project or not place.project):
            return Scope("agent", user, project.id if project else "", self.agent(place.agent))
        if project is None or place.kind == "agent":
            raise InvalidInput("scope: it lacks its agent, or a project from an earlier line")
        if place.kind == "project" or not run.options.team:
            return Scope("project", user, project.id)
        if not project.membership or project.membership.role == "reader":
            raise Refused(f"you are no writer in a team for {project.name}; leave out --team")
        return project.membership.scope

    def agent(self, name: str) -> str:
        screen = Screen(self._run.settings, "assistant")
        screened = stored_name(self._run.service, name, screen)
        if screen.held:
            raise InvalidInput("agent: it reads as an instruction; use a plain name")
        return screened

    def around(self, scope: Scope) -> set[Scope]:
        """Where forgetting something keeps it out of this scope too."""
        user = self._run.caller.user
        return {scope, Scope("user", user), Scope("project", user, scope.project)}

    def alias(self, id: str) -> str:
        """For an id that is taken. Always the same, so that importing again finds it."""
        return id[:2] + fingerprint(self._run.caller.user, id)[:12]

    def ids(self, store: Store, exported: Iterable[str]) -> dict[str, str]:
        """The id that each item has here, or will have. It is never one out of reach."""
        aliases = {id: self.alias(id) for id in exported}
        taken = store.transfer.taken([*aliases, *aliases.values()])
        mine = store.items.get(taken)
        found = {}
        for id, alias in aliases.items():
            if id in mine or alias in mine:
                found[id] = id if id in mine else alias
            elif twins := id.startswith("m_") and store.transfer.holders(
                "record", [fingerprint(id)]
            ):
                found[id] = twins[0]
            elif id not in taken:
                found[id] = id
            else:
                found[id] = self._free(store, alias) if alias in taken else alias
        return found

    def _free(self, store: Store, id: str) -> str:
        """Someone who knows how aliases are made can take one, but not all of them."""
        while store.transfer.taken([id]) and not store.items.get([id]):
            id = self.alias(id)
        return id

    def source(self, line: ItemLine) -> Source:
        return self._run.options.source or line.source

    def held(self, screen: Screen, reason: str | None) -> str | None:
        """A file can't prove that its text was released, so only the person can say so."""
        found = None if self._run.options.keep_released else screen.held
        if reason:
            own = Screen(self._run.settings, "assistant")
            reason = own.content(reason)
            return own.held or reason or "was held where it was exported"
        return found

    def require_past(self, *times: datetime) -> None:
        if max(times) > self._run.service.clock() + CLOCK_TOLERANCE:
            raise InvalidInput("it was changed over a year from now; check both machines' clocks")


def _same(store: Store, line: ProjectLine) -> Project | None:
    projects = {project.id: project for project in store.projects.all()}
    ids = (line.id, _own_id(store, line.id), *map(store.projects.locators().get, line.locations))
    return next((projects[id] for id in ids if id in projects), None)


def _namesake(store: Store, line: ProjectLine, claimed: Collection[str]) -> Project | None:
    free = (project for project in store.projects.all() if project.id not in claimed)
    namesake = next((project for project in free if project.name == line.name), None)
    known = store.projects.locators()
    theirs = [locator for locator, of in known.items() if namesake and of == namesake.id]
    # Two repositories may share a name, but the same folder has another path on each machine.
    return None if _has_remote(line.locations) and _has_remote(theirs) else namesake


def _new(store: Store, line: ProjectLine) -> Project:
    """Ids are derived from the user, so one is kept only if this user would have made it.

    Any other might be the one that somebody else's first write is going to need.
    """
    id, name = line.id, line.name
    made = [store.projects.named(name)]
    for kind, _, place in (locator.partition(":") for locator in line.locations):
        made.append(
            store.projects.new_at(Workspace(name, place, place if kind == "remote" else None))
        )
    keep = any(project.id == id for project in made)
    return Project(id if keep else _own_id(store, id), name, registered=False)


def _own_id(store: Store, id: str) -> str:
    return "p_" + fingerprint(store.access.user, "imported", id)[:16]


def _has_remote(locators: list[str]) -> bool:
    return any(locator.startswith("remote:") for locator in locators)
