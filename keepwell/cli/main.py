"""The entry point."""

import io
import sys


def main() -> None:
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors=stream.errors)  # pipes on Windows

    from keepwell.cli.app import app
    from keepwell.domain import KeepwellError

    try:
        app(prog_name="keepwell")
    except KeepwellError as error:
        sys.exit(f"keepwell: {error}")
