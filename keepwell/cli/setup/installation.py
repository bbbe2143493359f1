"""Carrying plans out for several clients, and reporting what was done."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path

from keepwell.cli.setup.document import Document, FileChange
from keepwell.cli.setup.entry import PINNED
from keepwell.cli.setup.files import require_writable
from keepwell.cli.setup.plan import SetupPlan, plan_install, plan_uninstall
from keepwell.clients.client import Client, Host
from keepwell.domain import KeepwellError, ModelError
from keepwell.service.results import Data, Result
from keepwell.settings import Settings


class Edit(Data):
    client: str
    path: Path
    changes: list[FileChange]
    backup: Path | None


class Report(Result):
    dry_run: bool
    clients: list[str]
    """Those that are now as asked, or would be."""
    edits: list[Edit]
    warnings: list[str]
    errors: list[str]
    next_steps: list[str]

    def lines(self) -> list[str]:
        edited = {edit.client for edit in self.edits}
        lines = [f"{name}: nothing to change" for name in self.clients if name not in edited]
        for edit in self.edits:
            if self.dry_run:
                lines.append(f"{edit.client}: would change {edit.path}")
                lines += [f"  {change.line()}" for change in edit.changes]
            else:
                backup = f" (backup: {edit.backup.name})" if edit.backup else ""
                lines.append(f"{edit.client}: wrote {edit.path}{backup}")
        return lines + [f"warning: {warning}" for warning in self.warnings] + self.next_steps


def install(
    clients: Sequence[Client],
    host: Host,
    flags: Mapping[str, object],
    *,
    hooks: bool | None,
    dry_run: bool,
) -> tuple[Report, list[Settings]]:
    """Also returns the settings of each store that the clients will use."""
    report, plans = _carry_out(clients, lambda one: plan_install(one, host, flags, hooks), dry_run)
    if plans:
        report.warnings.extend(_surroundings(host))
    if report.edits and not dry_run:
        edited = {edit.client for edit in report.edits}
        report.next_steps.extend(client.next_step for client in clients if client.name in edited)
        report.next_steps.append("To check the set-up, run `keepwell doctor`.")
    stores = {(one.home, one.cache): one for plan in plans if (one := plan.settings)}
    return report, list(stores.values())


def uninstall(clients: Sequence[Client], host: Host, *, dry_run: bool) -> Report:
    report, _ = _carry_out(clients, lambda one: plan_uninstall(one, host), dry_run)
    if report.edits and not dry_run:
        report.next_steps.append("Your memories are kept.")
    return report


def prepare_models(
    stores: Iterable[Settings], report: Report, progress: Callable[[int, int, str], None]
) -> None:
    """`progress` is told how many models are ready, of how many, and what is being done."""
    from keepwell.service.runtime import Service

    for settings in stores:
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
) -> tuple[Report, list[SetupPlan]]:
    """One client's fault doesn't hold up the others."""
    report = Report(dry_run=dry_run, clients=[], edits=[], warnings=[], errors=[], next_steps=[])
    plans = []
    for client in clients:
        try:
            plan = plan_for(client)
            changed = [document for document in plan.documents if document.changes]
            for document in changed:
                require_writable(document.path)
            for document in changed:
                report.edits.append(_edit(client, document, dry_run))
        except KeepwellError as error:
            report.errors.append(str(error))
        else:
            plans.append(plan)
            report.clients.append(client.name)
            report.warnings.extend(plan.warnings)
    return report, plans


def _edit(client: Client, document: Document, dry_run: bool) -> Edit:
    backup = None if dry_run else document.save()
    return Edit(client=client.name, path=document.path, changes=document.changes, backup=backup)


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
