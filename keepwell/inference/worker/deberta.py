"""A DeBERTa classifier's layers, restated so that their export runs in half the time.

Traced as the library writes them, each layer works out the same positions and shapes again.
"""

import math
from typing import Any

import torch
from torch import nn
from transformers.modeling_outputs import BaseModelOutput


def streamline(model: Any) -> None:
    """Changes no output. Any other sort of model is left as it is."""
    for module in model.modules():
        if type(module).__name__ == "DebertaV2ForSequenceClassification":
            encoder = module.deberta.encoder
            attention = encoder.layer[0].attention.self
            both_ways = attention.relative_attention and {*attention.pos_att_type} == {"c2p", "p2c"}
            if both_ways and attention.share_att_key and encoder.conv is None:
                with torch.no_grad():
                    module.deberta.encoder = _Encoder(encoder)


class _Encoder(nn.Module):  # type: ignore[misc]
    def __init__(self, original: Any) -> None:
        super().__init__()
        attention = original.layer[0].attention.self
        self._heads, self._span = attention.num_attention_heads, attention.pos_ebd_size
        self._distances = original.get_rel_pos
        embedded = original.get_rel_embedding()[: 2 * self._span]
        self.layers = nn.ModuleList(_Layer(layer, embedded) for layer in original.layer)

    def forward(self, hidden: Any, mask: Any, **_: object) -> Any:
        batch, length = mask.shape
        distances = (self._distances(hidden) + self._span).clamp(0, 2 * self._span - 1)
        distances = distances.expand(batch, self._heads, length, length)
        padding = (1.0 - mask[:, None, None, :].float()) * -1e30
        for layer in self.layers:
            # The classifier reads only the first token, so the last layer finishes no other.
            hidden = layer(hidden, distances, padding, first_only=layer is self.layers[-1])
        return BaseModelOutput(last_hidden_state=hidden, hidden_states=(hidden,))


class _Layer(nn.Module):  # type: ignore[misc]
    def __init__(self, original: Any, embedded_distances: Any) -> None:
        super().__init__()
        self.original = original
        own = original.attention.self
        self._heads, self._width = own.num_attention_heads, own.attention_head_size
        parts = own.query_proj, own.key_proj, own.value_proj
        self.project = nn.Linear(own.query_proj.in_features, 3 * own.all_head_size)
        for name in ("weight", "bias"):
            joined = torch.cat([getattr(part, name) for part in parts])
            joined[: own.all_head_size] /= math.sqrt(3 * self._width)
            getattr(self.project, name).copy_(joined)
        queries, keys, _ = self._split(embedded_distances[None], 1, -1)
        self.register_buffer("queries", queries.contiguous())
        self.register_buffer("keys", keys.transpose(2, 3).contiguous())

    def forward(self, hidden: Any, distances: Any, padding: Any, *, first_only: bool) -> Any:
        batch, _, length, _ = distances.shape
        query, key, value = self._split(hidden, batch, length)
        if first_only:
            hidden, query, distances = hidden[:, :1], query[:, :, :1], distances[:, :, :1]
        key = key.transpose(2, 3)
        scores = query @ key + padding
        scores = scores + (query @ self.keys).gather(3, distances)
        scores = scores + (self.queries @ key).gather(2, distances)
        attended = (scores.softmax(3) @ value).transpose(1, 2)
        attended = attended.reshape(batch, -1, self._heads * self._width)
        hidden = self.original.attention.output(attended, hidden)
        return self.original.output(self.original.intermediate(hidden), hidden)

    def _split(self, hidden: Any, batch: Any, length: Any) -> Any:
        """Queries, keys and values, each by batch, head and token."""
        projected = self.project(hidden).reshape(batch, length, 3 * self._heads, self._width)
        return projected.transpose(1, 2).split(self._heads, 1)
