"""Running an exported model with ONNX Runtime, in this process."""

import math
import os
import threading
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from keepwell.domain import ModelError
from keepwell.inference.errors import cause
from keepwell.inference.loaded import Input, Matrix, Task
from keepwell.inference.pieces import TEXTS, Pieces, Tokens, mapped
from keepwell.inference.threads import Threads

GRAPH = "model.onnx"
WEIGHTS = "weights.bin"
"""Mapped rather than read, so that processes share them."""
TOKENIZER = "tokenizer.json"
FEEDING = "feeding.json"
TABLE = "table.npy"
"""Each token's vector. A text needs few of its rows, so it stays on disk and is an input."""

# Padded tokens in one batch. Larger batches take more memory and are no faster on a CPU.
BATCH_TOKENS = 256
# Each run needs its own working memory, which ONNX Runtime never gives back.
CONCURRENT_RUNS = 4
# A smaller model's steps are over before a second thread has woken. Its texts are shared out.
LARGE_BYTES = 128 * 2**20

_parsing = threading.Lock()


class Feeding(BaseModel):
    """How texts become the graph's inputs."""

    prompts: dict[str, str]
    unpooled_tokens: dict[str, int]
    """For each task, how many leading tokens pooling leaves out because they are the prompt."""
    pad_id: int


def import_libraries() -> tuple[Any, Any]:
    """The `onnxruntime` and `tokenizers` modules, with telemetry off."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
    try:
        import mmap  # noqa: F401  numpy would import it late, which can hang Windows

        import onnxruntime
        import tokenizers
    except (ImportError, OSError) as error:
        raise ModelError(
            f"ONNX Runtime can't be loaded ({cause(error)}); "
            'reinstall onnxruntime and tokenizers, or set runtime = "torch" in [models]'
        ) from error
    # On Windows events go through the system, whatever the variable says.
    onnxruntime.disable_telemetry_events()
    return onnxruntime, tokenizers


class OnnxBackend:
    """The graph, tokenizer and feeding instructions in one folder."""

    alive = True

    def __init__(self, folder: Path, threads: Threads) -> None:
        onnxruntime, tokenizers = import_libraries()
        options = onnxruntime.SessionOptions()
        size = sum(one.stat().st_size for one in folder.iterdir() if one.name in (GRAPH, WEIGHTS))
        options.intra_op_num_threads = threads.count if size > LARGE_BYTES else 1
        self._threads = Threads(1) if size > LARGE_BYTES else threads
        options.log_severity_level = 4
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.add_session_config_entry("session.inter_op.allow_spinning", "0")
        # A memory plan is kept for each input shape, and here nearly every shape is new.
        options.enable_mem_pattern = False
        # The export has done that.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        # As bytes, since the folder's name need not be UTF-8.
        options.add_session_config_entry(
            "session.model_external_initializers_file_folder_path", os.fsencode(folder.absolute())
        )
        self._session = onnxruntime.InferenceSession(
            (folder / GRAPH).read_bytes(),
            options,
            providers=["CPUExecutionProvider"],
            # The fallback prints to stdout, and there is no other provider to fall back on.
            enable_fallback=0,
        )
        # Kept only for that fallback, this copy of the file would double the model's memory.
        self._session._model_bytes = None
        with _parsing:  # or two models that load side by side would each parse the one they share
            tokenizer = _tokenizer((folder / TOKENIZER).read_bytes())
        lean = (folder / TEXTS).exists() and Pieces(tokenizers, tokenizer, folder)
        self._tokenize = lean.tokenize if lean else tokenizer.encode_batch_fast
        self._table = mapped(folder / TABLE)
        self._feeding = Feeding.model_validate_json((folder / FEEDING).read_bytes())
        self._input_names = [graph_input.name for graph_input in self._session.get_inputs()]
        self._runs = threading.BoundedSemaphore(CONCURRENT_RUNS)

    def run(self, task: Task, inputs: Sequence[Input]) -> Matrix:
        prompt = self._feeding.prompts[task]
        prompted = [
            prompt + item if isinstance(item, str) else (prompt + item[0], item[1])
            for item in inputs
        ]
        try:
            encodings = self._tokenize(prompted)
            lengths = [len(encoding.ids) for encoding in encodings]
            plan = list(batches(lengths, math.ceil(len(lengths) / self._threads.count)))
            outputs = self._threads.each(
                [partial(self._run_batch, task, [encodings[row] for row in rows]) for rows in plan]
            )
        except Exception as error:  # Neither library has a narrower base class for its errors.
            raise ModelError(
                f'the model failed ({cause(error)}); set runtime = "torch" in [models]'
            ) from error
        order = np.argsort([row for rows in plan for row in rows])
        return np.asarray(np.concatenate(outputs)[order], np.float32)

    def close(self) -> None:
        """There is no process to release."""

    def _run_batch(self, task: Task, encodings: Sequence[Tokens]) -> Any:
        feed = {
            "input_ids": _padded([e.ids for e in encodings], self._feeding.pad_id),
            "attention_mask": _padded([[1] * len(e.ids) for e in encodings], 0),
            "token_type_ids": _padded([e.type_ids for e in encodings], 0),
        }
        feed["pooling_mask"] = feed["attention_mask"].copy()
        feed["pooling_mask"][:, : self._feeding.unpooled_tokens[task]] = 0
        given = {**feed, TABLE: self._table}
        with self._runs:
            return self._session.run(None, {name: given[name] for name in self._input_names})[0]


@lru_cache(maxsize=4)
def _tokenizer(described: bytes) -> Any:
    """Most of the default models have the same one as another."""
    return import_libraries()[1].Tokenizer.from_buffer(described)


def batches(lengths: Sequence[int], most: int) -> Iterator[list[int]]:
    """Positions grouped by length, within `BATCH_TOKENS` once padded. A longer one goes alone."""
    batch: list[int] = []
    for row in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and (len(batch) == most or (len(batch) + 1) * lengths[row] > BATCH_TOKENS):
            yield batch
            batch = []
        batch.append(row)
    if batch:
        yield batch


def _padded(rows: Sequence[Sequence[int]], padding: int) -> NDArray[np.int64]:
    # At least one column: a tokenizer without special tokens makes nothing of an empty text.
    matrix = np.full((len(rows), max(1, *map(len, rows))), padding, np.int64)
    for target, row in zip(matrix, rows, strict=True):
        target[: len(row)] = row
    return matrix
