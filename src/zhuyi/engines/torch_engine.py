"""The reference engine: zhuyi.nn's network, on any device."""

from collections.abc import Sequence

import torch
from torch import Tensor

from zhuyi.config import Decoding
from zhuyi.engines.protocol import Hypothesis, Request, length_sorted_batches
from zhuyi.engines.search import Continuations, beam_search, draw
from zhuyi.errors import ZhuyiError
from zhuyi.models.folder import ModelFolder
from zhuyi.models.pruning import Recorded
from zhuyi.models.settings import ModelSettings
from zhuyi.nn import Observer
from zhuyi.nn.layout import pad_rows
from zhuyi.nn.network import Network
from zhuyi.nn.variants.kinds import build_network
from zhuyi.support.forks import is_forked
from zhuyi.support.hardware import thread_count, torch_device

_PRECISIONS = {"float32": torch.float32, "bfloat16": torch.bfloat16, "float16": torch.float16}
_SEARCHED_TOKENS = 8192  # source tokens times hypotheses. Each step reads all the weights, for few or many
_SCORED_TOKENS = 2048  # each has a row of logits
_BATCH_SIZE = 256


def load_network(model: ModelFolder) -> Network:
    """The model's network in float32 on the CPU, ready to evaluate."""
    weights = {name: torch.from_numpy(array) for name, array in model.weights().items()}
    with torch.random.fork_rng(devices=[]):  # initialising must not disturb the caller's random numbers
        network = build_network(model.settings.architecture)
    try:
        network.load_state_dict(weights, assign=True)
    except RuntimeError:  # all else was checked against the settings
        raise ZhuyiError(
            f"The weights in {model.path} do not fit the module registered as {network.config.score!r}. "
            "Register the one that the model was trained with."
        ) from None
    return network.eval()


def _diagonal(written: int, read: int) -> Tensor:
    """[written, read]: a network without attention is taken to keep the source's order."""
    distances = torch.linspace(0, max(0, read - 2), written)[:, None] - torch.arange(read)
    return (-distances.square()).softmax(-1)


class TorchEngine:
    name = "torch"
    workers = 1
    overlaps_calls = False  # one call already uses all the threads

    def __init__(self, network: Network, settings: ModelSettings, prune: bool = True) -> None:
        self.network = network
        self.precision = str(network.output_weight.dtype).removeprefix("torch.")
        self._settings = settings
        self._device = network.output_weight.device
        self._recorded = Recorded(settings) if prune and settings.records_written else None

    @classmethod
    def open(
        cls, model: ModelFolder, precision: str, device: str, threads: int | None, prune: bool = True
    ) -> "TorchEngine":
        if precision not in _PRECISIONS:
            raise ZhuyiError(
                f"The torch engine cannot compute in {precision!r}. "
                f"Choose from {', '.join(_PRECISIONS)}, or use --engine ctranslate2."
            )
        # Torch's thread count belongs to the whole process, so unless asked, it is only ever lowered.
        threads = thread_count(threads) if threads else min(thread_count(), torch.get_num_threads())
        torch.set_num_threads(1 if is_forked() else threads)  # OpenMP's threads do not survive a fork
        network = load_network(model).to(torch_device(device), _PRECISIONS[precision])
        return cls(network, model.settings, prune)

    @torch.inference_mode()
    def decode(
        self, requests: Sequence[Request], options: Decoding, *, attention: bool = False
    ) -> list[list[Hypothesis]]:
        search = draw if options.sample or options.width == 1 else beam_search
        lengths = [len(request.source) for request in requests]
        most_tokens = _SEARCHED_TOKENS // options.width
        results: dict[int, list[Hypothesis]] = {}
        for indices in length_sorted_batches(lengths, [0] * len(lengths), most_tokens, _BATCH_SIZE):
            batch = [requests[index] for index in indices]
            growing = Continuations(self.network, self._settings, batch, options, self._unwritten(batch))
            search(growing)
            for index, found in zip(indices, growing.found, strict=True):
                best = sorted(found, key=lambda hypothesis: -hypothesis.score)[: options.n_best]
                results[index] = self._with_attention(requests[index], best) if attention else best
        return [results[index] for index in range(len(requests))]

    def _unwritten(self, requests: Sequence[Request]) -> Tensor | None:
        """[B, V]: the tokens that the fast engine leaves out for these requests, so that the two agree."""
        if self._recorded is None:
            return None
        written = [self._recorded.enough_for(request.source, request.prefix) for request in requests]
        every = torch.arange(self._settings.architecture.target_vocab_size)
        masks = {
            ids: ~torch.isin(every, every if ids is None else torch.tensor([*ids])) for ids in set(written)
        }
        return torch.stack([masks[ids] for ids in written]).to(self._device)

    @torch.inference_mode()
    def score(self, sources: Sequence[Sequence[int]], targets: Sequence[Sequence[int]]) -> list[list[float]]:
        lengths = [len(source) + len(target) for source, target in zip(sources, targets, strict=True)]
        scores: dict[int, list[float]] = {}
        for batch in length_sorted_batches(lengths, [0] * len(lengths), _SCORED_TOKENS, _BATCH_SIZE):
            logits = self._force([sources[i] for i in batch], [targets[i] for i in batch], Observer())
            expected, _ = pad_rows([[*targets[i], self._settings.target.end_id] for i in batch], self._device)
            log_probs = logits.float().log_softmax(-1).gather(2, expected[:, :, None]).squeeze(2)  # [B, T]
            for index, row in zip(batch, log_probs.tolist(), strict=True):
                scores[index] = row[: len(targets[index]) + 1]
        return [scores[index] for index in range(len(lengths))]

    def _force(
        self, sources: list[Sequence[int]], targets: list[Sequence[int]], observer: Observer
    ) -> Tensor:
        """The logits [B, T + 1, V] with the decoder reading the given targets."""
        source, source_mask = pad_rows(sources, self._device)
        shifted, _ = pad_rows([[self._settings.start_id, *target] for target in targets], self._device)
        return self.network.forward(source, shifted, source_mask, observer=observer)

    def _with_attention(self, request: Request, hypotheses: list[Hypothesis]) -> list[Hypothesis]:
        # The decoder is causal, so reading a finished hypothesis again repeats what the search computed.
        settings = self._settings
        seen: dict[str, Tensor] = {}
        targets: list[Sequence[int]] = [hypothesis.tokens for hypothesis in hypotheses]
        self._force([request.source] * len(targets), targets, Observer(seen.__setitem__))
        layers, heads = settings.architecture.attention_shape("cross")
        if layers:
            weights = seen[f"decoder.{settings.alignment_layer % layers}.cross_attention.weights"]
            chosen = weights[:, list(settings.alignment_heads or range(heads))]  # [hypotheses, H, T + 1, S]
            attention = list(chosen.mean(1).float().cpu().numpy())
        else:
            attention = [_diagonal(len(target), len(request.source)).numpy() for target in targets]
        return [
            Hypothesis(found.tokens, found.score, found.finished, rows[: len(found.tokens)])
            for found, rows in zip(hypotheses, attention, strict=True)
        ]
