"""Commands that put Keepwell into a client and take it out again."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from keepwell.cli.common import Home, Json, progress, show

if TYPE_CHECKING:
    from keepwell.cli.setup.installation import Report, Store
    from keepwell.clients.client import Client, Host

app = typer.Typer()

ClientName = Annotated[
    str | None,
    Argument(
        metavar="[CLIENT]",
        help="claude-desktop, claude-code, cursor, vscode, copilot, codex, gemini or opencode. "
        "Without one, those found are offered.",
    ),
]
Yes = Annotated[bool, Option("--yes", "-y", help="Take every client found, without asking.")]
DryRun = Annotated[bool, Option("--dry-run", help="Show the changes, and make none.")]
Cache = Annotated[Path | None, Option(help="The folder of prepared models.")]
User = Annotated[str | None, Option(help="The user, instead of the login name.")]
HOOKS_QUESTION = (
    "Add hooks to {}? They bring memories into each conversation, "
    "and record your conversations in Keepwell"
)


@app.command()
def install(
    client: ClientName = None,
    hooks: Annotated[
        bool | None,
        Option(
            "--hooks/--no-hooks",
            help="Add or remove the client's hooks, which recall and record by themselves.",
        ),
    ] = None,
    history: Annotated[
        bool | None,
        Option(
            "--history/--no-history",
            help="Read the client's past conversations on this computer, or don't offer to.",
        ),
    ] = None,
    no_models: Annotated[bool, Option("--no-models", help="Don't prepare models now.")] = False,
    yes: Yes = False,
    dry_run: DryRun = False,
    home: Home = None,
    cache: Cache = None,
    user: User = None,
    as_json: Json = False,
) -> None:
    """Set Keepwell up in a client, and prepare the models."""
    from keepwell.cli.setup import installation
    from keepwell.cli.setup.hooks import has_hooks
    from keepwell.clients.catalog import CLIENTS, client_named
    from keepwell.clients.client import Host
    from keepwell.domain import InvalidInput, KeepwellError, NotFound

    host = Host.current()
    if client:
        chosen = [client_named(client)]
    elif found := [one for one in CLIENTS.values() if one.found(host)]:
        chosen = found if yes or dry_run else _offer(found, "install", "Set up")
    else:
        raise NotFound(f"no client was found; name one of {', '.join(CLIENTS)}")
    hooked = [one for one in chosen if one.hooks]
    if (hooks or history) and client and not hooked:
        names = ", ".join(name for name, one in CLIENTS.items() if one.hooks)
        raise InvalidInput(f"{client} has no hooks or history of its own; these have: {names}")
    asking = not (yes or dry_run) and _on_terminal()
    if hooks is None and asking:
        with suppress(KeepwellError):  # installing reports it
            if without := [one.title for one in hooked if not has_hooks(one, host)]:
                hooks = typer.confirm(HOOKS_QUESTION.format(", ".join(without)), err=True) or None
    flags = {"home": home, "cache": cache, "user": user}
    report, stores = installation.install(chosen, host, flags, hooks=hooks, dry_run=dry_run)
    if not (no_models or dry_run):
        with _bar("Preparing the models") as step:
            installation.prepare_models(stores, report, step)
    if (history or (hooks and history is None)) and not dry_run:
        for store in stores:
            _offer_history(store, host, report, agreed=bool(history), asking=asking)
    _finish(report, as_json)


@app.command()
def uninstall(
    client: ClientName = None, yes: Yes = False, dry_run: DryRun = False, as_json: Json = False
) -> None:
    """Take Keepwell and its hooks out of a client. Memories are kept."""
    from keepwell.cli.setup import installation
    from keepwell.cli.setup.plan import mentioned
    from keepwell.clients.catalog import CLIENTS, client_named
    from keepwell.clients.client import Host

    host = Host.current()
    if client:
        chosen = [client_named(client)]
    else:
        found = [one for one in CLIENTS.values() if mentioned(one, host)]
        chosen = found if yes or dry_run else _offer(found, "uninstall", "Remove Keepwell from")
    _finish(installation.uninstall(chosen, host, dry_run=dry_run), as_json)


@app.command()
def hook(
    client: Annotated[str, Option(help="The client that sends the event.")] = "claude-code",
    home: Home = None,
    cache: Cache = None,
    user: User = None,
) -> None:
    """Answer a client's event on standard input. `install CLIENT --hooks` sets it up."""
    from keepwell.cli.hook.command import run_hook

    flags = {"client": client, "home": home, "cache": cache, "user": user}
    run_hook([f"--{name}={value}" for name, value in flags.items() if value])


def _on_terminal() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


@contextmanager
def _bar(doing: str) -> Iterator[Callable[[int, int, str], None]]:
    """A bar on a terminal; elsewhere a line on stderr now and then."""
    if not sys.stderr.isatty():
        with progress() as report:
            yield lambda ready, total, step: report(step)
        return
    from rich import progress as rich
    from rich.console import Console
    from rich.table import Column

    columns = (
        rich.BarColumn(bar_width=12),
        rich.MofNCompleteColumn(),
        rich.TimeElapsedColumn(),
        rich.TextColumn("{task.description}", markup=False, table_column=Column(overflow="fold")),
    )
    with rich.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(doing, total=None)
        yield lambda ready, total, step: bar.update(
            task, completed=ready, total=total, description=step, refresh=True
        )


def _offer(found: list[Client], command: str, question: str) -> list[Client]:
    from keepwell.domain import InvalidInput

    if found and not _on_terminal():
        raise InvalidInput(
            f"found {', '.join(one.name for one in found)}; run `keepwell {command} CLIENT` "
            f"for one, or `keepwell {command} --yes` for all"
        )
    return [one for one in found if typer.confirm(f"{question} {one.title}?", True, err=True)]


def _offer_history(store: Store, host: Host, report: Report, *, agreed: bool, asking: bool) -> None:
    from keepwell.domain import KeepwellError
    from keepwell.service.hooks.history import past_conversations, read_history
    from keepwell.service.runtime import Service

    try:
        found = past_conversations(host, store.clients)
        names = list(dict.fromkeys(one.client for one in found))
        offer = f"Past conversations on this computer: {len(found):,}, of {', '.join(names)}."
        if agreed or (found and asking and typer.confirm(f"{offer} Read them?", True, err=True)):
            with Service(store.settings) as service, _bar("Reading conversations") as step:
                read = read_history(
                    service, found, lambda n, of: step(n, of, f"Read {n:,} of {of:,} conversations")
                )
            report.history.append(read)
        elif found:
            commands = " and ".join(f"`keepwell install {name} --history`" for name in names)
            report.next_steps.append(f"{offer} To read them, run {commands}.")
    except KeepwellError as error:
        faults = report.errors if agreed else report.warnings
        faults.append(f"past conversations were not read: {error}")


def _finish(report: Report, as_json: bool) -> None:
    from keepwell.domain import KeepwellError

    if as_json or report.lines():
        show(report, as_json)
    elif not report.errors:
        print("Nothing to change.")
    if report.errors:
        raise KeepwellError(". ".join(report.errors))
