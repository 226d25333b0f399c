"""The output layer and label-smoothed cross-entropy (section 5.4), computed together.

The logits [tokens, V] are the largest tensor in training. Here they exist only a few hundred rows at a
time, and each chunk's gradient is taken while it is still in the processor's cache.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

_CHUNK_LOGITS_ON_CPU = 1 << 20
_CHUNK_LOGITS_ON_GPU = 1 << 27


class Spread(NamedTuple):
    """Label smoothing that favours only the tokens of the language being written."""

    shares: Tensor  # [directions, V], each row adding up to 1
    ways: Tensor  # [N] each token's direction


class _ProjectedCrossEntropy(torch.autograd.Function):
    """With the smoothed target q = (1 - eps) * one_hot(target) + eps * u, where the paper's u is 1 / V:

    loss = -sum(q * log p),   d loss / d logits = p - q
    """

    @staticmethod
    def forward(
        ctx: Any,
        states: Tensor,
        weight: Tensor,
        bias: Tensor | None,
        targets: Tensor,
        smoothing: float,
        spread: Spread | None,
    ) -> tuple[Tensor, Tensor]:
        vocabulary = len(weight)
        rows = max(256, (_CHUNK_LOGITS_ON_CPU if states.is_cpu else _CHUNK_LOGITS_ON_GPU) // vocabulary)
        loss, surprise = weight.new_zeros(()), weight.new_zeros(())
        d_states = torch.empty_like(states)
        d_weight = torch.zeros_like(weight) if ctx.needs_input_grad[1] else None
        d_bias = None if bias is None else torch.zeros_like(bias)
        for start in range(0, len(states), rows):
            chunk, expected = states[start : start + rows], targets[start : start + rows, None]
            log_p = functional.linear(chunk, weight, bias).log_softmax(1, dtype=weight.dtype)  # [rows, V]
            chunk_surprise = -log_p.gather(1, expected).sum()
            surprise += chunk_surprise
            if spread is None:
                mean_log_p, u = log_p.sum() / vocabulary, log_p.new_full((), 1 / vocabulary)
            else:
                u = spread.shares.index_select(0, spread.ways[start : start + rows])  # [rows, V]
                mean_log_p = (log_p * u).sum()
            loss += (1 - smoothing) * chunk_surprise - smoothing * mean_log_p
            d_logits = log_p.exp_().sub_(u, alpha=smoothing)
            d_logits.scatter_add_(1, expected, d_logits.new_full(expected.shape, smoothing - 1))
            d_states[start : start + rows] = d_logits @ weight
            if d_weight is not None:
                d_weight += d_logits.T @ chunk
            if d_bias is not None:
                d_bias += d_logits.sum(0)
        ctx.gradients = d_states, d_weight, d_bias
        ctx.mark_non_differentiable(surprise)
        return loss, surprise

    @staticmethod
    def backward(ctx: Any, *d_outputs: Tensor) -> tuple[Tensor | None, ...]:
        return (
            *(None if gradient is None else gradient * d_outputs[0] for gradient in ctx.gradients),
            None,
            None,
            None,
        )


def projected_cross_entropy(
    states: Tensor,  # [N, D]
    weight: Tensor,  # [V, D]
    bias: Tensor | None,  # [V]
    targets: Tensor,  # [N]
    smoothing: float,
    spread: Spread | None = None,
) -> tuple[Tensor, Tensor]:
    """Summed over the tokens: the smoothed loss to learn from, and the plain -log p to report."""
    losses: tuple[Tensor, Tensor] = _ProjectedCrossEntropy.apply(
        states, weight, bias, targets, smoothing, spread
    )  # type: ignore[no-untyped-call]
    return losses
