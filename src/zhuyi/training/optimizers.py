"""Adam as in the paper, or Muon, which learns much more from each token."""

import math
from collections import defaultdict
from typing import Any

import torch
from torch import Tensor, nn

from zhuyi.config import Recipe
from zhuyi.nn.network import Network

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
        group["lr"] = rate * group.get("share", 1)
        if group.get("relative"):
            (tensor,) = group["params"]
            size = (tensor.norm() / math.sqrt(tensor.numel())).clamp(min=_LEAST_SIZE)
            group["lr"] *= size if tensor.is_cuda else float(size)  # reading it would wait for the GPU


def is_of_encoder(name: str) -> bool:
    return name.startswith(("source_embedding.", "source_input.", "encoder."))


def _is_layer_matrix(name: str, network: Network) -> bool:
    """Not a table with a row for each token, nor part of a score module, which may be anything."""
    path, _, _ = name.rpartition(".")
    is_of_layer = isinstance(network.get_submodule(path), nn.Linear | nn.RNNBase) and path != "output"
    return is_of_layer and network.get_parameter(name).dim() == 2 and ".score" not in path


def make_optimizers(network: Network, recipe: Recipe) -> list[torch.optim.Optimizer]:
    """Muon, if chosen, takes the layers' matrices. Adam takes the rest, and a pretrained encoder gently."""
    matrices, rest, pretrained = [], [], []
    for name, parameter in network.named_parameters():
        if not parameter.requires_grad:
            continue
        if network.config.encoder and is_of_encoder(name):
            pretrained.append(parameter)
        elif recipe.optimizer == "muon" and _is_layer_matrix(name, network):
            matrices.append(parameter)
        else:
            rest.append(parameter)
    groups: list[dict[str, Any]] = [
        {"params": [p for p in rest if p.dim() > 1], "weight_decay": recipe.weight_decay},
        {"params": [p for p in rest if p.dim() <= 1], "weight_decay": 0.0},  # gains and biases
    ]
    if pretrained:
        groups.append({"params": pretrained, "weight_decay": 0.0, "share": recipe.encoder_rate})
    if recipe.relative_rate:
        groups = [group | {"params": [p], "relative": True} for group in groups for p in group["params"]]
    betas = recipe.adam_beta1, recipe.adam_beta2
    adam = torch.optim.AdamW(groups, betas=betas, eps=recipe.adam_epsilon, fused=True)
    return [adam, Muon(matrices, recipe.weight_decay)] if matrices else [adam]
