"""The loss of a batch of examples."""

from collections.abc import Sequence
from functools import lru_cache

import torch
from torch import Tensor

from zhuyi.corpus.batches import Example
from zhuyi.models.settings import Direction, ModelSettings
from zhuyi.nn.layout import Layout, pad_rows, sent
from zhuyi.nn.network import Network
from zhuyi.training.optimisation.loss import Spread, projected_cross_entropy
from zhuyi.training.optimisation.precision import mixed_precision, uses_bfloat16
from zhuyi.training.optimisation.sampled_softmax import Candidates

# For bfloat16 on a CPU, torch compiles and keeps a kernel for each shape that it meets. So that it meets few,
# tokens come in multiples of this, and what changes shape at every step stays in float32.
_TOKEN_MULTIPLE = 32


def target_tokens(batch: Sequence[Example]) -> int:
    return sum(len(example.target) + 1 for example in batch)


@lru_cache(maxsize=4)
def _written(directions: tuple[Direction, ...], size: int) -> Tensor:
    """[directions, V], 1 for the tokens that each writes."""
    written = torch.zeros(len(directions), size)
    for row, direction in zip(written, directions, strict=True):
        row[direction.written_ids] = 1
    return written


def _spread(
    settings: ModelSettings, batch: Sequence[Example], candidates: Candidates | None, device: torch.device
) -> Spread | None:
    """The model then gives nothing to the tokens that pruning drops, so dropping them changes nothing."""
    if not settings.records_written:
        return None
    written = _written(settings.directions, settings.architecture.target_vocab_size)
    written = written if candidates is None else written[:, candidates.ids]
    ways = torch.tensor([settings.way_of(example.source) for example in batch])
    ways = ways.repeat_interleave(torch.tensor([len(example.target) + 1 for example in batch]))
    return Spread(sent(written / written.sum(1, keepdim=True), device), sent(ways, device))


def batch_loss(
    network: Network,
    settings: ModelSettings,
    batch: Sequence[Example],
    smoothing: float,
    candidates: Candidates | None = None,
    cpu_bfloat16: bool = False,
) -> tuple[Tensor, Tensor]:
    """Teacher forcing: the decoder reads the target shifted right, and must predict it unshifted."""
    device = network.output_weight.device
    source, source_mask = pad_rows([example.source for example in batch])
    shifted, target_mask = pad_rows([[settings.start_id, *example.target] for example in batch])
    expected = torch.tensor([token for _, target in batch for token in (*target, settings.target.end_id)])
    multiple = _TOKEN_MULTIPLE if cpu_bfloat16 else 1
    reading, writing = (Layout.packed(mask, device, multiple) for mask in (source_mask, target_mask))
    with mixed_precision(device, uses_bfloat16(device, cpu_bfloat16)):
        state = network.encode(sent(source, device), reading.is_real, layout=reading)
        states, _ = network.decode(sent(shifted, device), state, layout=writing)
    states, weight = writing.real_tokens(states).float(), network.output_weight  # [N, D], [V, D]
    if forced := settings.forced_length:  # the decoder is given its language tag, and cannot predict it
        is_free = torch.tensor([place >= forced for _, target in batch for place in range(len(target) + 1)])
        states, expected = states[sent(is_free, device)], expected[is_free]
    bias: Tensor | None = network.output_bias
    if candidates is not None:
        weight, bias, expected = candidates.narrowed(weight, bias, expected)
    spread = _spread(settings, batch, candidates, device) if smoothing else None
    with mixed_precision(device, uses_bfloat16(device)):
        return projected_cross_entropy(states, weight, bias, sent(expected, device), smoothing, spread)
