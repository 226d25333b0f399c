"""Muon (Jordan et al., 2024): momentum, orthogonalised, to move a matrix equally far in every direction.

torch.optim.Muon always works in bfloat16, which most CPUs only emulate, and on one matrix at a time.
"""

import math
import operator
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

Polynomials = Sequence[tuple[float, float, float]]
Mapper = Callable[[Callable[[Tensor], Tensor], Tensor], Tensor]  # applies a function to a stack of matrices

# The authors', chosen for speed over exactness.
FIVE_STEPS: Polynomials = [(3.4445, -4.7750, 2.0315)] * 5
# Each is the polynomial nearest to 1 on what the one before makes of [0.01, 1], as in Amsel et al., 2025.
FOUR_STEPS: Polynomials = [
    (8.0172, -22.941, 16.6113),
    (3.6119, -2.6521, 0.5123),
    (2.661, -1.9451, 0.4357),
    (1.953, -1.3217, 0.3728),
]

# A dead neuron's velocity decays until it is subnormal, and some processors multiply those very slowly.
_NOTHING = 1e-16


def orthogonalise(matrices: Tensor, polynomials: Polynomials, *, tightly: bool = False) -> Tensor:
    """Push the singular values s of each matrix [count, rows, columns] towards 1, by Newton-Schulz steps:

        X <- a X + (b A + c A^2) X,   A = X X^T

    They must start below 1. Dividing by (sum s^2)^(1/2) sees to that; `tightly`, by (sum s^8)^(1/8), which
    leaves less of the way to go.
    """
    is_tall = matrices.shape[1] > matrices.shape[2]  # A is smaller the other way round
    x = matrices.mT if is_tall else matrices
    x = x / (x.norm(dim=(1, 2), keepdim=True) + 1e-7)
    for step, (a, b, c) in enumerate(polynomials):
        gram = x @ x.mT
        square = gram @ gram
        if tightly and step == 0:
            bound = square.norm(dim=(1, 2), keepdim=True) ** 0.25 + 1e-3
            x, gram, square = x.div_(bound), gram.div_(bound**2), square.div_(bound**4)
        x = torch.baddbmm(x, square.mul_(c).add_(gram, alpha=b), x, beta=a)
    return x.mT if is_tall else x


class Muon(torch.optim.Optimizer):
    """Matrices of one shape are stacked, and updated together."""

    def __init__(
        self,
        matrices: list[nn.Parameter],
        weight_decay: float,
        momentum: float = 0.95,
        bfloat16: bool = False,
        mapper: Mapper = operator.call,
    ) -> None:
        by_shape = defaultdict(list)
        for matrix in matrices:
            by_shape[matrix.shape].append(matrix)
        groups = [{"params": group} for group in by_shape.values()]
        super().__init__(groups, {"lr": 0.0, "weight_decay": weight_decay, "momentum": momentum})
        self._dtype = torch.bfloat16 if bfloat16 else torch.float32  # orthogonalising is rough in any case
        self._map = mapper

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            matrices, rate, momentum = group["params"], group["lr"], group["momentum"]
            gradients, state = torch.stack([matrix.grad for matrix in matrices]), self.state[matrices[0]]
            if "velocity" not in state:
                state["velocity"] = torch.zeros_like(gradients)
            state["velocity"] = functional.hardshrink(
                state["velocity"].lerp_(gradients, 1 - momentum), _NOTHING
            )
            updates = self._updates(gradients.lerp_(state["velocity"], momentum), state)  # Nesterov's
            for matrix, update in zip(matrices, updates, strict=True):
                matrix.mul_(1 - rate * group["weight_decay"]).add_(update, alpha=-rate)

    def _updates(self, directions: Tensor, state: dict[str, Tensor]) -> Tensor:
        """With a root mean square of about 0.2, like Adam's, so that one learning rate serves both."""
        work = partial(orthogonalise, polynomials=FIVE_STEPS)
        updates = self._map(work, directions.to(self._dtype)).float()
        return updates.mul_(0.2 * math.sqrt(max(directions.shape[1:])))


class NorMuon(Muon):
    """Every row, which is one neuron's weights, also moves equally far over time (Li et al., 2025)."""

    def _updates(self, directions: Tensor, state: dict[str, Tensor]) -> Tensor:
        work = partial(orthogonalise, polynomials=FOUR_STEPS, tightly=True)
        updates = self._map(work, directions.to(self._dtype)).float()
        squares = updates.square().mean(2, keepdim=True)  # [count, rows, 1]
        usual = state.setdefault("squares", squares).lerp_(squares, 0.05)
        return updates.mul_(0.18 * (usual + 1e-12).rsqrt())
