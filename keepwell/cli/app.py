"""All commands, gathered."""

from typing import Annotated

import typer

from keepwell import __version__
from keepwell.cli import controls, install, members, running, token_commands, tools, transfer, ui

app = typer.Typer(
    name="keepwell",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for commands in (running, ui, install, tools, transfer, controls, members, token_commands):
    app.add_typer(commands.app)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"keepwell {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Lasting, private memory for any assistant."""
