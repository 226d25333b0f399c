"""Which optimiser moves which weights: Adam as in the paper, or Muon, which learns more from each token."""

import math
import operator
from typing import Any

import torch
from torch import nn

from zhuyi.config import Recipe
from zhuyi.nn.network import Network
from zhuyi.training.optimisation.muon import Mapper, Muon, NorMuon
from zhuyi.training.optimisation.precision import uses_bfloat16

TABLES = ("embedding.weight", "source_embedding.weight", "output.weight")
_LEAST_SIZE = 0.01  # so that a tensor of zeros can learn too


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


def make_optimizers(
    network: Network, recipe: Recipe, mapper: Mapper = operator.call
) -> list[torch.optim.Optimizer]:
    """Muon, if chosen, takes the layers' matrices. Adam takes the rest, and a pretrained encoder gently."""
    matrices, rest, pretrained, tables = [], [], [], []
    for name, parameter in network.named_parameters():
        if not parameter.requires_grad:
            continue
        if network.config.encoder and is_of_encoder(name):
            pretrained.append(parameter)
        elif recipe.optimizer != "adam" and _is_layer_matrix(name, network):
            matrices.append(parameter)
        elif recipe.embedding_rate != 1 and name in TABLES:
            tables.append(parameter)
        else:
            rest.append(parameter)
    groups: list[dict[str, Any]] = [
        {"params": [p for p in rest if p.dim() > 1], "weight_decay": recipe.weight_decay},
        {"params": [p for p in rest if p.dim() <= 1], "weight_decay": 0.0},  # gains and biases
    ]
    if tables:
        groups.append({"params": tables, "weight_decay": recipe.weight_decay, "share": recipe.embedding_rate})
    if pretrained:
        groups.append({"params": pretrained, "weight_decay": 0.0, "share": recipe.encoder_rate})
    if recipe.relative_rate:
        groups = [group | {"params": [p], "relative": True} for group in groups for p in group["params"]]
    betas = recipe.adam_beta1, recipe.adam_beta2
    adam = torch.optim.AdamW(groups, betas=betas, eps=recipe.adam_epsilon, fused=True)
    if not matrices:
        return [adam]
    muon = NorMuon if recipe.optimizer == "normuon" else Muon
    bfloat16 = matrices[0].is_cpu and uses_bfloat16(matrices[0].device, recipe.cpu_bfloat16)
    return [adam, muon(matrices, recipe.weight_decay, recipe.muon_momentum, bfloat16, mapper)]
