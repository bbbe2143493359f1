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
    from keepwell.cli.setup.installation import Report
    from keepwell.clients.client import Client

app = typer.Typer()

ClientName = Annotated[
    str | None,
    Argument(
        metavar="[CLIENT]",
        help="claude-desktop, claude-code, cursor, vscode, codex or gemini. "
        "Without one, those found are offered.",
    ),
]
Yes = Annotated[bool, Option("--yes", "-y", help="Take every client found, without asking.")]
DryRun = Annotated[bool, Option("--dry-run", help="Show the changes, and make none.")]
Cache = Annotated[Path | None, Option(help="The folder of prepared models.")]
User = Annotated[str | None, Option(help="The user, instead of the login name.")]
HOOKS_QUESTION = (
    "Add hooks to Claude Code? They bring memories into each conversation, "
    "and record your conversations in Keepwell"
)


@app.command()
def install(
    client: ClientName = None,
    hooks: Annotated[
        bool | None,
        Option(
            "--hooks/--no-hooks",
            help="Add or remove Claude Code's hooks, which recall and record by themselves.",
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
    from keepwell.cli.setup.plan import has_hooks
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
    hooked = next((one for one in chosen if one.hooks), None)
    if hooks and client and not hooked:
        raise InvalidInput("only claude-code has hooks; leave out --hooks")
    if hooks is None and hooked and not (yes or dry_run) and _on_terminal():
        with suppress(KeepwellError):  # installing reports it
            hooks = has_hooks(hooked, host) or typer.confirm(HOOKS_QUESTION, err=True)
    flags = {"home": home, "cache": cache, "user": user}
    report, stores = installation.install(chosen, host, flags, hooks=hooks, dry_run=dry_run)
    if not (no_models or dry_run):
        with _bar() as step:
            installation.prepare_models(stores, report, step)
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
def hook(home: Home = None, cache: Cache = None, user: User = None) -> None:
    """Answer the Claude Code event on standard input. `install claude-code --hooks` sets it up."""
    from keepwell.cli.hook.command import run_hook

    flags = {"home": home, "cache": cache, "user": user}
    run_hook([f"--{name}={value}" for name, value in flags.items() if value])


def _on_terminal() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


@contextmanager
def _bar() -> Iterator[Callable[[int, int, str], None]]:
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
        task = bar.add_task("Preparing the models", total=None)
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


def _finish(report: Report, as_json: bool) -> None:
    from keepwell.domain import KeepwellError

    if as_json or report.lines():
        show(report, as_json)
    elif not report.errors:
        print("Nothing to change.")
    if report.errors:
        raise KeepwellError(". ".join(report.errors))
