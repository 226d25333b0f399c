"""Running the network under an observer. This is the only part of the inspector that needs torch."""

import threading
from collections import OrderedDict, defaultdict
from collections.abc import Sequence
from typing import cast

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
from zhuyi.nn.layout import Layout
from zhuyi.nn.network import DecoderState, Network
from zhuyi.nn.positions import RelativePositions
from zhuyi.translation.one_way import OneWayModel

_MOST_NETWORKS = 4
_engines: OrderedDict[object, TorchEngine] = OrderedDict()
_lock = threading.Lock()


def shared_engine(model: ModelFolder) -> TorchEngine:
    """The model in float32 on the CPU, loaded once. Nothing ever alters it, so threads can share it."""
    key = model.path, model.weights_hash(), model.settings
    with _lock:
        if key not in _engines:
            _engines[key] = TorchEngine.open(model, "float32", "cpu", None)
            if len(_engines) > _MOST_NETWORKS:
                _engines.popitem(last=False)
        _engines.move_to_end(key)
        return _engines[key]


def network_of(leg: OneWayModel) -> Network:
    """The translator's own, if it has one in float32 on the CPU: a second copy would double the memory."""
    if leg.engine.network is not None:
        weight = leg.engine.network.output_weight
        if weight.dtype == torch.float32 and weight.is_cpu:
            return leg.engine.network
    return shared_engine(leg.model).network


class _ObservedNetwork:
    """As much of a network as a search uses, with an observer on each call."""

    def __init__(self, network: Network, observer: Observer) -> None:
        self.output_weight = network.output_weight
        self._network = network
        self._observer = observer

    def encode(self, source: Tensor, source_mask: Tensor, *, layout: Layout) -> DecoderState:
        return self._network.encode(source, source_mask, layout=layout, observer=self._observer)

    def step(self, target: Tensor, state: DecoderState) -> tuple[Tensor, DecoderState]:
        return self._network.step(target, state, observer=self._observer)


class Tracer:
    """One caller's view of a shared network, in which some heads may be switched off."""

    def __init__(self, leg: OneWayModel, disabled_heads: Sequence[Head]) -> None:
        self._model = leg.model
        self._network = network_of(leg)
        self._disabled: dict[str, list[int]] = defaultdict(list)
        for kind, layer, head in disabled_heads:
            self._disabled[f"{sublayer_path(kind, layer)}.heads"].append(head)

    def _silenced(self, name: str, tensor: Tensor) -> Tensor:
        """A head that is off still attends, but hands on zeros: `heads` is [B, H, T, d_v]."""
        if name not in self._disabled:
            return tensor
        return tensor.index_fill(1, torch.tensor(self._disabled[name]), 0)

    def search(self, request: Request, decoding: Decoding) -> Hypothesis:
        network = cast(Network, _ObservedNetwork(self._network, Observer(self._silenced)))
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
