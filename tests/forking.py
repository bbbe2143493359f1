"""Runs a command in a process of its own without paying for the imports each time.

They take two seconds, which is most of what a short command costs.
"""

import multiprocessing
import os
import subprocess
import sys
import tempfile
from pathlib import Path

AVAILABLE = sys.platform == "linux"
STREAMS = ("stdin", "stdout", "stderr")
PRELOADED = [
    *("alembic.command", "alembic.config", "keepwell.cli.app", "keepwell.cli.setup.checks"),
    *("pytest", "tests.harness", "tests.service.transfer.people", "keepwell.service.admin.backups"),
    *(
        "keepwell.server.tools",
        "keepwell.service.admin.doctor",
        "keepwell.service.transfer.importing",
    ),
]


def run(arguments, env, cwd, input, timeout):
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(PRELOADED)
    with tempfile.TemporaryDirectory() as scratch:
        files = [Path(scratch, name) for name in STREAMS]
        files[0].write_text(input or "", "utf-8")
        process = context.Process(target=_as_command, args=(arguments, env, cwd, files))
        process.start()
        process.join(timeout)
        if process.exitcode is None:
            process.kill()
            raise subprocess.TimeoutExpired(arguments, timeout)
        output, errors = (file.read_text("utf-8") for file in files[1:])
    return subprocess.CompletedProcess(arguments, process.exitcode, output, errors)


def _as_command(arguments, env, cwd, files):
    from keepwell.cli.main import main

    os.environ.clear()
    os.environ.update(env)
    os.chdir(cwd)
    for number, (name, file) in enumerate(zip(STREAMS, files, strict=True)):
        mode = "w" if number else "r"
        with file.open(mode) as opened:
            os.dup2(opened.fileno(), number)
        setattr(sys, name, os.fdopen(number, mode, encoding="utf-8", closefd=False))
    sys.argv = ["keepwell", *map(str, arguments)]
    main()
