"""Commands that bring memory in, take it out, and copy the store."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from keepwell.cli.common import Home, Json, NoProject, opened, progress, show

if TYPE_CHECKING:
    from keepwell.service.runtime import Service

app = typer.Typer()
INTERRUPTED = 130


@app.command("import")
def import_(
    context: typer.Context,
    path: Annotated[Path, Argument(help="A file, zip or folder. Its format is detected.")],
    document: Annotated[
        bool, Option("--document", help="Take whole text or Markdown files, section by section.")
    ] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Report, but store nothing.")] = False,
    project: Annotated[
        str | None, Option(help="The project for whatever names none of its own.")
    ] = None,
    no_project: NoProject = False,
    scope: Annotated[str | None, Option(help="user, project, agent or team.")] = None,
    source: Annotated[
        str | None, Option(help="user, assistant or external. Use external for others' text.")
    ] = None,
    date_order: Annotated[str | None, Option(help="dmy or mdy, for dates like 01/02/2026.")] = None,
    format: Annotated[str | None, Option(help="The format, instead of the detected one.")] = None,
    encoding: Annotated[
        str | None, Option(help="Such as cp1252, instead of the detected one.")
    ] = None,
    from_user: Annotated[
        str | None, Option(help="Whose memories to take, if the file has several users'.")
    ] = None,
    include_forgotten: Annotated[
        bool, Option("--include-forgotten", help="Bring back what you had forgotten.")
    ] = False,
    team: Annotated[
        bool, Option("--team", help="Write an export's team memories to the team.")
    ] = False,
    keep_released: Annotated[
        bool, Option("--keep-released", help="Trust your own export: hold only what it holds.")
    ] = False,
    no_embed: Annotated[
        bool, Option("--no-embed", help="Leave embedding to a server or `keepwell maintain`.")
    ] = False,
    home: Home = None,
    as_json: Json = False,
) -> None:
    """Bring in memories, chats, notes or an export. Running it again follows what has changed."""
    from keepwell.service.results import notices
    from keepwell.service.transfer.importing import ImportOptions, import_path, prepare_models

    given = {k: v for k, v in context.params.items() if k in ImportOptions.model_fields}
    options = ImportOptions.parse(given | {"project": None})
    with opened(home, project, no_project) as (service, caller), _resumable("this command again"):
        problem = None
        if not (dry_run or no_embed) and path.exists():
            with progress() as say:  # first, since the classifier says where a memory belongs
                problem = prepare_models(service, say)
        with _bar("Importing", "bytes") as advance:
            report = import_path(service, caller, path, options, advance)
        if not as_json:
            show(report, as_json)  # now, since embedding may take long
            sys.stdout.flush()
        if (report.stored or report.updated or report.known) and not (
            dry_run or no_embed or problem
        ):
            _embed(service)
        if as_json:
            show(report.model_copy(update={"notice": notices(report.notice, problem)}), as_json)
        elif problem:
            print(problem, file=sys.stderr)
    raise typer.Exit(0 if report.complete else 1)


@app.command()
def export(
    format: Annotated[
        str,
        Option(
            help="jsonl loses nothing; markdown is for reading; agents shares a project's rules."
        ),
    ] = "jsonl",
    project: Annotated[str | None, Option(help="Only this project.")] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", help="A file, instead of standard output.")
    ] = None,
    force: Annotated[
        bool, Option("--force", help="Replace a Markdown file, or changes to a shared section.")
    ] = False,
    home: Home = None,
) -> None:
    """Write out all your memory. `keepwell forget` can't reach what was written."""
    from keepwell.domain import InvalidInput
    from keepwell.service.transfer.exporting import export_lines, export_markdown, save
    from keepwell.service.transfer.importing import prepare_models
    from keepwell.service.transfer.sharing import section_lines, share

    if format not in ("jsonl", "markdown", "agents"):
        raise InvalidInput("--format is unknown; use jsonl, markdown or agents")
    output = None if str(output) == "-" else output
    if output and format == "markdown" and output.is_file() and not force:
        raise InvalidInput(f"{output} exists, and may be your own; add --force to replace it")
    with opened(home) as (service, caller):
        store = service.database.path
        if output and store and output.resolve() == store.resolve():
            raise InvalidInput("--output is the store itself; choose another file")
        if format == "agents":
            with progress() as say:  # they tell a rule from a note that must not be shared
                if prepare_models(service, say):
                    print("Without the models, only procedures are shared.", file=sys.stderr)
            if output:
                print(
                    share(service, caller, output, project, force=force).as_text(), file=sys.stderr
                )
                return
        formats = {"jsonl": export_lines, "markdown": export_markdown, "agents": section_lines}
        lines = formats[format](service, caller, project)
    if output is None:
        sys.stdout.writelines(lines)
        sys.stdout.flush()
        return
    save(service, lines, output)
    print(f"Exported to {output}. `keepwell forget` can't reach this file.", file=sys.stderr)


@app.command()
def backup(
    path: Annotated[
        Path | None, Argument(help="A new file, or a folder. By default ~/keepwell-backups.")
    ] = None,
    home: Home = None,
    as_json: Json = False,
) -> None:
    """Copy the whole store to one file. Safe beside running servers."""
    from keepwell.service.admin.backups import back_up

    with opened(home) as (service, _), progress() as report:
        report("Backing up")
        result = back_up(service, path)
    show(result, as_json)


@app.command()
def restore(
    path: Annotated[Path, Argument(help="A file that `keepwell backup` wrote.")],
    keep_in: Annotated[
        Path | None, Option(help="The folder for what is replaced. By default ~/keepwell-backups.")
    ] = None,
    home: Home = None,
    as_json: Json = False,
) -> None:
    """Verify a backup and put it in the store's place. Safe beside running servers."""
    from keepwell.service.admin import backups

    with opened(home) as (service, _):
        result = backups.restore(service, path, keep_in)
    show(result, as_json)


def _embed(service: Service) -> None:
    from keepwell.service.transfer.importing import embed_waiting, finish_jobs

    with _resumable("`keepwell maintain`"):
        with _bar("Embedding", "vectors") as advance:
            embed_waiting(service, advance)
        with _bar("Reviewing", "memories and turns") as advance:
            finish_jobs(service, advance)


@contextmanager
def _resumable(remedy: str) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        print(f"keepwell: interrupted; run {remedy} to go on from here", file=sys.stderr)
        raise typer.Exit(INTERRUPTED) from None


@contextmanager
def _bar(doing: str, unit: str) -> Iterator[Callable[[int, int], None]]:
    """A bar on a terminal; elsewhere a line on stderr now and then."""
    if not sys.stderr.isatty():
        with progress() as report:
            yield lambda done, total: report(f"{doing} {done:,} of {total:,} {unit}")
        return
    from rich.console import Console
    from rich.progress import DownloadColumn, MofNCompleteColumn, Progress

    amount = DownloadColumn() if unit == "bytes" else MofNCompleteColumn()
    columns = (*Progress.get_default_columns(), amount)
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(doing, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
