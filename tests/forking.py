"""Runs a command in a process of its own without paying for the imports each time.

They take two seconds, which is most of what a short command costs.
"""

import multiprocessing
import os
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from mcp import StdioServerParameters

AVAILABLE = sys.platform == "linux"
STREAMS = ("stdin", "stdout", "stderr")
PRELOADED = [
    "alembic.command",
    "alembic.config",
    "faiss",
    "keepwell.cli.app",
    "keepwell.cli.setup.checks",
    "keepwell.server.stdio",
    "keepwell.service.admin.backups",
    "keepwell.service.admin.doctor",
    "onnxruntime",
    "tests.harness",
    "tests.service.transfer.people",
]
# What a client starts in place of the server. It passes its streams on, and lasts as long.
STAND_IN = """
import os, socket, sys
line = socket.socket(socket.AF_UNIX)
line.connect(sys.argv[1])
socket.send_fds(line, [b"."], [0, 1, 2])
os.closerange(0, 3)
line.recv(1)
"""


def start(target, *arguments):
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(PRELOADED)
    process = context.Process(target=target, args=arguments)
    process.start()
    return process


def run(arguments, env, cwd, input, timeout):
    with tempfile.TemporaryDirectory() as scratch:
        files = [Path(scratch, name) for name in STREAMS]
        files[0].write_text(input or "", "utf-8")
        process = start(_on_files, arguments, env, cwd, files)
        process.join(timeout)
        if process.exitcode is None:
            process.kill()
            raise subprocess.TimeoutExpired(arguments, timeout)
        output, errors = (file.read_text("utf-8") for file in files[1:])
    return subprocess.CompletedProcess(arguments, process.exitcode, output, errors)


@contextmanager
def server(arguments, env, cwd):
    """Gives what one stdio client needs to reach it."""
    with tempfile.TemporaryDirectory() as scratch, socket.socket(socket.AF_UNIX) as listener:
        listener.bind(address := str(Path(scratch, "socket")))
        listener.listen()
        process = start(_for_client, arguments, env, cwd, listener)
        try:
            yield StdioServerParameters(
                command=sys.executable, args=["-I", "-S", "-c", STAND_IN, address]
            )
            process.join(60)
        finally:
            process.kill()
            process.join()
    assert process.exitcode == 0


def _on_files(arguments, env, cwd, files):
    descriptors = [os.open(file, os.O_RDWR | os.O_CREAT) for file in files]
    _as_command(arguments, env, cwd, descriptors)


def _for_client(arguments, env, cwd, listener):
    line, _ = listener.accept()
    with line:
        _as_command(arguments, env, cwd, socket.recv_fds(line, 1, len(STREAMS))[1])


def _as_command(arguments, env, cwd, descriptors):
    from keepwell.cli.main import main

    os.environ.clear()
    os.environ.update(env)
    os.chdir(cwd)
    for number, (name, descriptor) in enumerate(zip(STREAMS, descriptors, strict=True)):
        os.dup2(descriptor, number)
        os.close(descriptor)
        mode = "w" if number else "r"
        setattr(sys, name, os.fdopen(number, mode, encoding="utf-8", closefd=False))
    sys.argv = ["keepwell", *map(str, arguments)]
    main()
