"""A model that ships as a few trained weights, to be merged into one from the hub."""

import hashlib
import json
from pathlib import Path
from typing import Any

import torch

from keepwell.domain import ModelError
from keepwell.inference.cache import ADAPTER, ModelKind, Source
from keepwell.inference.errors import cause
from keepwell.inference.worker import hub
from keepwell.inference.worker.original import Original

WEIGHTS = "adapter.safetensors"
MERGED = "merged"


class Adapter:
    def __init__(self, source: Source) -> None:
        self._settings = json.loads(Path(source.location, ADAPTER).read_bytes())
        self._weights = Path(source.location, WEIGHTS).read_bytes()
        self._base = Source.named(self._settings["base"])

    @property
    def digest(self) -> str:
        """Not of the merged weights, whose last bits depend on the processor."""
        described = json.dumps([self._settings, self._base.revision], sort_keys=True)
        return hashlib.sha256(described.encode() + self._weights).hexdigest()[:20]

    def merged(self, kind: ModelKind) -> Source:
        """The whole model, in the working folder."""
        if kind == "encoder":
            encoder = Original(self._base, kind, for_export=True).model
            self._add_to(encoder[0].auto_model)
            encoder.save(MERGED, create_model_card=False)
        else:
            scorer, tokenizer = self._scorer()
            self._add_to(scorer)
            scorer.save_pretrained(MERGED)
            tokenizer.save_pretrained(MERGED)
        return Source(str(Path(MERGED).absolute()), is_folder=True)

    def _scorer(self) -> tuple[Any, Any]:
        from transformers import AutoModelForSequenceClassification, AutoTokenizer

        base, config = self._base.location, dict(self._settings["config"])
        config["id2label"] = {int(column): name for column, name in config["id2label"].items()}
        fetching = {"revision": self._base.revision, "local_files_only": not hub.answers(base)}
        try:
            tokenizer = AutoTokenizer.from_pretrained(
                base, **fetching, model_max_length=self._settings["max_tokens"]
            )
            model = AutoModelForSequenceClassification.from_pretrained(
                base, **fetching, dtype=torch.float32, ignore_mismatched_sizes=True, **config
            )
        except Exception as error:  # The hub's client has no narrower base class.
            reason = f"{base} can't be fetched ({cause(error)}); check the network"
            raise ModelError(reason) from error
        return model, tokenizer

    def _add_to(self, model: Any) -> None:
        """A layer's `up` times its `down` is added to it. Any other weight is replaced."""
        from safetensors.torch import load

        trained, weights = load(self._weights), model.state_dict()
        for name, weight in trained.items():
            layer, _, part = name.rpartition(".")
            if part == "up":
                weights[f"{layer}.weight"] += weight.float() @ trained[f"{layer}.down"].float()
            elif part != "down":
                weights[name].copy_(weight)
