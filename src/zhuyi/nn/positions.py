"""Telling attention, which is blind to order, where each token stands (section 3.5)."""

import torch
from torch import Tensor


def sinusoidal_positions(
    length: int,
    d_model: int,
    *,
    start: int = 0,
    interleaved: bool = True,
    device: torch.device | None = None,
) -> Tensor:
    """The position table [length, d_model], for positions from `start` on:

        PE(pos, 2i)     = sin(pos / 10000^(2i / d_model))
        PE(pos, 2i + 1) = cos(pos / 10000^(2i / d_model))

    Not `interleaved`, the sines fill the first half and the cosines the second, as in Marian.
    """
    exact = torch.float32 if device and device.type == "mps" else torch.float64  # Apple's GPUs lack float64
    pos = torch.arange(start, start + length, dtype=exact, device=device)[:, None]
    two_i = torch.arange(0, d_model, 2, dtype=exact, device=device)
    angles = pos / 10000 ** (two_i / d_model)  # [length, d_model / 2]
    return torch.stack([angles.sin(), angles.cos()], dim=2 if interleaved else 1).flatten(1).float()
