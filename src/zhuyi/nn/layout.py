"""Token packing. Only attention needs a rectangle; all else works a token at a time and can skip padding."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor


def pad_rows(rows: Sequence[Sequence[int]], device: torch.device) -> tuple[Tensor, Tensor]:
    """Rows of ids as a rectangle [B, T], and the mask of its real tokens. No model needs a padding id."""
    lengths = torch.tensor([len(row) for row in rows])
    is_real = torch.arange(int(lengths.max())) < lengths[:, None]
    ids = torch.zeros(is_real.shape, dtype=torch.long)
    ids[is_real] = torch.tensor([token for row in rows for token in row])
    return ids.to(device), is_real.to(device)


@dataclass(frozen=True)
class Layout:
    """Moves between padded [B, T, ...] and packed [N, ...] tensors, N being the number of real tokens.

    Without `rows` it does nothing, and tensors stay padded throughout.
    """

    rows: Tensor | None = None  # [N] where the real tokens lie among the B * T
    shape: tuple[int, int] = (0, 0)  # B, T

    @classmethod
    def packed(cls, is_real: Tensor) -> "Layout":
        """The layout that keeps the tokens marked in `is_real` [B, T]."""
        return cls(is_real.flatten().nonzero().squeeze(1), (is_real.shape[0], is_real.shape[1]))

    def pack(self, padded: Tensor) -> Tensor:
        return padded if self.rows is None else padded.flatten(0, 1).index_select(0, self.rows)

    def pad(self, packed: Tensor) -> Tensor:
        if self.rows is None:
            return packed
        padded = packed.new_zeros(self.shape[0] * self.shape[1], *packed.shape[1:])
        return padded.index_copy_(0, self.rows, packed).view(*self.shape, *packed.shape[1:])


PADDED = Layout()
