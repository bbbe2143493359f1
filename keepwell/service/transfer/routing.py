"""Which project each imported record belongs to."""

import posixpath
from dataclasses import replace
from pathlib import Path, PureWindowsPath

from keepwell.domain import Access, Workspace
from keepwell.policies.access import project_name
from keepwell.service.caller import access_for
from keepwell.service.projects.workspace import detect
from keepwell.service.transfer.run import Run


class Router:
    """A record's own project outranks where the command was run. A token's limits outrank both."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._by_name: dict[str, Access] = {}
        self._by_folder: dict[str, Access] = {}
        # The person chose this name, so it stands even if it is close to another.
        caller = replace(run.caller, binding=run.caller.binding or run.options.project)
        self.default = self._named(access_for(run.service, caller, run.options.project))

    def project(self, name: str | None) -> Access:
        if not name or not project_name(name):
            return self.default
        if name not in self._by_name:
            self._by_name[name] = self._bound_to(name)
        return self._by_name[name]

    def folder(self, folder: str | None) -> Access:
        if not folder:
            return self.default
        if folder not in self._by_folder:
            workspace = self._workspace(folder)
            # A conversation outside any project doesn't belong to one that was merely detected.
            chosen = self._run.options.project or isinstance(self._run.caller.binding, str)
            self._by_folder[folder] = (
                self.default if chosen and not workspace else self._bound_to(workspace)
            )
        return self._by_folder[folder]

    def _workspace(self, folder: str) -> Workspace | None:
        if "\0" in folder or self._run.has_secret(folder):
            return None
        if Path(folder).is_absolute() and not self._run.options.uploaded:
            return detect(Path(folder))
        # Another machine's folder can't be looked into, so its path is all there is to go by.
        name = project_name(PureWindowsPath(folder).name)
        return Workspace(name, posixpath.normpath(folder)) if name else None

    def _bound_to(self, binding: str | Workspace | None) -> Access:
        caller = replace(self._run.caller, binding=binding)
        return self._named(access_for(self._run.service, caller))

    def _named(self, access: Access) -> Access:
        if project := access.project:
            self._run.project_names[project.id] = project.name
            if project.membership:
                self._run.project_names[project.membership.team] = project.name
        return access
