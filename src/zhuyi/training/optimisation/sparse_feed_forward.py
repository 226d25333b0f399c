"""The feed-forward network, without its multiplications by zero.

As training goes on, ReLU comes to leave only a few percent of the hidden layer above zero. Of the six matrix
products in a step forwards and back, five then need only those entries. The result is the same.
"""

import warnings
from typing import Any, NamedTuple, cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from zhuyi.nn.layers import FeedForward
from zhuyi.nn.observer import UNOBSERVED, Observer

_MOST_ACTIVE_SHARE = {torch.float32: 0.15, torch.bfloat16: 0.1}  # beyond it, dense products are quicker


class _Entries(NamedTuple):
    """Where a matrix is not zero, a row after another."""

    starts: Tensor  # [rows + 1] each row's first entry
    columns: Tensor  # [entries]

    @classmethod
    def of(cls, rows: Tensor, columns: Tensor, height: int) -> "_Entries":
        return cls(torch.searchsorted(rows, torch.arange(height + 1)), columns)

    def times(self, values: Tensor, dense: Tensor) -> Tensor:
        """The matrix with these values, times `dense`: each row is a weighted sum of rows of `dense`."""
        rows = dense.to(values.dtype).contiguous()  # in bfloat16, twice as many fit the processor's cache
        return functional.embedding_bag(
            self.columns, rows, self.starts, mode="sum", per_sample_weights=values, include_last_offset=True
        )


class _ActiveOnly(torch.autograd.Function):
    """y = h W_2^T, where h = max(0, x W_1^T) is [N, F], and is given by its `values` at `active`.

    dh = (dy W_2) where h > 0,   dx = dh W_1,   dW_1 = dh^T x,   dW_2 = (h^T dy)^T
    """

    @staticmethod
    def forward(
        ctx: Any, x: Tensor, expand: Tensor, contract: Tensor, active: Tensor, values: Tensor
    ) -> Tensor:
        tokens = active // len(expand)
        by_token = _Entries.of(tokens, active - tokens * len(expand), len(x))
        contract = contract.detach().T.contiguous()  # [F, D]
        ctx.save_for_backward(x, expand, contract, values, tokens, *by_token)
        return by_token.times(values, contract)

    @staticmethod
    def backward(ctx: Any, *d_outputs: Tensor) -> tuple[Tensor | None, ...]:
        x, expand, contract, values, tokens, starts, units = (tensor.detach() for tensor in ctx.saved_tensors)
        d_y = d_outputs[0].contiguous()  # [N, D]
        with warnings.catch_warnings(action="ignore"):  # that sparse tensors are in beta
            hidden = torch.sparse_csr_tensor(
                starts, units, values.float(), (len(x), len(expand)), check_invariants=False
            )
        d_values = (
            torch.sparse.sampled_addmm(hidden, d_y.float(), contract.T, beta=0).values().to(values.dtype)
        )
        # NumPy sorts 16-bit numbers by their digits, many times faster than any others.
        order = torch.from_numpy(units.numpy().astype(np.min_scalar_type(len(expand))).argsort(kind="stable"))
        by_unit = _Entries.of(units.index_select(0, order), tokens.index_select(0, order), len(expand))
        return (
            _Entries(starts, units).times(d_values, expand),
            by_unit.times(d_values.index_select(0, order), x),
            by_unit.times(values.index_select(0, order), d_y).float().T,
            None,
            None,
        )


class SparseFeedForward(nn.Module):
    """Takes the place of a `FeedForward` with ReLU and no biases, on a CPU and for packed tokens [N, D]."""

    def __init__(self, dense: FeedForward) -> None:
        super().__init__()
        self.expand, self.contract = dense.expand, dense.contract

    def forward(self, x: Tensor, *, observer: Observer = UNOBSERVED) -> Tensor:
        hidden: Tensor = self.expand(x).relu_()  # [N, F]
        # NumPy finds the entries several times faster than torch. It has no bfloat16, but zero is zero.
        flat = hidden.detach().flatten()
        is_active = flat.view(torch.int16 if flat.itemsize == 2 else flat.dtype).numpy() != 0
        if np.count_nonzero(is_active) > _MOST_ACTIVE_SHARE[flat.dtype] * len(flat):
            return cast(Tensor, self.contract(hidden))
        active = torch.from_numpy(np.flatnonzero(is_active))
        values = flat.index_select(0, active)
        return cast(Tensor, _ActiveOnly.apply(x, self.expand.weight, self.contract.weight, active, values))  # type: ignore[no-untyped-call]


def skip_zeros(network: nn.Module) -> None:
    """Swap each feed-forward network that is of the plain kind for a sparse one with the same weights."""
    for layer in list(network.modules()):
        dense = getattr(layer, "feed_forward", None)
        if isinstance(dense, FeedForward) and dense.activation is functional.relu:  # noqa: SIM102
            if dense.gate is None and dense.expand.bias is None:
                layer.feed_forward = SparseFeedForward(dense)
