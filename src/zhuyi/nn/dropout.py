"""Dropout (section 5.4): training zeroes features with probability p, and divides the rest by 1 - p."""

import numpy as np
import torch
from torch import Tensor, nn

_LEVELS = 1 << 16


class Dropout(nn.Dropout):
    """On a CPU, torch's own draws its mask one number at a time, which takes an eighth of a training step."""

    def forward(self, x: Tensor) -> Tensor:
        if not (self.training and 0 < self.p < 1 and x.is_cpu) or torch.compiler.is_compiling():
            return super().forward(x)
        bits = np.random.SFC64(int(torch.randint(1 << 62, ())))  # so that torch.manual_seed still decides
        dice = bits.random_raw(x.numel() // 4 + 1).view(np.uint16)[: x.numel()]
        scales = (dice >= int(self.p * _LEVELS)) * np.float32(1 / (1 - self.p))
        return x * torch.from_numpy(scales).view(x.shape).to(x.dtype)
