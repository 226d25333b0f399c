"""A network with its optimisers and its running average: one update at a time."""

import copy
from collections.abc import Sequence
from contextlib import AbstractContextManager

import torch
from torch import Tensor

from zhuyi.config import Recipe
from zhuyi.corpus.batches import Example
from zhuyi.models.settings import ModelSettings
from zhuyi.nn import Transformer
from zhuyi.nn.layout import Layout, pad_rows
from zhuyi.training.loss import projected_cross_entropy
from zhuyi.training.optimizers import make_optimizers, set_rate


def target_tokens(batch: Sequence[Example]) -> int:
    return sum(len(example.target) + 1 for example in batch)


def batch_loss(
    network: Transformer, settings: ModelSettings, batch: Sequence[Example], smoothing: float
) -> tuple[Tensor, Tensor]:
    """Teacher forcing: the decoder reads the target shifted right, and must predict it unshifted."""
    device = network.output_weight.device
    source, source_mask = pad_rows([example.source for example in batch], device)
    shifted, target_mask = pad_rows([[settings.start_id, *example.target] for example in batch], device)
    expected = torch.tensor([token for _, target in batch for token in (*target, settings.target.end_id)])
    with _mixed_precision(device):
        state = network.encode(source, source_mask, layout=Layout.packed(source_mask))
        states, _ = network.decode(shifted, state, layout=Layout.packed(target_mask))  # [N, D]
        weight, bias = network.output_weight, network.output_bias
        return projected_cross_entropy(states, weight, bias, expected.to(device), smoothing)


def uses_bfloat16(device: torch.device) -> bool:
    return device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)


def _mixed_precision(device: torch.device) -> AbstractContextManager[object]:
    enabled = uses_bfloat16(device)
    return torch.autocast("cuda" if enabled else "cpu", torch.bfloat16, enabled=enabled)


class Learner:
    def __init__(self, network: Transformer, settings: ModelSettings, recipe: Recipe) -> None:
        self.network = network.train()
        self.average = copy.deepcopy(network).eval().requires_grad_(False)
        self._settings = settings
        self._recipe = recipe
        if recipe.freeze_embeddings:
            for table in filter(None, (network.embedding, network.source_embedding, network.output)):
                table.requires_grad_(False)
        self._optimizers = make_optimizers(network, recipe)

    def update(self, batches: Sequence[Sequence[Example]], rate: float) -> float:
        """One step down the gradient of the mean loss per token. Returns that loss, unsmoothed."""
        tokens = sum(map(target_tokens, batches))
        surprises = []
        for batch in batches:
            loss, surprise = batch_loss(self.network, self._settings, batch, self._recipe.label_smoothing)
            torch.autograd.backward(loss / tokens)
            surprises.append(surprise)
        if self._recipe.clip_norm:
            torch.nn.utils.clip_grad_norm_(self.network.parameters(), self._recipe.clip_norm)
        for optimizer in self._optimizers:
            set_rate(optimizer, rate)
            optimizer.step()
            optimizer.zero_grad()
        return float(torch.stack(surprises).sum()) / tokens

    @torch.no_grad()
    def move_average(self, weight: float) -> None:
        for mean, parameter in zip(self.average.parameters(), self.network.parameters(), strict=True):
            mean.lerp_(parameter, weight)

    def state(self) -> dict[str, Tensor]:
        """All that `restore` needs, as flat names and tensors."""
        tensors = {**self.network.state_dict(prefix="network."), **self.average.state_dict(prefix="average.")}
        for number, optimizer in enumerate(self._optimizers):
            for index, entries in optimizer.state_dict()["state"].items():
                tensors.update({f"optimizer{number}.{index}.{key}": value for key, value in entries.items()})
        return tensors

    def restore(self, tensors: dict[str, Tensor]) -> None:
        self.network.load_state_dict(section(tensors, "network"))
        self.average.load_state_dict(section(tensors, "average"))
        for number, optimizer in enumerate(self._optimizers):
            state: dict[int, dict[str, Tensor]] = {}
            for name, value in section(tensors, f"optimizer{number}").items():
                index, key = name.split(".")
                state.setdefault(int(index), {})[key] = value
            optimizer.load_state_dict({**optimizer.state_dict(), "state": state})


def section(tensors: dict[str, Tensor], name: str) -> dict[str, Tensor]:
    """The tensors under `name.`, without that prefix."""
    return {
        key.removeprefix(f"{name}."): value for key, value in tensors.items() if key.startswith(f"{name}.")
    }
