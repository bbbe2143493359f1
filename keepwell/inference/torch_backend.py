"""Running a model with torch, in a worker process."""

import base64
from collections.abc import Sequence

import numpy as np

from keepwell.inference.cache import CacheEntry, Description
from keepwell.inference.children import OFFLINE, Children
from keepwell.inference.loaded import Input, Matrix, Task
from keepwell.inference.messages import Load, Loaded, Output, RunModel
from keepwell.inference.options import ModelOptions


class TorchBackend:
    """The parent's end of a worker that holds one model."""

    def __init__(
        self, entry: CacheEntry, description: Description, options: ModelOptions, children: Children
    ) -> None:
        self._child = children.start(entry.folder.parent, OFFLINE)
        # A relative path, so that native code never meets the cache's non-ASCII one.
        load = Load(
            folder=entry.folder.name, kind=entry.kind, options=options, description=description
        )
        try:
            self._child.ask(load, Loaded)
        except BaseException:
            self._child.stop()
            raise

    @property
    def alive(self) -> bool:
        return self._child.alive

    def run(self, task: Task, inputs: Sequence[Input]) -> Matrix:
        output = self._child.ask(RunModel(task=task, inputs=list(inputs)), Output)
        return np.frombuffer(base64.b64decode(output.matrix), np.float32).reshape(len(inputs), -1)

    def close(self) -> None:
        self._child.stop()
