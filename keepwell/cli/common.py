"""Options and plumbing that commands share. Heavy imports wait until a command runs."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from keepwell.domain import Access
    from keepwell.service.arguments import Request
    from keepwell.service.caller import Caller
    from keepwell.service.results import Result
    from keepwell.service.runtime import Service

Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Home = Annotated[Path | None, typer.Option(help="The folder of the store and config.toml.")]
Project = Annotated[str | None, typer.Option(help="The project, instead of the detected one.")]
NoProject = Annotated[bool, typer.Option("--no-project", help="Work outside any project.")]


@contextmanager
def opened(
    home: Path | None, project: str | None = None, no_project: bool = False
) -> Iterator[tuple[Service, Caller]]:
    from keepwell.clients.catalog import folder_from_environment
    from keepwell.domain import CLI_AGENT, InvalidInput
    from keepwell.service.caller import Caller
    from keepwell.service.projects.workspace import detect
    from keepwell.service.runtime import Service
    from keepwell.settings import load_settings

    if project and no_project:
        raise InvalidInput("--project and --no-project contradict each other; give one")
    settings = load_settings(home=home, project=project)
    binding = settings.project or detect(folder_from_environment(os.environ) or Path())
    with Service(settings) as service:
        yield (
            service,
            Caller(settings.user, settings.agent or CLI_AGENT, None if no_project else binding),
        )


def run_tool(
    arguments: type[Request],
    use_case: Callable[[Service, Access, Any], Result],
    options: dict[str, Any],
) -> Any:
    """Runs a tool's use case with a command's options, and prints and returns the result."""
    from keepwell.service.caller import access_for

    given = dict(options)
    as_json = given.pop("as_json")
    with opened(given.pop("home"), given.pop("project"), given.pop("no_project")) as (
        service,
        caller,
    ):
        request = arguments.parse({name: value for name, value in given.items() if value != ()})
        result = use_case(service, access_for(service, caller), request)
        show(result, as_json)
    return result


def show(result: Result, as_json: bool) -> None:
    print(result.model_dump_json() if as_json else result.as_text())


@contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    """A spinner on a terminal; elsewhere a line on stderr now and then."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.markup import escape

        with Console(stderr=True).status("Working") as status:
            yield lambda message: status.update(escape(message))
        return
    last = ("", 0.0)

    def report(message: str) -> None:
        nonlocal last
        step = message.partition(" ")[0]
        if step != last[0] or time.monotonic() - last[1] > 5:
            last = (step, time.monotonic())
            print(message, file=sys.stderr, flush=True)

    yield report


def text_or_stdin(text: str) -> str:
    if text != "-":
        return text
    from keepwell.domain import MAX_CONTENT, InvalidInput

    try:
        return sys.stdin.read(MAX_CONTENT + 2).removeprefix("\ufeff").rstrip("\n")
    except UnicodeDecodeError:
        raise InvalidInput("standard input is not UTF-8; convert it first") from None
