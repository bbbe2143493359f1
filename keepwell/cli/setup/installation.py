"""Carrying plans out for several clients, and reporting what was done."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from pydantic import Field

from keepwell.cli.setup.document import FileChange, WholeFile
from keepwell.cli.setup.entry import PINNED
from keepwell.cli.setup.files import require_writable
from keepwell.cli.setup.plan import SetupPlan, plan_install, plan_uninstall
from keepwell.clients.client import Client, Host
from keepwell.domain import KeepwellError, ModelError
from keepwell.service.hooks.history import HistoryRead
from keepwell.service.results import Data, Result
from keepwell.settings import Settings


class Store(NamedTuple):
    settings: Settings
    clients: list[str]


class Edit(Data):
    client: str
    path: Path
    changes: list[FileChange]
    backup: Path | None


class Report(Result):
    dry_run: bool
    clients: list[str] = Field(default=[])
    """Those that are now as asked, or would be."""
    edits: list[Edit] = Field(default=[])
    allowed: list[str] = Field(default=[])
    """The clients in which the tools that erase nothing were allowed, or would be."""
    history: list[HistoryRead] = Field(default=[])
    warnings: list[str] = Field(default=[])
    errors: list[str] = Field(default=[])
    next_steps: list[str] = Field(default=[])

    def lines(self) -> list[str]:
        edited = {edit.client for edit in self.edits}
        lines = [f"{name}: nothing to change" for name in self.clients if name not in edited]
        for edit in self.edits:
            if self.dry_run:
                lines.append(f"{edit.client}: would change {edit.path}")
                lines += [f"  {change.line()}" for change in edit.changes]
            else:
                backup = f" (backup: {edit.backup.name})" if edit.backup else ""
                verb = "wrote" if edit.path.exists() else "removed"
                lines.append(f"{edit.client}: {verb} {edit.path}{backup}")
        lines += [
            f"{name}: {'would allow' if self.dry_run else 'allowed'} the tools that erase nothing; "
            "forget asks first"
            for name in self.allowed
        ]
        lines += [line for read in self.history for line in read.lines()]
        return lines + [f"warning: {warning}" for warning in self.warnings] + self.next_steps


def install(
    clients: Sequence[Client],
    host: Host,
    flags: Mapping[str, object],
    *,
    hooks: bool | None,
    dry_run: bool,
) -> tuple[Report, list[Store]]:
    """Also returns each store that the clients will use."""
    report, plans = _carry_out(clients, lambda one: plan_install(one, host, flags, hooks), dry_run)
    if plans:
        report.warnings.extend(_surroundings(host))
    if report.edits and not dry_run:
        report.next_steps.extend(step for plan in plans.values() for step in plan.next_steps)
        report.next_steps.append("To check the set-up, run `keepwell doctor`.")
    stores: dict[object, Store] = {}
    for name, plan in plans.items():
        if one := plan.settings:
            stores.setdefault((one.home, one.cache, one.user), Store(one, [])).clients.append(name)
    return report, list(stores.values())


def uninstall(clients: Sequence[Client], host: Host, *, dry_run: bool) -> Report:
    report, _ = _carry_out(clients, lambda one: plan_uninstall(one, host), dry_run)
    if report.edits and not dry_run:
        report.next_steps.append("Your memories are kept.")
    return report


def prepare_models(
    stores: Iterable[Store], report: Report, progress: Callable[[int, int, str], None]
) -> None:
    """`progress` is told how many models are ready, of how many, and what is being done."""
    from keepwell.service.runtime import Service

    for settings, _ in stores:
        try:
            with Service(settings) as service:
                service.database.scopes()  # creates or checks the store, before a hook has to
                total = len(service.models_in_use)
                for ready, model in enumerate(service.models_in_use):
                    progress(ready, total, f"Preparing {model.name}")
                    model.prepare(partial(progress, ready, total))
                progress(total, total, "Models are ready")
        except ModelError as error:
            report.warnings.append(
                f"{error}. Recall works by keyword until the server, or `keepwell maintain`, "
                "has prepared it."
            )
        except KeepwellError as error:
            report.errors.append(str(error))


def _carry_out(
    clients: Sequence[Client], plan_for: Callable[[Client], SetupPlan], dry_run: bool
) -> tuple[Report, dict[str, SetupPlan]]:
    """One client's fault doesn't hold up the others."""
    report = Report(dry_run=dry_run)
    plans = {}
    for client in clients:
        try:
            plan = plan_for(client)
            for file in plan.changed:
                require_writable(file.path)
            for file in plan.changed:
                report.edits.append(_edit(client, file, dry_run))
        except KeepwellError as error:
            report.errors.append(str(error))
        else:
            plans[client.name] = plan
            report.clients.append(client.name)
            report.allowed.extend([client.name] if plan.allows else [])
            report.warnings.extend(plan.warnings)
    return report, plans


def _edit(client: Client, file: WholeFile, dry_run: bool) -> Edit:
    backup = None if dry_run else file.save()
    return Edit(client=client.name, path=file.path, changes=file.changes, backup=backup)


def _surroundings(host: Host) -> list[str]:
    """What works in this shell, and won't when a client starts the server."""
    warnings = []
    # They are not copied: a database URL may hold a password.
    variables = {
        name for name, value in host.environ.items() if value and name.startswith("KEEPWELL_")
    }
    if unpinned := sorted(variables - set(PINNED.values())):
        warnings.append(
            f"clients may not see {', '.join(unpinned)}; use config.toml in Keepwell's home instead"
        )
    if "archive-v0" in Path(host.python).parts:
        warnings.append(
            "this Keepwell lives in uv's cache, which may be cleared; install it with "
            "`uv tool install` and run this again"
        )
    return warnings
