"""From token ids to vectors that know their place (sections 3.4 and 3.5)."""

import math

import torch
from torch import Tensor, nn

from zhuyi.config import Architecture
from zhuyi.nn.layout import Layout
from zhuyi.nn.observer import Observer
from zhuyi.nn.positions import sinusoidal_positions
from zhuyi.nn.variants.positions import fairseq_positions


def adapter(width: int, due: int) -> nn.Module:
    """A linear layer between two widths, where they differ."""
    return nn.Identity() if width == due else nn.Linear(width, due, bias=False)


class Input(nn.Module):
    """x = E[id] * sqrt(d_model) + PE(pos)

    The table E is handed in, because one table may serve both sides and the output layer.
    """

    def __init__(self, config: Architecture, table_width: int) -> None:
        super().__init__()
        self.config = config
        self.projection = adapter(table_width, config.token_width)
        is_learned = config.positions == "learned"
        self.positions = nn.Embedding(config.max_positions, config.table_width) if is_learned else None
        self.norm = nn.LayerNorm(config.d_model, config.norm_epsilon) if config.embedding_norm else None

    def forward(
        self, ids: Tensor, table: nn.Embedding, start: int, layout: Layout, observer: Observer
    ) -> Tensor:
        """For `ids` [B, T] whose first column is at position `start`."""
        x = observer("embeddings", self.projection(self._look_up(table, ids)))  # [B, T, D]
        if self.config.has_position_table:
            positions = observer("positions", self._position_table(start, ids).to(x.dtype))  # [T, D]
            if self.config.position_mode == "add":
                x = x + positions
            else:
                x = torch.cat([x, positions.expand(len(x), -1, -1)], dim=-1)
        return layout.pack(observer("input", self.norm(x) if self.norm else x))

    def _look_up(self, table: nn.Embedding, ids: Tensor) -> Tensor:
        rows: Tensor = table(ids)
        return rows * math.sqrt(table.embedding_dim) if self.config.scale_embeddings else rows

    def _position_table(self, start: int, ids: Tensor) -> Tensor:
        config, length = self.config, ids.shape[1]
        if config.positions == "sinusoidal_fairseq":
            return fairseq_positions(length, config.table_width, start, ids.device)
        if self.positions is None:
            interleaved = config.positions == "sinusoidal"
            return sinusoidal_positions(
                length, config.table_width, start=start, interleaved=interleaved, device=ids.device
            )
        # A learned table has an end. Whatever lies past it shares the last row.
        places = torch.arange(start, start + length, device=ids.device)
        return self._look_up(self.positions, places.clamp(max=config.max_positions - 1))
