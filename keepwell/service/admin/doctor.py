"""Checks the store and the models, and names a remedy for each fault."""

import os
import stat
from collections.abc import Callable
from typing import Literal

from keepwell.domain import Filter, KeepwellError
from keepwell.home import stores_set_aside
from keepwell.policies.access import policy_of
from keepwell.service.assisted import check_endpoint
from keepwell.service.caller import Caller, access_for, owner_access
from keepwell.service.results import Data, Result
from keepwell.service.runtime import Service
from keepwell.storage.sqlite.hazards import hazard_of

Verdict = Literal["ok", "warning", "problem"]
Finding = tuple[Verdict, str]


class Check(Data):
    name: str
    status: Verdict
    detail: str


class Diagnosis(Result):
    ok: bool
    checks: list[Check]

    def lines(self) -> list[str]:
        return [f"{check.status:8}{check.name}: {check.detail}" for check in self.checks]


def diagnose(service: Service, caller: Caller) -> Diagnosis:
    checks = [_run("store", _store, service, caller), _run("model", _model, service, caller)]
    if checks[0].status != "problem":
        checks += [_run(name, check, service, caller) for name, check in _WITH_A_STORE.items()]
        checks += [_run("llm", _llm, service, caller)] if service.settings.llm.base_url else []
    return Diagnosis(ok=all(check.status != "problem" for check in checks), checks=checks)


def _run(
    name: str, check: Callable[[Service, Caller], Finding], service: Service, caller: Caller
) -> Check:
    try:
        status, detail = check(service, caller)
    except KeepwellError as error:
        status, detail = "problem", str(error)
    return Check(name=name, status=status, detail=detail)


def _store(service: Service, caller: Caller) -> Finding:
    service.database.check()
    with service.read(owner_access(service.database, caller)) as store:
        return "ok", f"{service.database.location}, {store.items.count(Filter())} active memories"


def _model(service: Service, caller: Caller) -> Finding:
    service.models.import_runtime()
    for model in service.models_in_use:
        if model.get() is None:
            if model.problem:
                return "problem", model.problem
            return "warning", f"{model.name} is not prepared; run `keepwell maintain`"
    return "ok", ", ".join(model.name for model in service.models_in_use)


def _place(service: Service, caller: Caller) -> Finding:
    path = service.database.path
    if path and (hazard := hazard_of(path.parent)):
        return "problem", (
            f"{hazard}. Close your assistants, move {path.parent} to a local folder that isn't "
            "synced, and name that in KEEPWELL_HOME"
        )
    if others := stores_set_aside(service.settings.home):
        return "warning", (
            f"an earlier version kept a second store, now in {others[0]}. To join it to this one, "
            f'run `keepwell export --home "{others[0]}" --output FILE` and `keepwell import FILE`; '
            "then delete that folder"
        )
    return "ok", "on a local disk" if path else "on the database's server"


def _permissions(service: Service, caller: Caller) -> Finding:
    path = service.database.path
    if path is None:
        return "ok", "set by the database's roles"
    if os.name == "posix" and stat.S_IMODE(path.stat().st_mode) & 0o077:
        return "problem", f"other users can read {path}; run chmod 600 on it and its side files"
    return "ok", "only the owner can read the store"


def _pending(service: Service, caller: Caller) -> Finding:
    if service.database.erasure_pending():
        return "warning", "an erasure is unfinished; run `keepwell maintain`"
    encoder = service.encoder.get()
    with service.read(owner_access(service.database, caller)) as store:
        waiting = encoder and store.passages.backlog_size(encoder.identity, ("memory", "turn"))
    if waiting:
        return "warning", f"{waiting} passages are not embedded; run `keepwell maintain`"
    return "ok", "none"


def _capture(service: Service, caller: Caller) -> Finding:
    with service.read(owner_access(service.database, caller)) as store:
        if store.controls.paused_since():
            return "warning", "paused; run `keepwell resume`"
        held = store.items.count(Filter(types=("memory", "turn"), statuses=("held",)))
    return ("warning", f"{held} held; see `keepwell held`") if held else ("ok", "on")


def _llm(service: Service, caller: Caller) -> Finding:
    with service.read(owner_access(service.database, caller)) as store:
        paused = store.controls.paused_since() is not None
    return check_endpoint(service, paused=paused)


def _project(service: Service, caller: Caller) -> Finding:
    policies = service.settings.projects
    current = access_for(service, caller).project
    with service.database.projects(caller.user) as directory:
        projects = directory.all() + ([current] if current else [])
    known = {name for project in projects for name in (project.name, project.id)}
    if unknown := sorted(policies.keys() - known):
        return "warning", (
            f"config.toml has a policy for {', '.join(unknown)}, but no project has that name yet; "
            "compare with `keepwell projects`"
        )
    if current is None:
        return "ok", "none here"
    return "ok", current.name + (", isolated" if policy_of(current, policies).isolated else "")


_WITH_A_STORE = {
    "place": _place,
    "permissions": _permissions,
    "pending work": _pending,
    "capture": _capture,
    "project": _project,
}
