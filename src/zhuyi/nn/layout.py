"""Token packing. Only attention needs a rectangle; all else works a token at a time and can skip padding."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

_HOST = torch.device("cpu")


def sent(tensor: Tensor, device: torch.device) -> Tensor:
    """`tensor` on `device`. From pinned memory, the copy need not wait for what the GPU is doing."""
    return tensor.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else tensor.to(device)


def pad_rows(rows: Sequence[Sequence[int]], device: torch.device = _HOST) -> tuple[Tensor, Tensor]:
    """Rows of ids as a rectangle [B, T], and the mask of its real tokens. No model needs a padding id."""
    lengths = torch.tensor([len(row) for row in rows])
    is_real = torch.arange(int(lengths.max())) < lengths[:, None]
    ids = torch.zeros(is_real.shape, dtype=torch.long)
    ids[is_real] = torch.tensor([token for row in rows for token in row])
    return sent(ids, device), sent(is_real, device)


@dataclass(frozen=True)
class Layout:
    """Where the real tokens are. It moves between padded [B, T, ...] and packed [N, ...] tensors.

    Without `rows` it moves nothing, and tensors stay padded throughout.
    """

    is_real: Tensor | None = None  # [B, T]; None: all
    rows: Tensor | None = None  # [N] where the real tokens lie among the B * T
    carried: dict[object, Tensor] | None = None  # what a norm in the decoder keeps of earlier positions
    fillers: int = 0  # the last so many of `rows` are padding, kept only to make N a round number

    @classmethod
    def packed(cls, is_real: Tensor, device: torch.device | None = None, multiple: int = 1) -> "Layout":
        """Keeps the tokens marked in `is_real`. Give that on the CPU: counting them would stall a GPU."""
        rows, device = is_real.flatten().nonzero().squeeze(1), device or is_real.device
        fillers = min(-len(rows) % multiple, is_real.numel() - len(rows))
        if fillers:
            rows = torch.cat([rows, (~is_real).flatten().nonzero()[:fillers, 0]])
        if is_real.device != device:
            is_real, rows = sent(is_real, device), sent(rows, device)
        return cls(is_real, rows, fillers=fillers)

    def pack(self, padded: Tensor) -> Tensor:
        return padded if self.rows is None else padded.flatten(0, 1).index_select(0, self.rows)

    def pad(self, packed: Tensor) -> Tensor:
        if self.rows is None or self.is_real is None:
            return packed
        padded = packed.new_zeros(self.is_real.numel(), *packed.shape[1:])
        return padded.index_copy_(0, self.rows, packed).view(*self.is_real.shape, *packed.shape[1:])

    def real_tokens(self, x: Tensor) -> Tensor:
        """[N, D], whether `x` is packed or not."""
        if self.fillers:
            return x[: -self.fillers]
        return x[self.is_real] if self.rows is None and self.is_real is not None else x.flatten(0, -2)


PADDED = Layout()
