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
    """With the logits z, p = softmax(z) and the target t:

    loss = -log p_t + eps * z_t,   d loss / d z = p - (1 - eps) * one_hot(t)
    """

    @staticmethod
    def forward(
        ctx: Any, states: Tensor, weight: Tensor, bias: Tensor | None, targets: Tensor, smoothing: float
    ) -> tuple[Tensor, Tensor]:
        rows = max(256, (_CHUNK_LOGITS_ON_CPU if states.is_cpu else _CHUNK_LOGITS_ON_GPU) // len(weight))
        target_logits, surprise = weight.new_zeros(()), weight.new_zeros(())
        d_states = torch.empty_like(states)
        d_weight = torch.zeros_like(weight) if ctx.needs_input_grad[1] else None
        d_bias = None if bias is None else torch.zeros_like(bias)
        for start in range(0, len(states), rows):
            chunk, expected = states[start : start + rows], targets[start : start + rows, None]
            logits = functional.linear(chunk, weight, bias)  # [rows, V]
            log_p = logits.log_softmax(1, dtype=weight.dtype)
            surprise -= log_p.gather(1, expected).sum()
            target_logits += logits.gather(1, expected).sum(dtype=weight.dtype)
            d_logits = log_p.exp_().scatter_add_(1, expected, log_p.new_full(expected.shape, smoothing - 1))
            d_states[start : start + rows] = d_logits @ weight
            if d_weight is not None:
                d_weight += d_logits.T @ chunk
            if d_bias is not None:
                d_bias += d_logits.sum(0)
        ctx.gradients = d_states, d_weight, d_bias
        ctx.mark_non_differentiable(surprise)
        return surprise + smoothing * target_logits, surprise

    @staticmethod
    def backward(ctx: Any, *d_outputs: Tensor) -> tuple[Tensor | None, ...]:
        return *(None if each is None else each * d_outputs[0] for each in ctx.gradients), None, None


def _mean_logits(states: Tensor, weight: Tensor, bias: Tensor | None, spread: Spread | None) -> Tensor:
    """The sum over the tokens of u . z. It needs no logits, since u . (W h + b) = (u W) . h + u . b."""
    shares = weight.new_full((1, len(weight)), 1 / len(weight)) if spread is None else spread.shares
    ways = states.new_zeros(len(states), dtype=torch.long) if spread is None else spread.ways
    with torch.autocast("cuda" if states.is_cuda else "cpu", enabled=False):
        total = ((shares @ weight).index_select(0, ways) * states).sum()
        return total if bias is None else total + (shares @ bias).index_select(0, ways).sum()


def projected_cross_entropy(
    states: Tensor,  # [N, D]
    weight: Tensor,  # [V, D]
    bias: Tensor | None,  # [V]
    targets: Tensor,  # [N]
    smoothing: float,
    spread: Spread | None = None,
) -> tuple[Tensor, Tensor]:
    """Summed over the tokens: the smoothed loss to learn from, and the plain -log p to report.

    The smoothed target is q = (1 - eps) * one_hot(t) + eps * u, where the paper's u is 1 / V. So:

        -q . log p = -log p_t + eps * z_t - eps * u . z
    """
    loss, surprise = _ProjectedCrossEntropy.apply(states, weight, bias, targets, smoothing)  # type: ignore[no-untyped-call]
    if smoothing:
        loss = loss - smoothing * _mean_logits(states, weight, bias, spread)
    return loss, surprise
