"""Commands that run or look after Keepwell."""

import os
import sys
from contextlib import redirect_stdout, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from keepwell.cli.common import Home, Json, NoProject, Project, opened, progress, show
from keepwell.cli.startup import importing

if TYPE_CHECKING:
    from keepwell.service.runtime import Service

HOST = "127.0.0.1"
PORT = 8765

app = typer.Typer()


@app.command()
def serve(
    project: Project = None,
    no_project: NoProject = False,
    agent: Annotated[str | None, Option(help="The agent's name, instead of the client's.")] = None,
    folder: Annotated[
        str | None,
        Option(metavar="PATH", help="The folder to find the project from, if it exists."),
    ] = None,
    http: Annotated[bool, Option("--http", help="Serve over HTTP, to holders of tokens.")] = False,
    host: Annotated[
        str | None, Option(help=f"With --http: the address to listen on. Default: {HOST}.")
    ] = None,
    port: Annotated[
        int | None,
        Option(min=0, max=65535, help=f"With --http: the port; 0 picks one. Default: {PORT}."),
    ] = None,
    no_worker: Annotated[
        bool, Option("--no-worker", help="With --http: leave background work to `keepwell worker`.")
    ] = False,
    home: Home = None,
) -> None:
    """Serve MCP over standard input and output, or with --http also the dashboard."""
    from keepwell.domain import InvalidInput

    if http:
        if project or agent:
            raise InvalidInput(
                "over HTTP the token sets the project and the agent; give --project and --agent "
                "to `keepwell token create` instead"
            )
        _serve_http(home, host or HOST, PORT if port is None else port, no_worker)
        return
    if host or port is not None or no_worker:
        raise InvalidInput("--host, --port and --no-worker are for HTTP; add --http")
    # Whatever a dependency prints while it loads must not reach the client.
    with redirect_stdout(sys.stderr), importing():
        from keepwell.service.logs import start_logging
        from keepwell.service.runtime import Service
        from keepwell.settings import load_settings

        if project and no_project:
            raise InvalidInput("--project and --no-project contradict each other; give one")
        settings = load_settings(home=home, project=project, agent=agent)
        # With no folder open, a client gives nothing or leaves its placeholder as it is.
        with suppress(OSError, RuntimeError):
            os.chdir(Path(folder or ".").expanduser())
        start_logging(settings.home)
        service = Service(settings)
        service.load_libraries()
        service.preload()
        from keepwell.server.stdio import serve_stdio
    with service:
        serve_stdio(service, unbound=no_project)


def _serve_http(home: Path | None, host: str, port: int, no_worker: bool) -> None:
    from keepwell.server.http import serve_http

    with _long_running(home, http={"worker": False} if no_worker else None) as service:
        serve_http(service, host=host, port=port)


@app.command()
def worker(home: Home = None) -> None:
    """Do background work until stopped, for servers that were started with --no-worker."""
    from keepwell.service.background.worker import run_worker

    with _long_running(home) as service:
        run_worker(service)


def _long_running(home: Path | None, **flags: object) -> "Service":
    from keepwell.service.logs import start_structured_logging
    from keepwell.service.runtime import Service
    from keepwell.settings import load_settings

    # Users come from tokens here, and a container's account often has no login name.
    settings = load_settings(home=home, user="keepwell", **flags)
    start_structured_logging(settings.home)
    service = Service(settings)
    service.load_libraries()
    return service


@app.command()
def demo() -> None:
    """Watch a real client drive a real server, on a scratch store."""
    from keepwell.cli.demo import run_demo

    run_demo()


@app.command()
def maintain(home: Home = None, as_json: Json = False) -> None:
    """Prepare the models and finish all background work. Safe beside running servers."""
    from keepwell.service.background import maintain as use

    with opened(home) as (service, _), progress() as report:
        result = use.maintain(service, report)
    show(result, as_json)


@app.command()
def doctor(home: Home = None, as_json: Json = False) -> None:
    """Check the store, the models and each client's set-up, and name each remedy."""
    from keepwell.cli.setup.checks import with_clients
    from keepwell.service.admin.doctor import diagnose

    with opened(home) as (service, caller):
        diagnosis = with_clients(diagnose(service, caller), service.settings)
    show(diagnosis, as_json)
    raise typer.Exit(0 if diagnosis.ok else 1)
