"""Commands that run or look after Keepwell."""

import sys
from contextlib import redirect_stdout
from typing import Annotated

import typer
from typer import Option

from keepwell.cli.common import Home, Json, NoProject, Project, opened, progress, show

app = typer.Typer()


@app.command()
def serve(
    project: Project = None,
    no_project: NoProject = False,
    agent: Annotated[str | None, Option(help="The agent's name, instead of the client's.")] = None,
    home: Home = None,
) -> None:
    """Serve MCP over standard input and output."""
    # Whatever a dependency prints while it loads must not reach the client.
    with redirect_stdout(sys.stderr):
        from keepwell.domain import InvalidInput
        from keepwell.server.stdio import serve_stdio
        from keepwell.service.core import Service
        from keepwell.service.logs import start_logging
        from keepwell.settings import load_settings

        if project and no_project:
            raise InvalidInput("--project and --no-project contradict each other; give one")
        settings = load_settings(home=home, project=project, agent=agent)
        start_logging(settings.home)
        service = Service(settings)
        service.load_libraries()
    with service:
        serve_stdio(service, unbound=no_project)


@app.command()
def demo() -> None:
    """Watch a real client drive a real server, on a scratch store."""
    from keepwell.cli.demo import run_demo

    run_demo()


@app.command()
def maintain(home: Home = None, as_json: Json = False) -> None:
    """Prepare the models and finish all background work. Safe beside running servers."""
    from keepwell.service import maintain as use

    with opened(home) as (service, _), progress() as report:
        result = use.maintain(service, report)
    show(result, as_json)


@app.command()
def doctor(home: Home = None, as_json: Json = False) -> None:
    """Check the store, the models and each client's set-up, and name each remedy."""
    from keepwell.cli.clients.checks import with_clients
    from keepwell.service.doctor import diagnose

    with opened(home) as (service, caller):
        diagnosis = with_clients(diagnose(service, caller), service.settings)
    show(diagnosis, as_json)
    raise typer.Exit(0 if diagnosis.ok else 1)
