"""Low-rank changes to a base model, which are small enough to ship."""

import json
from collections.abc import Iterable
from pathlib import Path

import safetensors.torch
import torch
from torch import nn

from keepwell.inference.cache import ADAPTER
from keepwell.inference.worker.adapters import WEIGHTS


class LowRank(nn.Module):
    def __init__(self, layer: nn.Linear, rank: int) -> None:
        super().__init__()
        self.layer = layer
        self.down = nn.Parameter(torch.randn(rank, layer.in_features) * layer.in_features**-0.5)
        self.up = nn.Parameter(torch.zeros(layer.out_features, rank))

    def forward(self, given: torch.Tensor) -> torch.Tensor:
        return self.layer(given) + given @ self.down.T @ self.up.T


def adapt(parts: Iterable[nn.Module], rank: int) -> None:
    for parent in [module for part in parts for module in part.modules()]:
        for name, child in list(parent.named_children()):
            if isinstance(child, nn.Linear):
                setattr(parent, name, LowRank(child, rank))


def quickly() -> torch.autocast:
    """Halves the time on a processor that has bfloat16."""
    able = torch.cpu._is_avx512_bf16_supported()
    return torch.autocast("cpu", dtype=torch.bfloat16, enabled=able)


def save(model: nn.Module, folder: Path, **settings: object) -> None:
    weights = {n: w.detach().half() for n, w in model.named_parameters() if w.requires_grad}
    folder.mkdir(parents=True, exist_ok=True)
    (folder / WEIGHTS).write_bytes(safetensors.torch.save(weights))
    (folder / ADAPTER).write_text(json.dumps(settings) + "\n", encoding="utf-8")
