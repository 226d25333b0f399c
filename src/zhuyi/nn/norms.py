"""LayerNorm(x) = (x - mean) / sqrt(variance + eps) * gain + bias (section 3.1)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from zhuyi.config import Architecture
from zhuyi.nn.layout import Layout


class LayerNorm(nn.Module):
    """The mean and the variance are over each token's own features."""

    def __init__(self, config: Architecture, *, causal: bool) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.ones(config.d_model))
        self.bias = None if config.norm == "rms" else nn.Parameter(torch.zeros(config.d_model))
        self.epsilon = config.norm_epsilon
        self.causal = causal

    def forward(self, x: Tensor, layout: Layout) -> Tensor:
        return functional.layer_norm(x, self.weight.shape, self.weight, self.bias, self.epsilon)
