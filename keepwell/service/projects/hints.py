"""What a caller is told when its project is probably another one."""

import os
import shlex
from dataclasses import replace

from keepwell.domain import Project, Workspace
from keepwell.home import home_for
from keepwell.policies.access import Policies, policy_of
from keepwell.policies.spelling import is_slip
from keepwell.settings import Settings


def with_merge_hint(
    project: Project, workspace: Workspace, left: Project | None, settings: Settings
) -> Project:
    """The command names the folder, since a new project's name is not its own until it writes."""
    likely = left or project.likely
    if likely is None or workspace.checkout is None:
        return project
    hidden = policy_of(likely, settings.projects).isolated and likely.name != workspace.name
    subject = "an isolated project" if hidden else f"the project {likely.name}"
    folder, options = _argument(workspace.checkout.path), home_option(settings)
    target = likely.id if hidden else shlex.quote(likely.name)
    notice = (
        f"This folder may be {subject}, whose memories are not shown here. Ask the user. If it "
        f"is, this joins them{'' if folder else ' when run in the folder'}: "
        f"`keepwell projects merge {folder or '.'} {target}{options}`."
    )
    if project.registered and not left:
        notice += f" If not, renaming {project.name}, even to the same name, ends this note."
    return replace(project, notice=notice)


def with_spelling_hint(
    project: Project, reachable: list[Project], policies: Policies, *, bound: bool
) -> Project:
    """A person chose a server's binding, so it stands, and it learns no other project's name."""
    meant = [other for other in reachable if is_slip(project.name, other.name)]
    if not meant:
        return project
    unnamed = "Another project has nearly this name; the user can see it with `keepwell projects`."
    if bound:
        return replace(project, notice=unnamed)
    isolated = [other for other in meant if policy_of(other, policies).isolated]
    names = " or ".join(other.name for other in meant if other not in isolated)
    notice = (
        f"No project is named {project.name}. "
        + (f"Did you mean {names}? Give that as `project`." if names else unnamed)
        + " If it is a new one, the user can start it with "
        f"`keepwell remember --project {shlex.quote(project.name)} TEXT`."
    )
    return replace(project, notice=notice, misspelt=True, likely=next(iter(isolated), None))


def home_option(settings: Settings) -> str:
    """What a suggested command needs in order to find this store."""
    home = _argument(str(settings.home))
    return f" --home {home}" if home and settings.home != home_for(None) else ""


def _argument(path: str) -> str | None:
    """None for a path that would break out of the note."""
    if not path.isprintable() or "`" in path:
        return None
    return f'"{path}"' if os.name == "nt" else shlex.quote(path)
