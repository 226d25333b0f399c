"""Fitting a step into a GPU's memory. Its batches are cut up, and their gradients add up to the same."""

from collections.abc import Iterator, Sequence

import torch

from zhuyi.config import Architecture
from zhuyi.corpus.batches import Example
from zhuyi.models.shapes import parameter_count


def padded_tokens(batch: Sequence[Example]) -> int:
    return len(batch) * max(max(len(source), len(target) + 1) for source, target in batch)


def pieces(batch: Sequence[Example], most_tokens: int | None) -> Iterator[Sequence[Example]]:
    if most_tokens is not None and len(batch) > 1 and padded_tokens(batch) > most_tokens:
        yield from pieces(batch[: len(batch) // 2], most_tokens)
        yield from pieces(batch[len(batch) // 2 :], most_tokens)
    elif batch:
        yield batch


def fitting_tokens(config: Architecture, device: torch.device) -> int | None:
    """A first guess at how many tokens the card holds at once. Running out of memory corrects it."""
    if device.type != "cuda":
        return None
    free, _ = torch.cuda.mem_get_info(device)
    fixed = 16 * parameter_count(config)  # gradients, their sum over the ranks, and Adam's two averages
    # A layer keeps about ten vectors of d_model and two of d_ff for the way back; a decoder layer, more.
    encoder = config.encoder_side
    floats = encoder.encoder_layers * (10 * encoder.d_model + 2 * encoder.d_ff)
    floats += config.decoder_layers * (16 * config.d_model + 2 * config.d_ff)
    return max(256, int(0.8 * (free - fixed) / (4 * floats)))
