"""Starting quickly, for the commands that a client waits for."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def importing() -> Iterator[None]:
    """Surrounds a process's heavy imports. What it changes lasts, so a library mustn't use it."""
    # NumPy's products are small here, and its helpers would spin on a core after each.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.disable()  # modules are never garbage, so no collection need visit them, now or later
    try:
        from pydantic import BaseModel

        # The SDK alone defines hundreds of models, and a process uses few of them.
        BaseModel.model_config["defer_build"] = True
        yield
    finally:
        gc.freeze()
        gc.enable()
