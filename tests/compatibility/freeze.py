"""Records this release's surface, store and export, for every later release to be held to.

    python -m tests.compatibility.freeze

Run it once for each release. It replaces this version's folder, and leaves the others alone.
"""

import getpass
import gzip
import json
import shutil
import socket
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import keepwell
from keepwell.service.transfer.exporting import export_lines
from tests.compatibility import sample
from tests.compatibility.surface import surface
from tests.harness import World

RELEASES = Path(__file__).with_name("releases")


def fixtures(scratch):
    world = World(scratch / "home")
    service = world.service()
    secrets = sample.fill(service, scratch)
    world.close()
    with closing(sqlite3.connect(world.home / "keepwell.db")) as connection:
        connection.execute("VACUUM")
    store = (world.home / "keepwell.db").read_bytes()
    service = world.service()
    readings = sample.readings(service)
    exports = {
        f"{caller.user}.jsonl": "".join(export_lines(service, caller)).encode()
        for caller in (sample.ANA, sample.BO)
    }
    world.close()
    return exports | {
        "keepwell.db": store,
        "readings.json": _json(readings),
        "tokens.json": _json(secrets),
        "surface.json": _json(surface()),
    }


def _json(data):
    """An entry a line: short enough to keep, and still fit for a diff."""
    lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in data.items())
    return ("{\n" + ",\n".join(lines) + "\n}\n").encode()


def _traces(scratch):
    paths = (scratch, Path.home(), Path(keepwell.__file__).parents[1], Path(sys.prefix))
    # A short name, such as "root", is part of ordinary words too.
    names = [name for name in (socket.gethostname(), getpass.getuser()) if len(name) > 5]
    return [*(str(path) for path in paths if path.name), *names, f'"{getpass.getuser()}"']


def main():
    with tempfile.TemporaryDirectory() as scratch:
        files = fixtures(Path(scratch))
    for name, data in files.items():
        if found := [trace for trace in _traces(Path(scratch)) if trace.encode() in data]:
            sys.exit(f"{name} would tell of this machine: {found}")
    files["keepwell.db.gz"] = gzip.compress(files.pop("keepwell.db"), mtime=0)
    folder = RELEASES / keepwell.__version__
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for name, data in files.items():
        (folder / name).write_bytes(data)
        print(f"{folder / name}: {len(data):,} bytes")


if __name__ == "__main__":
    main()
