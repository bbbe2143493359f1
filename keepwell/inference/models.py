"""The way to a model: ask `Models` for it by name, then `get` or `prepare` it.

Importing this module loads no runtime, and this process never imports torch.
"""

import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Generic, TypeVar, cast

from keepwell.domain import ModelError
from keepwell.inference.cache import CacheEntry, DamagedEntry, Manifest, ModelKind, Source
from keepwell.inference.children import STOPPED, Children
from keepwell.inference.errors import cause
from keepwell.inference.loaded import Encoder, LoadedModel, ModelBackend, PairScorer
from keepwell.inference.onnx_backend import OnnxBackend, import_libraries
from keepwell.inference.options import ModelOptions
from keepwell.inference.preparation import prepare_entry
from keepwell.inference.threads import Threads
from keepwell.inference.torch_backend import TorchBackend

__all__ = ["Adapted", "Encoder", "Model", "ModelOptions", "Models", "PairScorer"]

T = TypeVar("T", covariant=True)

# Long enough to load a small model on a busy machine, so that a first recall is semantic.
PATIENCE_SECONDS = 5.0
CLOSE_POLL_SECONDS = 0.1


class _Host:
    """What the models of one `Models` share."""

    def __init__(self, options: ModelOptions) -> None:
        # A subclass may carry other settings, which are none of a child's business.
        self.options = ModelOptions(
            runtime=options.runtime, device=options.device, threads=options.threads
        )
        self.children = Children()
        self.threads = Threads(options.threads)
        self.runtime_problem: str | None = None

    def import_runtime(self) -> None:
        if self.options.runtime == "onnx" and self.runtime_problem is None:
            try:
                import_libraries()
            except ModelError as error:
                self.runtime_problem = str(error)

    def check(self) -> None:
        """Raise `ModelError` if no model could run."""
        if self.children.closed.is_set():
            raise ModelError(STOPPED)
        self.import_runtime()
        if self.runtime_problem:
            raise ModelError(self.runtime_problem)

    def load(self, entry: CacheEntry, manifest: Manifest) -> LoadedModel:
        self.check()
        entry.verify(manifest)
        backend: ModelBackend
        if self.options.runtime == "onnx":
            backend = OnnxBackend(entry.folder, self.threads)
        else:
            backend = TorchBackend(entry, manifest.description, self.options, self.children)
        # Another process may have replaced the files, and their vectors need their own identity.
        if entry.current() != manifest:
            backend.close()
            raise DamagedEntry(f"{entry.folder} changed while it was being loaded")
        return LoadedModel(manifest.description, backend)


class _Loading:
    """One attempt to load one publication, in a thread of its own."""

    def __init__(self, host: _Host, entry: CacheEntry, manifest: Manifest) -> None:
        self.manifest = manifest
        self.patience_ends = time.monotonic() + PATIENCE_SECONDS
        self.finished = threading.Event()
        self.model: LoadedModel | None = None
        self.error: ModelError | None = None
        # No daemon: one that returns from native code while Python exits aborts the process.
        threading.Thread(
            target=self._load, args=(host, entry), name="keepwell-load-model", daemon=False
        ).start()

    def _load(self, host: _Host, entry: CacheEntry) -> None:
        try:
            self.model = host.load(entry, self.manifest)
        except DamagedEntry as error:
            self.error = DamagedEntry(f"{error}; preparing the model again repairs it")
        except ModelError as error:
            self.error = error
        except Exception as error:  # noqa: BLE001 - the runtimes have no narrower base class
            # Sound files that won't load were most likely exported for another ONNX Runtime.
            self.error = DamagedEntry(
                f"it won't load ({cause(error)}); prepare it again, "
                'or set runtime = "torch" in [models]'
            )
        finally:
            self.finished.set()

    @property
    def died(self) -> bool:
        """Whether it loaded, and its worker has since ended."""
        return self.model is not None and not self.model.backend.alive


class Model(Generic[T]):
    """A model that may not be ready yet. Thread-safe."""

    def __init__(self, name: str, entry: CacheEntry, host: _Host) -> None:
        self.name = name
        self._entry = entry
        self._host = host
        self._lock = threading.Lock()
        self._loading: _Loading | None = None
        self._preparation_error: ModelError | None = None

    @property
    def prepared(self) -> bool:
        """Whether the cache holds it. Cheap: damage that keeps a file's size shows on loading."""
        return self._usable_manifest() is not None

    @property
    def identity(self) -> str | None:
        """What its vectors are stored under, once it is prepared. It needn't be loaded."""
        manifest = self._usable_manifest()
        return manifest.description.identity if manifest else None

    @property
    def problem(self) -> str | None:
        """The cause and remedy, in one line, if the last preparation or load failed."""
        loading = self._loading
        reason = (
            self._host.runtime_problem
            or self._preparation_error
            or (loading.error if loading else None)
        )
        return self._explain(reason) if reason else None

    def get(self) -> T | None:
        """The model, or None if it is unprepared, broken or slow to load. Never prepares.

        Callers wait only during the first seconds of a load, so a slow one holds nobody up.
        """
        self.preload()
        loading = self._loading
        if loading is None or self._host.children.closed.is_set():
            return None
        loading.finished.wait(max(0.0, loading.patience_ends - time.monotonic()))
        return None if loading.died else cast("T | None", loading.model)

    def preload(self) -> None:
        """Starts loading it, if it is prepared, and doesn't wait."""
        loading = self._loading
        wanted = loading is None or loading.error or loading.died
        if not wanted or self._host.children.closed.is_set():
            return
        if manifest := self._usable_manifest():
            self._start_loading(manifest, retry=False)

    def prepare(self, progress: Callable[[str], None] | None = None) -> T:
        """The model, after preparing, repairing and loading it as needed. Raises `ModelError`."""

        def report(step: str) -> None:
            if progress:
                progress(f"{self.name}: {step}")

        try:
            self._host.check()
            try:
                model = self._prepare_and_load(report)
            except DamagedEntry:
                report("repairing the cached copy")
                model = self._prepare_and_load(report)
        except ModelError as error:
            self._preparation_error = error
            raise ModelError(self._explain(error)) from error
        self._preparation_error = None
        return cast("T", model)

    def _prepare_and_load(self, report: Callable[[str], None]) -> LoadedModel:
        host = self._host
        manifest = self._usable_manifest() or prepare_entry(
            self._entry, host.options, host.children, report, self._damaged_publication()
        )
        loading = self._start_loading(manifest, retry=True)
        while not loading.finished.wait(CLOSE_POLL_SECONDS):
            if host.children.closed.is_set():
                raise ModelError(STOPPED)
        if loading.model is None:
            raise loading.error or ModelError("loading was interrupted; try again")
        return loading.model

    def _start_loading(self, manifest: Manifest, *, retry: bool) -> _Loading:
        """The attempt to load `manifest`. A failed one is repeated only with `retry`."""
        with self._lock:
            last = self._loading
            if last and last.manifest == manifest and not (last.died or (retry and last.error)):
                return last
            if last and last.model:
                last.model.backend.close()
            self._preparation_error = None
            self._loading = _Loading(self._host, self._entry, manifest)
            return self._loading

    def _usable_manifest(self) -> Manifest | None:
        manifest = self._entry.current()
        if manifest and manifest.publication != self._damaged_publication():
            return manifest
        return None

    def _damaged_publication(self) -> str | None:
        loading = self._loading
        if loading and isinstance(loading.error, DamagedEntry):
            return loading.manifest.publication
        return None

    def _explain(self, reason: str | ModelError) -> str:
        return f'model "{self.name}": {reason}'


class Adapted(Model[Encoder]):
    """Another encoder's model, seen through a wrapper. The two share their loading."""

    def __init__(self, model: Model[Encoder], wrap: Callable[[Encoder], Encoder]) -> None:
        self.name, self._model, self._wrap = model.name, model, wrap

    @property
    def prepared(self) -> bool:
        return self._model.prepared

    @property
    def identity(self) -> str | None:
        return self._model.identity

    @property
    def problem(self) -> str | None:
        return self._model.problem

    def get(self) -> Encoder | None:
        encoder = self._model.get()
        return encoder and self._wrap(encoder)

    def preload(self) -> None:
        self._model.preload()

    def prepare(self, progress: Callable[[str], None] | None = None) -> Encoder:
        return self._wrap(self._model.prepare(progress))


class Models:
    """The models of one process, prepared into `cache`, which processes may share."""

    def __init__(self, cache: Path, options: ModelOptions) -> None:
        self._cache = cache
        self._host = _Host(options)
        self.ahead = self._host.threads.ahead
        self._lock = threading.Lock()
        self._models: dict[tuple[ModelKind, str], Model[LoadedModel]] = {}

    def encoder(self, name: str) -> Model[Encoder]:
        """An encoder by hub name, or by a folder that is absolute or starts with `.` or `~`."""
        return self._model("encoder", name)

    def pair_scorer(self, name: str) -> Model[PairScorer]:
        """A cross-encoder, named as for `encoder`."""
        return self._model("pair_scorer", name)

    def import_runtime(self) -> None:
        """Import every native module that serving needs. A failure becomes each model's problem.

        Call it before reading stdin: on Windows a first native import can hang after that.
        """
        self._host.import_runtime()

    def close(self) -> None:
        """End every child now. A blocked `prepare` raises `ModelError`, and `get` gives None."""
        self._host.children.close()

    def _model(self, kind: ModelKind, name: str) -> Model[LoadedModel]:
        with self._lock:
            if (kind, name) not in self._models:
                entry = CacheEntry(
                    self._cache, Source.named(name), kind, self._host.options.runtime
                )
                self._models[kind, name] = Model(name, entry, self._host)
            return self._models[kind, name]
