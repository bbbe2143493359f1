"""Which project a repository or folder is, after it has moved or its remote has changed.

Only the very same checkout keeps its project. A mere likeness is named, and opens nothing.
"""

import re
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path, PurePath

from keepwell.domain import Checkout, Project, Sighting, Workspace
from keepwell.policies.access import Policies, policy_of, project_name
from keepwell.policies.spelling import is_slip
from keepwell.service.projects.folder_identity import digest
from keepwell.service.projects.workspace import storable, workspace_at
from keepwell.storage.stores.projects import Projects


@dataclass(frozen=True, slots=True)
class Recognised:
    project: Project
    news: bool = False
    """Whether the store has yet to learn what the project carries about this workspace."""
    left: Project | None = None
    """The project that the checkout was, until it was given this one's remote."""


def recognise(projects: Projects, workspace: Workspace, policies: Policies) -> Recognised:
    return _Evidence(projects, workspace, policies).weigh()


class _Evidence:
    def __init__(self, projects: Projects, workspace: Workspace, policies: Policies) -> None:
        self._projects, self._workspace, self._policies = projects, workspace, policies
        self._known = {project.id: project for project in projects.all()}
        self._owners = projects.locators()
        self._sightings = projects.sightings()
        self._look = cache(lambda path: workspace_at(Path(path)))

    def weigh(self) -> Recognised:
        workspace, checkout = self._workspace, self._workspace.checkout
        if checkout is None:
            id = self._owners.get(workspace.locator) or self._owners.get(workspace.path_locator)
            id = id or self._projects.former_owner(workspace.locator)
            return Recognised(self._known[id] if id else self._projects.new_at(workspace))
        now = Sighting(
            checkout.path,
            checkout.stamps[0],
            checkout.trace,
            workspace.locator,
            tuple(sorted(map(digest, {workspace.locator, *checkout.remotes}))),
        )
        before = self._earlier(checkout)
        if before and (kept := self._follow(before, now)):
            return replace(kept, project=replace(kept.project, outdated_sighting=before))
        left = self._known[self._sightings[before]] if before else None
        project = self._by_locator(checkout) or self._projects.new_at(workspace)
        if not project.registered:
            project = replace(project, likely=left or self._likely(checkout, project))
        elif left and left != project and not self._others(left, before):
            return Recognised(project, left=left)
        elif project.id not in self._sightings.values():
            # It may have been split from its namesake before checkouts were recorded.
            likely = self._likely(checkout, project)
            if likely and re.fullmatch(rf"{re.escape(likely.name)}-\d+", project.name):
                project = replace(project, likely=likely)
        gained = workspace.remote and self._owners.get(workspace.path_locator) == project.id
        learnt = replace(
            project,
            locator=workspace.locator if gained or not project.registered else None,
            sighting=now,
            outdated_sighting=before,
            outdated=workspace.path_locator if gained else None,
        )
        return Recognised(learnt, news=project.registered)

    def _earlier(self, checkout: Checkout) -> Sighting | None:
        same = [one for one in self._sightings if _is(one, checkout)]
        here = [one for one in same if one.path == checkout.path]
        if here or not same:
            return next(iter(here), None)
        # A snapshot has its original's stamp, so after a move only one of the two may be left.
        present = self._look(checkout.path).checkout == checkout
        return next((one for one in same if not (present and self._still_there(one))), None)

    def _follow(self, before: Sighting, now: Sighting) -> Recognised | None:
        """None if the checkout has parted from its project."""
        project = self._known[self._sightings[before]]
        if digest(before.locator) in now.remotes:
            now = replace(now, locator=before.locator)
            return Recognised(replace(project, sighting=now), news=now != before)
        shared = before.locator != _own_locator(before.path)
        if shared and any(one.locator != now.locator for one in self._others(project, before)):
            return None  # one clone of several became a fork
        # A remote that was listed all along is somebody else's, such as a fork's upstream.
        claims = digest(now.locator) not in before.remotes
        owner = self._owners.get(now.locator, project.id)
        if claims and owner != project.id and now.locator != _own_locator(now.path):
            if not policy_of(project, self._policies).isolated:
                return None
            claims = False
        moved = replace(
            project, locator=now.locator if claims else None, sighting=now, outdated=before.locator
        )
        return Recognised(moved, news=True)

    def _by_locator(self, checkout: Checkout) -> Project | None:
        workspace = self._workspace
        if workspace.remote and (id := self._owners.get(workspace.locator)):
            return self._known[id]
        if (id := self._owners.get(workspace.path_locator)) and self._holds_path(id, checkout):
            return self._known[id]
        if workspace.locator == _own_locator(checkout.path) or not checkout.git_born:
            return None
        # A clone from before the remote changed is still the project's; a later one may not be.
        id = self._projects.former_owner(workspace.locator, after=checkout.git_born)
        return self._known[id] if id else None

    def _holds_path(self, id: str, checkout: Checkout) -> bool:
        """Whether what lies at a project's path can be what lay there."""
        path = self._workspace.path_locator
        seen = [one for one in self._seen(id) if _own_locator(one.path) == path and one.stamp]
        if seen and checkout.stamps[0]:
            return any(self._still_there(one) or not self._look(one.path).checkout for one in seen)
        if self._workspace.remote:
            return not checkout.cloned and self._predates(id, checkout.born)
        return self._predates(id, min(checkout.born, checkout.begun))

    def _likely(self, checkout: Checkout, new: Project) -> Project | None:
        ranked = [
            (likeness, project)
            for project in self._known.values()
            if project != new and (likeness := self._likeness(project, checkout))
        ]
        return max(ranked, key=lambda one: one[0])[1] if ranked else None

    def _likeness(self, project: Project, checkout: Checkout) -> int:
        workspace, seen = self._workspace, self._seen(project.id)
        locators = [locator for locator, id in self._owners.items() if id == project.id]
        if workspace.remote and self._projects.former_owner(workspace.locator) == project.id:
            return 5
        paths = [Path(one[5:]) for one in locators if one.startswith("path:")]
        if workspace.path_locator in locators and not any(map(self._still_there, seen)):
            return 3
        if any(map(self._still_there, seen)) or (not seen and any(map(_exists, paths))):
            return 0
        if checkout.trace and any(one.trace == checkout.trace for one in seen):
            return 5
        if {*checkout.remotes, *checkout.fetched} & set(locators):
            return 4
        names = {workspace.name, project_name(PurePath(checkout.path).name)}
        theirs = {project.name, *(project_name(PurePath(one).name) for one in locators)}
        if any(is_slip(one, other) for one in names for other in theirs):
            return 2
        beside = any(path.parent == Path(checkout.path).parent for path in paths)
        stamped = checkout.stamps[0] and any(one.stamp for one in seen)
        return int(beside and not stamped and self._predates(project.id, checkout.born))

    def _predates(self, id: str, nanosecond: int) -> bool:
        written = self._projects.last_written(self._known[id])
        return written is None or nanosecond <= written.timestamp() * 10**9

    def _seen(self, id: str) -> list[Sighting]:
        return [sighting for sighting, of in self._sightings.items() if of == id]

    def _others(self, project: Project, own: Sighting | None) -> list[Workspace]:
        others = (one for one in self._seen(project.id) if one != own)
        return [self._look(one.path) for one in others if self._still_there(one)]

    def _still_there(self, sighting: Sighting) -> bool:
        checkout = self._look(sighting.path).checkout
        return bool(checkout and _is(sighting, checkout))


def _is(sighting: Sighting, checkout: Checkout) -> bool:
    if sighting.stamp and sighting.stamp in checkout.stamps:
        return True
    # A copy that was put back in its place, or a file system that gives no stamps.
    traced = sighting.trace == checkout.trace and bool(sighting.trace or not sighting.stamp)
    return traced and sighting.path == checkout.path


def _exists(path: Path) -> bool:
    return workspace_at(path).checkout is not None


def _own_locator(path: str) -> str:
    return Workspace("", storable(Path(path))).path_locator
