"""Prepared models on disk: where they live, how they are published, and whether they are sound."""

import hashlib
import os
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from keepwell.domain import ModelError
from keepwell.inference.options import Runtime
from keepwell.inference.revisions import REVISIONS

ModelKind = Literal["encoder", "pair_scorer"]

# Raise this when a change to exporting alters models' outputs.
# It is part of every identity, so stores then re-embed.
FORMAT = 1
# Raise this when only an entry's files change. Models are prepared again, and vectors stay valid.
LAYOUT = 2
MANIFEST = "manifest.json"
ADAPTER = "adapter.json"


class DamagedEntry(ModelError):
    """A prepared model's files are not the ones that were published."""


class Description(BaseModel, frozen=True):
    """What preparation learnt about a model."""

    identity: str
    precision: str
    width: int
    labels: tuple[str, ...]
    max_tokens: int
    prompts: dict[str, str]
    error: float = 0.0
    """The export's squared error, as a share of the variance of the original's outputs."""


class Checksum(BaseModel, frozen=True):
    size: int
    sha256: str


class Manifest(BaseModel, frozen=True):
    """The record of one publication."""

    publication: str
    """Random, so that a repaired entry is told from the damaged one that it replaced."""
    folder_stamp: str | None
    revision: str | None = None
    """The hub's commit, if one was asked for."""
    description: Description
    files: dict[str, Checksum]


@dataclass(frozen=True, slots=True)
class Source:
    """Where a model comes from."""

    location: str
    is_folder: bool

    @classmethod
    def named(cls, name: str) -> "Source":
        # The spelling decides. A server starts in any repository, and a folder there
        # must not be able to stand in for a hub model of the same name.
        if name.startswith((".", "~")) or Path(name).anchor:
            # Unlike pathlib's, these two never raise.
            return cls(os.path.realpath(os.path.expanduser(name)), is_folder=True)  # noqa: PTH111
        return cls(name, is_folder=False)

    @property
    def is_adapter(self) -> bool:
        """Whether it holds only trained changes to a model on the hub."""
        return self.is_folder and Path(self.location, ADAPTER).is_file()

    @property
    def revision(self) -> str | None:
        """The commit to take from the hub, or None for the latest."""
        return REVISIONS.get(self.location)

    def key(self) -> str:
        """An adapter is known by its contents, so that installations share what is made of it."""
        if not self.is_adapter:
            return self.location
        return " ".join(_checksum(path).sha256 for _, path in _files(Path(self.location)))

    def stamp(self) -> str | None:
        """A cheap value that changes when a folder's files do. None if the key says it all."""
        if not self.is_folder or self.is_adapter:
            return None
        listing = [
            (name, (status := path.stat()).st_size, status.st_mtime_ns)
            for name, path in _files(Path(self.location))
        ]
        return hashlib.sha256(ascii(listing).encode()).hexdigest()


class CacheEntry:
    """The cache's folder for one model under one runtime."""

    def __init__(self, cache: Path, source: Source, kind: ModelKind, runtime: Runtime) -> None:
        self.source = source
        self.kind = kind
        described = ascii((FORMAT, LAYOUT, source.key(), kind))
        key = hashlib.sha256(described.encode()).hexdigest()[:12]
        label = re.sub(r"[^A-Za-z0-9]+", "-", Path(source.location).name)[:40]
        self.folder = cache.absolute() / "models" / f"{label}-{runtime}-{key}"
        self.lock_path = self.folder.with_suffix(".lock")

    def current(self) -> Manifest | None:
        """The manifest, if its files have the right sizes and its source is unchanged."""
        try:
            manifest = Manifest.model_validate_json((self.folder / MANIFEST).read_bytes())
            whole = all(
                (self.folder / name).stat().st_size == checksum.size
                for name, checksum in manifest.files.items()
            )
            unchanged = manifest.folder_stamp == self.source.stamp()
            superseded = manifest.revision not in (None, self.source.revision)
            return manifest if whole and unchanged and not superseded else None
        except (OSError, ValidationError):
            return None

    def verify(self, manifest: Manifest) -> None:
        """Raise `DamagedEntry` unless every file has its recorded checksum."""
        for name, checksum in manifest.files.items():
            try:
                sound = _checksum(self.folder / name) == checksum
            except FileNotFoundError:
                sound = False
            if not sound:
                raise DamagedEntry(f"{self.folder / name} is damaged")

    @contextmanager
    def workspace(self) -> Iterator[Path]:
        """A scratch folder beside the entry. Hold the lock: this clears what others left."""
        for leftover in self.folder.parent.glob(f"{self.folder.name}.work-*"):
            shutil.rmtree(leftover, ignore_errors=True)
        # A new name each time, since a killed preparer's child may still be writing to its own.
        folder = self.folder.with_suffix(f".work-{secrets.token_hex(4)}")
        folder.mkdir()
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def publish(self, built: Path, description: Description, folder_stamp: str | None) -> Manifest:
        """Make `built`, a folder inside the workspace, the entry. Nobody sees a part of it."""
        manifest = Manifest(
            publication=secrets.token_hex(8),
            folder_stamp=folder_stamp,
            revision=self.source.revision,
            description=description,
            files={name: _checksum(path) for name, path in _files(built)},
        )
        (built / MANIFEST).write_text(manifest.model_dump_json(indent=2), encoding="utf-8")
        if self.folder.exists():
            self.folder.rename(built.with_name("replaced"))
        built.rename(self.folder)
        return manifest


def _files(folder: Path) -> list[tuple[str, Path]]:
    """Every file by its relative name. Hidden ones, such as `.git`, are no part of a model."""
    found: list[tuple[str, Path]] = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        paths = [Path(parent, name) for name in names if not name.startswith(".")]
        found += [(path.relative_to(folder).as_posix(), path) for path in paths if path.is_file()]
    return sorted(found)


def _checksum(path: Path) -> Checksum:
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
        return Checksum(size=file.tell(), sha256=digest)
