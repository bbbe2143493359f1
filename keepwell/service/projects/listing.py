"""Listing the projects that a caller may name."""

from keepwell.domain import Access, Filter, Project, TeamRole
from keepwell.policies.access import is_among, policy_of
from keepwell.service.caller import Caller, owner_access
from keepwell.service.projects.reading import current_policies, named_elsewhere
from keepwell.service.results import Data, Result, notices, optional
from keepwell.service.runtime import Service
from keepwell.settings import Settings
from keepwell.storage.database import Store

MAX_NAMED = 20
MAX_LISTED = 100


class ProjectView(Data):
    id: str
    name: str
    current: bool
    isolated: bool
    role: TeamRole | None = optional()
    """The user's role, if the project is shared with a team."""
    memories: int | None = optional()
    locations: list[str] | None = optional()

    def line(self) -> str:
        details = [
            self.id,
            *(["current"] if self.current else []),
            *([f"team {self.role}"] if self.role else []),
            *(["isolated"] if self.isolated else []),
            *([f"{self.memories} memories"] if self.memories is not None else []),
            *(self.locations or ()),
        ]
        return f"{self.name} ({', '.join(details)})"


class ProjectList(Result):
    projects: list[ProjectView]

    def lines(self) -> list[str]:
        return [project.line() for project in self.projects] or ["No projects."]


def visible_projects(service: Service, access: Access) -> ProjectList:
    """What an assistant may know of: its own project and those it may read, else all open ones."""
    with service.read(access) as store:
        projects = _nameable(service.settings, store)
        count = store.items.count(Filter(scopes=("project", "agent", "team")))
    views = [
        _view(
            service.settings, project, access.project, count if project == access.project else None
        )
        for project in projects[:MAX_LISTED]
    ]
    cut = len(projects) > MAX_LISTED
    return ProjectList(
        projects=views, notice="`keepwell projects` lists the rest." if cut else None
    )


def elsewhere(settings: Settings, store: Store, query: str = "") -> str | None:
    """Tells a caller where else its memories could be."""
    if project := store.access.project:
        own = project.notice or (None if project.registered else "This project holds nothing yet.")
        return notices(own, *(hint for _, hint in named_elsewhere(settings, store, query)))
    names = [project.name for project in _nameable(settings, store)]
    if not names:
        return None
    more = " and more" if len(names) > MAX_NAMED else ""
    return (
        f"Projects were not searched; name one in `project`: {', '.join(names[:MAX_NAMED])}{more}."
    )


def all_projects(service: Service, caller: Caller, current: Project | None) -> ProjectList:
    with service.database.projects(caller.user) as directory:
        projects, locators = directory.all(), directory.locators()
    views = []
    for project in projects + ([current] if current and not current.registered else []):
        with service.read(owner_access(service.database, caller, project)) as store:
            view = _view(service.settings, project, current, store.items.count(Filter()))
        places = [place.partition(":")[2] for place, id in locators.items() if id == project.id]
        views.append(view.model_copy(update={"locations": places}))
    return ProjectList(projects=views)


def _nameable(settings: Settings, store: Store) -> list[Project]:
    policies, current = current_policies(settings), store.access.project
    known = [p for p in store.projects.all() if is_among(p, store.access.nameable)]
    if current is None:
        return [project for project in known if not policy_of(project, policies).isolated]
    # A visitor gets no view of what the visited project may read in its turn.
    may_read = policy_of(current, policies).may_read if store.access.writable else ()
    others = [p for p in known if p != current and is_among(p, may_read)]
    return [current, *others]


def _view(
    settings: Settings, project: Project, current: Project | None, memories: int | None
) -> ProjectView:
    return ProjectView(
        id=project.id,
        name=project.name,
        current=project == current,
        isolated=policy_of(project, settings.projects).isolated,
        role=project.membership.role if project.membership else None,
        memories=memories,
    )
