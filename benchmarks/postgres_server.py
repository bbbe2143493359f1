"""A throwaway PostgreSQL server with pgvector, on loopback, for tests and benchmarks."""

import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs
from filelock import FileLock

PACKAGES = ("postgresql>=16", "pgvector>=0.7")
# PostgreSQL won't run as root, and another account can't read root's own cache.
AS_ROOT = os.name == "posix" and os.geteuid() == 0
ACCOUNT = "nobody"
CACHE = (
    Path("/var/cache/keepwell-postgres")
    if AS_ROOT
    else platformdirs.user_cache_path("keepwell-postgres")
)


class Unavailable(Exception):
    pass


class Server:
    def __init__(self, binaries: Path, folder: Path, settings: dict[str, str]) -> None:
        self._binaries, self._folder = binaries, folder
        if not (folder / "data").exists():
            self._create()
        port, password = free_port(), (folder / "password").read_text()
        self.url = f"postgresql://keepwell:{password}@127.0.0.1:{port}/postgres"
        local = {"listen_addresses": "127.0.0.1", "port": port, "unix_socket_directories": ""}
        lines = (f"{name} = '{value}'\n" for name, value in (local | settings).items())
        (folder / "data" / "postgresql.auto.conf").write_text("".join(lines))

    def start(self) -> None:
        self._run("pg_ctl", "start", "-D", "data", "-l", "log", "-t", "300")

    def crash(self) -> None:
        """Stops it without a checkpoint, so that the next start has to replay its log."""
        if (self._folder / "data" / "postmaster.pid").exists():
            self._run("pg_ctl", "stop", "-D", "data", "-m", "immediate")

    def _create(self) -> None:
        self._folder.chmod(0o700)
        (self._folder / "password").write_text(secrets.token_hex(12))
        if AS_ROOT:
            for path in (self._folder, self._folder / "password"):
                shutil.chown(path, ACCOUNT)
        # A locale that ignores case and punctuation, as most servers have, where there is one.
        options = ("-U", "keepwell", "-A", "scram-sha-256", "--pwfile=password", "-E", "UTF8")
        options += ("-D", "data", "--no-sync", "--locale=C")
        try:
            self._run("initdb", *options, "--locale-provider=icu", "--icu-locale=en-u-ka-shifted")
        except Unavailable:
            self._run("initdb", *options)

    def _run(self, program: str, *arguments: str) -> None:
        done = subprocess.run(
            [self._binaries / program, *arguments],
            cwd=self._folder,
            user=ACCOUNT if AS_ROOT else None,
            group=65534 if AS_ROOT else None,
            extra_groups=[] if AS_ROOT else None,
            capture_output=True,
            text=True,
        )
        if done.returncode:
            log = self._folder / "log"
            said = done.stderr + (log.read_text()[-1000:] if log.exists() else "")
            raise Unavailable(f"{program} failed: {said.strip()}")


@contextmanager
def throwaway(**settings: str) -> Iterator[Server]:
    with (
        tempfile.TemporaryDirectory(prefix="keepwell-postgres-") as folder,
        running(Path(folder), **settings) as server,
    ):
        yield server


@contextmanager
def running(folder: Path, **settings: str) -> Iterator[Server]:
    """Its databases stay in the folder, for the next time."""
    binaries = find_binaries() or _install()
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        server = Server(binaries, folder, settings)
        try:
            server.start()
            yield server
        finally:
            server.crash()


def find_binaries() -> Path | None:
    """The folder of a server that has pgvector: on the PATH, Debian's, or the cached one."""
    on_path = shutil.which("pg_ctl")
    folders = [Path(on_path).resolve().parent] if on_path else []
    folders += sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    return next(filter(_has_pgvector, [*folders, CACHE / "server" / "bin"]), None)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def _has_pgvector(folder: Path) -> bool:
    if not all((folder / name).exists() for name in ("pg_config", "initdb")):
        return False
    shared = subprocess.check_output([folder / "pg_config", "--sharedir"], text=True).strip()
    control = Path(shared, "extension", "vector.control")
    # Before 0.7 there was no halfvec.
    return control.exists() and any(control.parent.glob("vector--*0.7.0.sql"))


def _install() -> Path:
    remedy = (
        "install PostgreSQL with pgvector 0.7 or later, or give the URL of a server that has it"
    )
    micromamba = shutil.which("micromamba")
    if not micromamba:
        raise Unavailable(f"there is no PostgreSQL, and no micromamba to fetch one; {remedy}")
    CACHE.mkdir(parents=True, exist_ok=True)
    with FileLock(CACHE / "lock"):
        if not find_binaries():
            print(f"Fetching PostgreSQL and pgvector into {CACHE}", file=sys.stderr)
            command = [micromamba, "create", "-y", "-q", "-p", str(CACHE / "server")]
            command += ["--override-channels", "-c", "conda-forge", *PACKAGES]
            done = subprocess.run(command, capture_output=True, text=True)
            if done.returncode:
                raise Unavailable(f"micromamba failed ({done.stderr.strip()[-300:]}); {remedy}")
    return CACHE / "server" / "bin"
