"""Positions that enter attention itself, in place of a table added to the embeddings."""

import math

import torch
from torch import Tensor, nn

from zhuyi.config import Architecture
from zhuyi.nn.positions import sinusoidal_positions


def fairseq_positions(length: int, width: int, start: int, device: torch.device) -> Tensor:
    """[length, width], as in NLLB: sines, then cosines, of (pos + 2) / 10000^(i / (width/2 - 1))."""
    pos = torch.arange(start, start + length, device=device)[:, None]
    angles = (pos + 2) / 10000 ** torch.linspace(0, 1, width // 2, device=device)
    return torch.cat([angles.sin(), angles.cos()], 1)


def rotate(x: Tensor, start: int) -> Tensor:
    """Rotary positions (Su et al., 2021), for queries or keys [..., T, d_k] from position `start` on.

    Each pair of features turns by the table's angle for it, so q . k depends on their distance alone.
    """
    table = sinusoidal_positions(x.shape[-2], x.shape[-1], start=start, device=x.device).to(x.dtype)
    sin, cos, even, odd = table[:, 0::2], table[:, 1::2], x[..., 0::2], x[..., 1::2]
    return torch.stack([even * cos - odd * sin, even * sin + odd * cos], dim=-1).flatten(-2)


class RelativePositions(nn.Module):
    """T5's positions (Raffel et al., 2020): each head adds to a score a number learned for that distance.

    Near distances have a bucket each; far ones share buckets that widen logarithmically.
    """

    def __init__(self, config: Architecture, *, bidirectional: bool) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(config.relative_buckets, config.heads))
        self.bidirectional = bidirectional
        self.max_distance = config.relative_max_distance

    def forward(self, queries: int, keys: int) -> Tensor:
        """The bias [H, queries, keys], the queries being the last of the keys."""
        key_positions = torch.arange(keys, device=self.weight.device)
        offsets = key_positions - key_positions[keys - queries :, None]  # positive where the key is later
        buckets = len(self.weight) // 2 if self.bidirectional else len(self.weight)
        distances = offsets.abs() if self.bidirectional else (-offsets).clamp(min=0)
        exact = buckets // 2
        growth = torch.log(distances.clamp(min=1) / exact) / math.log(self.max_distance / exact)
        far = (exact + (growth * (buckets - exact)).long()).clamp(max=buckets - 1)
        bucket = torch.where(distances < exact, distances, far)
        if self.bidirectional:
            bucket = bucket + buckets * (offsets > 0)
        return self.weight[bucket].permute(2, 0, 1)
