"""Norms that differ from the paper's in what the mean and the variance are over.

None of them lets padding, or in the decoder a later position, touch a token.
"""

import torch
from torch import Tensor
from torch.nn import functional

from zhuyi.config import Architecture
from zhuyi.nn.layout import Layout
from zhuyi.nn.norms import LayerNorm

_RUNNING_SHARE = 0.1  # of each batch, in batch norm's running averages


def _precise(x: Tensor) -> Tensor:
    """Sums of squares need more than 16 bits."""
    return x.to(torch.promote_types(x.dtype, torch.float32))


class _Pooling(LayerNorm):
    def _standardised(self, x: Tensor, mean: Tensor, variance: Tensor) -> Tensor:
        return self._scaled((x - mean) * (variance + self.epsilon).rsqrt()).to(x.dtype)

    def _scaled(self, standard: Tensor) -> Tensor:
        return standard * self.weight + (0 if self.bias is None else self.bias)


class RMSNorm(LayerNorm):
    """x / sqrt(mean(x^2) + eps) * gain: nothing is subtracted, and there is no bias."""

    def forward(self, x: Tensor, layout: Layout) -> Tensor:
        return functional.rms_norm(x, list(self.weight.shape), self.weight, self.epsilon)


class GroupNorm(_Pooling):
    """Over each group of a token's own features. Unlike the one for pictures, it pools no positions."""

    def __init__(self, config: Architecture, *, causal: bool) -> None:
        super().__init__(config, causal=causal)
        self.groups = config.norm_groups

    def forward(self, x: Tensor, layout: Layout) -> Tensor:
        grouped = torch.unflatten(x, -1, (self.groups, -1))
        standard = functional.layer_norm(grouped, grouped.shape[-1:], eps=self.epsilon)
        return self._scaled(standard.flatten(-2))


class InstanceNorm(_Pooling):
    """For each feature, over a sentence's real tokens; in the decoder, over those read so far.

    One imaginary token of mean 0 and variance 1 is counted too, or a first token would always come out as 0.
    """

    def forward(self, x: Tensor, layout: Layout) -> Tensor:
        padded = layout.pad(x)  # [B, T, D]
        powers = torch.stack([torch.ones_like(padded), padded, _precise(padded) ** 2], dim=2)  # [B, T, 3, D]
        if layout.is_real is not None:
            powers = powers * layout.is_real[:, :, None, None]
        totals = powers.cumsum(1) if self.causal else powers.sum(1, keepdim=True)
        if layout.carried is not None:
            totals = totals + layout.carried.get(self, 0)
            layout.carried[self] = totals[:, -1:]
        count, total, squares = totals.unbind(2)
        mean = total / (count + 1)
        return layout.pack(self._standardised(padded, mean, (squares + 1) / (count + 1) - mean**2))


class BatchNorm(_Pooling):
    """For each feature, over all the real tokens of a training batch; afterwards, by running averages.

    A batch's own statistics would tell the decoder of later positions, so it always uses those averages.
    """

    running_mean: Tensor
    running_variance: Tensor

    def __init__(self, config: Architecture, *, causal: bool) -> None:
        super().__init__(config, causal=causal)
        self.register_buffer("running_mean", torch.zeros(config.d_model))
        self.register_buffer("running_variance", torch.ones(config.d_model))

    def forward(self, x: Tensor, layout: Layout) -> Tensor:
        mean, variance = self.running_mean, self.running_variance
        if self.training:
            batch_variance, batch_mean = torch.var_mean(_precise(layout.real_tokens(x)), dim=0, correction=0)
            self.running_mean = mean.lerp(batch_mean.detach(), _RUNNING_SHARE)
            self.running_variance = variance.lerp(batch_variance.detach(), _RUNNING_SHARE)
            if not self.causal:
                mean, variance = batch_mean, batch_variance
        return self._standardised(x, mean, variance)


_NORMS = {
    "layer": LayerNorm,
    "rms": RMSNorm,
    "group": GroupNorm,
    "instance": InstanceNorm,
    "batch": BatchNorm,
}


def make_norm(config: Architecture, *, causal: bool) -> LayerNorm:
    return _NORMS[config.norm](config, causal=causal)
