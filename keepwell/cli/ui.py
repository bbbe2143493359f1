"""The command that opens the dashboard."""

import sys
import threading
from typing import Annotated

import typer
from typer import Option

from keepwell.cli.common import Home, opened

LOOPBACK = "127.0.0.1"

app = typer.Typer()


@app.command()
def ui(
    port: Annotated[int, Option(min=0, max=65_535, help="0 picks a free one.")] = 0,
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the link.")] = False,
    home: Home = None,
) -> None:
    """Open the dashboard: see, correct and erase what is remembered."""
    import webbrowser

    from keepwell.domain import DASHBOARD_AGENT
    from keepwell.server.dashboard import link_path
    from keepwell.server.http import serve_http
    from keepwell.service.admin.api_tokens import LINK_LIFE, issue_link
    from keepwell.service.caller import Caller
    from keepwell.service.logs import start_logging

    with opened(home, no_project=True) as (service, caller):
        start_logging(service.settings.home)
        service.load_libraries()
        secret = issue_link(service, Caller(caller.user, DASHBOARD_AGENT))

        def announce(bound_port: int) -> None:
            link = f"http://{LOOPBACK}:{bound_port}{link_path(secret)}"
            print(link, flush=True)
            minutes = LINK_LIFE.seconds // 60
            print(
                f"This link signs you in once, within {minutes} minutes. "
                "Ctrl+C stops the dashboard.",
                file=sys.stderr,
            )
            if not no_browser:
                # Opening a browser can block until it exits, and the server must answer meanwhile.
                threading.Thread(target=webbrowser.open, args=(link,), daemon=True).start()

        serve_http(service, host=LOOPBACK, port=port, on_ready=announce)
