"""What the child does for each request."""

import base64
from collections.abc import Callable
from pathlib import Path

import torch

from keepwell.domain import ModelError
from keepwell.inference.cache import FORMAT, Description, Source
from keepwell.inference.errors import cause
from keepwell.inference.messages import Load, Loaded, Output, Prepare, Prepared, Reply, Request
from keepwell.inference.worker.adapters import Adapter
from keepwell.inference.worker.fingerprint import fingerprint
from keepwell.inference.worker.hub import clear_abandoned_downloads
from keepwell.inference.worker.original import Original
from keepwell.inference.worker.probes import PROBES


class Jobs:
    def __init__(self, progress: Callable[[str], None]) -> None:
        self._progress = progress
        self._loaded: Original | None = None

    def answer(self, request: Request) -> Reply:
        if isinstance(request, Prepare):
            return Prepared(description=self._prepare(request))
        if isinstance(request, Load):
            self._loaded = _load(request)
            return Loaded()
        assert self._loaded, "the parent loads a model before it runs one"
        output = self._loaded.run(request.task, request.inputs)
        return Output(matrix=base64.b64encode(output.tobytes()).decode())

    def _prepare(self, request: Prepare) -> Description:
        source, runtime = request.source, request.options.runtime
        torch.set_num_threads(request.options.threads)
        self._progress("reading it" if source.is_folder else "downloading it")
        if not source.is_folder:
            clear_abandoned_downloads(source.location)
        if adapter := Adapter(source) if source.is_adapter else None:
            source = adapter.merged(request.kind)
        original = Original(source, request.kind, for_export=runtime == "onnx")
        digest = adapter.digest if adapter else fingerprint(original)
        output = Path(request.output)
        output.mkdir()
        if runtime == "onnx":
            # Only here, so that the torch runtime works where ONNX Runtime won't load.
            from keepwell.inference.worker.export import export

            precision, error = export(original, output, request.options.threads, self._progress)
        else:
            # A copy of its own, so that the weights can't change under their identity.
            self._progress("copying it to the cache")
            original.model.save(str(output), create_model_card=False)
            precision, error = "original", 0.0
        task = original.tasks[0]
        width = original.run(task, PROBES[task][:1]).shape[1]
        return Description(
            identity=f"{runtime}{FORMAT}-{precision}-{digest}",
            precision=precision,
            width=width,
            labels=original.labels(width),
            max_tokens=original.max_tokens,
            prompts=original.prompts,
            error=error,
        )


def _load(request: Load) -> Original:
    torch.set_num_threads(request.options.threads)
    original = Original(Source(request.folder, is_folder=True), request.kind, for_export=False)
    # The cached copy has lost the name by which missing prompts are recognised.
    original.prompts = request.description.prompts
    device = request.options.device
    try:
        # Half precision is slow on most CPUs.
        original.model.to(device, torch.float32 if device == "cpu" else None)
    except (AssertionError, ImportError, RuntimeError) as error:
        raise ModelError(
            f'device "{device}" can\'t be used ({cause(error)}); set device = "cpu" in [models]'
        ) from error
    return original
