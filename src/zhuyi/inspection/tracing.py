"""Running the network under an observer. This is the only part of the inspector that needs torch."""

import copy
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from zhuyi.config import Decoding
from zhuyi.engines.protocol import Hypothesis, Request
from zhuyi.engines.torch_engine import TorchEngine
from zhuyi.errors import ZhuyiError
from zhuyi.inspection.heads import Head, sublayer_path
from zhuyi.models.folder import ModelFolder
from zhuyi.nn import Observer
from zhuyi.nn.network import Network
from zhuyi.nn.variants.positions import RelativePositions
from zhuyi.translation.one_way import OneWayModel


def shared_engine(model: ModelFolder) -> TorchEngine:
    """The model in float32 on the CPU, loaded once. Nothing ever alters it, so threads can share it."""
    return _opened(model.path, version=(model.weights_hash(), model.settings))


@lru_cache(maxsize=4)
def _opened(path: Path, version: object) -> TorchEngine:
    return TorchEngine.open(ModelFolder(path), "float32", "cpu", None)


def network_of(one_way: OneWayModel) -> Network:
    """The translator's own, if it has one in float32 on the CPU: a second copy would double the memory."""
    network = one_way.engine.network
    if network is not None and network.output_weight.dtype == torch.float32 and network.output_weight.is_cpu:
        return network
    return shared_engine(one_way.model).network


class Tracer:
    """One caller's view of a shared network, in which some heads may be switched off."""

    def __init__(self, one_way: OneWayModel, disabled_heads: Sequence[Head]) -> None:
        self._model = one_way.model
        self._network = network_of(one_way)
        self._disabled: dict[str, list[int]] = defaultdict(list)
        for kind, layer, head in disabled_heads:
            self._disabled[f"{sublayer_path(kind, layer)}.heads"].append(head)

    def _silenced(self, name: str, tensor: Tensor) -> Tensor:
        """A head that is off still attends, but hands on zeros: `heads` is [B, H, T, d_v]."""
        if name not in self._disabled:
            return tensor
        return tensor.index_fill(1, torch.tensor(self._disabled[name]), 0)

    def search(self, request: Request, decoding: Decoding) -> Hypothesis:
        network: Any = copy.copy(self._network)  # the same weights, with an observer on each call
        network.encode = partial(self._network.encode, observer=Observer(self._silenced))
        network.step = partial(self._network.step, observer=Observer(self._silenced))
        (hypotheses,) = TorchEngine(network, self._model.settings).decode([request], decoding)
        if not hypotheses:
            raise self._not_finite()
        return hypotheses[0]

    @torch.inference_mode()
    def record(self, source: Sequence[int], decoder_input: Sequence[int]) -> dict[str, NDArray[np.float32]]:
        """Every tensor of one pass, without the batch axis.

        The decoder is causal, so reading a whole translation repeats what each step of the search computed.
        """
        seen: dict[str, Tensor] = {}

        def keep(name: str, tensor: Tensor) -> Tensor:
            tensor = self._silenced(name, tensor)
            seen[name] = tensor if name.endswith(".positions") else tensor[0]
            return tensor

        self._network(torch.tensor([source]), torch.tensor([decoder_input]), observer=Observer(keep))
        if not seen["logits"].isfinite().all():
            raise self._not_finite()
        for name, module in self._network.named_modules():
            if isinstance(module, RelativePositions):
                stack = name.partition(".")[0]
                length = len(source if stack == "encoder" else decoder_input)
                seen[f"{stack}.position_bias"] = module(length, length)
        for name, parameter in self._network.named_parameters():
            if ".norm." in name and ".score." not in name:
                path = name.replace("layers.", "").replace("_residual", "").replace(".weight", ".gain")
                seen[path] = parameter.detach().clone()  # the caller may write to it
        return {name: tensor.numpy() for name, tensor in seen.items()}

    def _not_finite(self) -> ZhuyiError:
        return ZhuyiError(
            f"The model in {self._model.path} computes numbers that are not finite. "
            "Train it again with a lower learning rate, or choose another model."
        )
