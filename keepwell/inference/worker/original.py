"""A model as sentence-transformers loads and runs it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sentence_transformers import CrossEncoder, SentenceTransformer

from keepwell.domain import ModelError
from keepwell.inference.cache import ModelKind, Source
from keepwell.inference.errors import cause
from keepwell.inference.loaded import Input, Matrix, Task
from keepwell.inference.worker import hub
from keepwell.inference.worker.prompts import encoder_prompts

# Attention's memory grows with the square of the length: 200 MB a layer here, 3 GB at 8,192.
MAX_TOKENS = 2048
BATCH_SIZE = 16
SCORING_HEADS = ("ForSequenceClassification", "ForCausalLM")


class Original:
    """The model on the CPU, with the prompts and length that Keepwell uses for it."""

    def __init__(self, source: Source, kind: ModelKind, *, for_export: bool) -> None:
        self.source = source
        self.kind = kind
        self.model = _load(source, kind, for_export=for_export)
        self.max_tokens = int(min(self.model.max_seq_length or MAX_TOKENS, MAX_TOKENS))
        if self.model.config is not None:
            self.model.max_seq_length = self.max_tokens
        default = self.model.prompts.get(self.model.default_prompt_name, "")
        self.tasks: tuple[Task, ...]
        if kind == "encoder":
            self.tasks = ("query", "passage")
            self.prompts = encoder_prompts(self.model.prompts, default, _short_name(source))
        else:
            self.tasks = ("pair",)
            self.prompts = {"pair": default}
            _require_scoring_head(self.model)

    def run(self, task: Task, inputs: Sequence[Input]) -> Matrix:
        arguments = {"prompt": self.prompts[task], "batch_size": BATCH_SIZE}
        if task == "pair":
            output = self.model.predict(inputs, activation_fn=torch.nn.Identity(), **arguments)
        elif task == "query":
            output = self.model.encode_query(inputs, **arguments)
        else:
            output = self.model.encode_document(inputs, **arguments)
        return np.asarray(output, np.float32).reshape(len(inputs), -1)

    def labels(self, width: int) -> tuple[str, ...]:
        """The name of each of a pair scorer's `width` outputs."""
        if self.kind == "encoder":
            return ()
        names = self.model.config.id2label
        return tuple(str(names.get(column, f"LABEL_{column}")) for column in range(width))


def _load(source: Source, kind: ModelKind, *, for_export: bool) -> Any:
    # Weights that a checkpoint lacks are drawn at random, and must be the same every time.
    torch.manual_seed(0)
    # Tracing follows only the plain form of attention, and int8 is made from float32.
    exportable = {"attn_implementation": "eager", "dtype": torch.float32}
    online = not source.is_folder and hub.answers(source.location)
    try:
        return (SentenceTransformer if kind == "encoder" else CrossEncoder)(
            source.location,
            revision=source.revision,
            device="cpu",
            trust_remote_code=False,
            local_files_only=not online,
            model_kwargs=exportable if for_export else None,
        ).eval()
    except Exception as error:  # Each architecture and file format fails in its own way.
        if "trust_remote_code" in str(error):
            reason = "it needs code of its own, which Keepwell never runs; choose another model"
        elif source.is_folder:
            reason = f"its folder holds no usable model ({cause(error)}); check its files"
        elif online:
            reason = (
                f"it can't be fetched from the model hub ({cause(error)}); check the name in "
                "[models], and start a folder's path with /, ./ or ~"
            )
        else:
            reason = (
                "it isn't downloaded and the model hub can't be reached; check the network and "
                "the name in [models], or name a folder that starts with /, ./ or ~"
            )
        raise ModelError(reason) from error


def _short_name(source: Source) -> str:
    """What the model is called. A snapshot in the hub's cache is named two folders up."""
    parts = Path(source.location).parts
    return parts[-3] if len(parts) > 2 and parts[-2] == "snapshots" else parts[-1]


def _require_scoring_head(model: Any) -> None:
    # Given an encoder, sentence-transformers adds a random head and scores with that.
    architectures = model.config.architectures or ()
    if len(model) == 1 and not any(name.endswith(SCORING_HEADS) for name in architectures):
        raise ModelError("it is not a cross-encoder; name one in [models]")
