"""The entry point."""

import io
import sys


def main() -> None:
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors=stream.errors)  # pipes on Windows

    # Typer is slow to load, and its exit status for a bad flag would block the person's prompt.
    if sys.argv[1:2] == ["hook"] and sys.argv[2:] != ["--help"]:
        from keepwell.cli.hook.command import run_hook

        run_hook(sys.argv[2:])

    from keepwell.cli.app import app
    from keepwell.domain import KeepwellError

    try:
        app(prog_name="keepwell")
    except KeepwellError as error:
        sys.exit(f"keepwell: {error}")
