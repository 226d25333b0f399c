"""Adam as in the paper, or Muon, which learns much more from each token."""

import math
from collections import defaultdict
from typing import Any

import torch
from torch import Tensor, nn

from zhuyi.config import Recipe
from zhuyi.nn import Transformer

_LEAST_SIZE = 0.01  # so that a tensor of zeros can learn too


def orthogonalise(matrices: Tensor) -> Tensor:
    """Push the singular values of each matrix [count, rows, columns] towards 1, by Newton-Schulz steps:

        X <- a X + (b A + c A^2) X,   A = X X^T

    The coefficients are those of Muon's authors (Jordan et al., 2024), chosen for speed over exactness.
    """
    a, b, c = 3.4445, -4.7750, 2.0315
    is_tall = matrices.shape[1] > matrices.shape[2]  # A is smaller the other way round
    x = matrices.mT if is_tall else matrices
    x = x / (x.norm(dim=(1, 2), keepdim=True) + 1e-7)
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x.mT if is_tall else x


class Muon(torch.optim.Optimizer):
    """Nesterov momentum, orthogonalised, so that every direction of a weight matrix moves equally far.

    torch.optim.Muon works in bfloat16, which most CPUs only emulate, and on one matrix at a time.
    """

    def __init__(self, matrices: list[nn.Parameter], weight_decay: float, momentum: float = 0.95) -> None:
        by_shape = defaultdict(list)
        for matrix in matrices:
            by_shape[matrix.shape].append(matrix)
        groups = [{"params": group} for group in by_shape.values()]
        super().__init__(groups, {"lr": 0.0, "weight_decay": weight_decay, "momentum": momentum})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            matrices, rate, momentum = group["params"], group["lr"], group["momentum"]
            gradients = torch.stack([matrix.grad for matrix in matrices])
            velocity = self.state[matrices[0]].setdefault("velocity", torch.zeros_like(gradients))
            velocity.lerp_(gradients, 1 - momentum)
            updates = orthogonalise(gradients.lerp_(velocity, momentum))
            # This makes the update about as large as Adam's, so that one learning rate serves both.
            size = 0.2 * math.sqrt(max(gradients.shape[1:]))
            for matrix, update in zip(matrices, updates, strict=True):
                matrix.mul_(1 - rate * group["weight_decay"]).add_(update, alpha=-rate * size)


@torch.no_grad()
def set_rate(optimizer: torch.optim.Optimizer, rate: float) -> None:
    """Adam moves every weight by about the rate, but a pretrained model's tensors differ in size: T5's
    embeddings are hundreds of times its query matrices. A relative rate changes each by the same share."""
    for group in optimizer.param_groups:
        group["lr"] = rate
        if group.get("relative"):
            (tensor,) = group["params"]
            group["lr"] *= max(_LEAST_SIZE, float(tensor.norm()) / math.sqrt(tensor.numel()))


def make_optimizers(network: Transformer, recipe: Recipe) -> list[torch.optim.Optimizer]:
    """Muon, if chosen, takes the layers' matrices; Adam takes all that is left."""
    learning = [parameter for parameter in network.parameters() if parameter.requires_grad]
    modules = [*network.encoder.modules(), *network.decoder.modules()] if recipe.optimizer == "muon" else []
    matrices = [module.weight for module in modules if isinstance(module, nn.Linear)]
    rest = [parameter for parameter in learning if not any(parameter is matrix for matrix in matrices)]
    groups: list[dict[str, Any]] = [
        {"params": [p for p in rest if p.dim() > 1], "weight_decay": recipe.weight_decay},
        {"params": [p for p in rest if p.dim() == 1], "weight_decay": 0.0},  # gains and biases
    ]
    if recipe.relative_rate:
        groups = [group | {"params": [p], "relative": True} for group in groups for p in group["params"]]
    betas = recipe.adam_beta1, recipe.adam_beta2
    adam = torch.optim.AdamW(groups, betas=betas, eps=recipe.adam_epsilon, fused=True)
    return [adam, Muon(matrices, recipe.weight_decay)] if matrices else [adam]  # type: ignore[arg-type]
