"""A sampled softmax (Jean et al., 2015): most steps score only a part of the vocabulary.

In a small network the output layer is a third of the work, and most of that is for tokens that are not in
the batch. A batch's candidates are its own tokens, and each other token t with a probability q(t):

    sum over all t of exp(logit_t)  ~  sum over the listed t of exp(logit_t - log q(t))
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from zhuyi.corpus.batches import Example
from zhuyi.nn.layout import sent


class Candidates(NamedTuple):
    ids: Tensor  # [K] ascending
    offsets: Tensor  # [K] -log q

    def narrowed(self, weight: Tensor, bias: Tensor | None, targets: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The output layer [K, D] and its bias [K], and `targets` as places in the list."""
        ids, offsets = (sent(tensor, weight.device) for tensor in self)
        bias = offsets if bias is None else offsets + bias.index_select(0, ids)
        return (
            functional.embedding(ids, weight, sparse=weight.is_cpu),
            bias,
            torch.searchsorted(self.ids, targets),
        )


class CandidateSampler:
    def __init__(self, counts: NDArray[np.int64], others: int, end_id: int, may_copy: bool = False) -> None:
        """About `others` tokens are drawn. The common are the likeliest mistakes, so they come more often.

        If the model `may_copy` a source's tokens, those are always listed. A rare one would seldom be drawn,
        and the model would learn that leaving it untranslated costs nothing.
        """
        weights = np.sqrt(counts + 0.1)
        self._chances = (others * weights / weights.sum()).clip(max=1)
        self._end_id, self._may_copy = end_id, may_copy

    def draw(self, batch: Sequence[Example], dice: np.random.Generator) -> Candidates:
        chances = self._chances.copy()
        chances[[self._end_id, *(token for _, target in batch for token in target)]] = 1
        if self._may_copy:
            chances[[token for source, _ in batch for token in source]] = 1
        ids = np.flatnonzero(dice.random(len(chances)) < chances)
        return Candidates(torch.from_numpy(ids), torch.from_numpy(-np.log(chances[ids])).float())
