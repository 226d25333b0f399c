"""shortlist.safetensors: the tokens that are worth scoring for a given source.

In a small model, the output layer is most of the work of a search, and nearly all of its rows are for words
that have nothing to do with the sentence.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from safetensors import safe_open

from zhuyi.support.lazy import np

if TYPE_CHECKING:
    from numpy.typing import NDArray

SHORTLIST_FILE = "shortlist.safetensors"
FEWEST_PIECES = 6000  # a smaller output layer is quick as it is
_FORMAT = "1"
_ARRAYS = "common", "partners", "counts"


@dataclass(frozen=True, eq=False)
class Shortlist:
    """Of one direction. The source's own tokens are always allowed besides."""

    common: NDArray[np.integer]  # target tokens that any sentence may need
    partners: NDArray[np.integer]  # target tokens: those of source token 0, then those of token 1, and so on
    counts: NDArray[np.integer]  # [source vocabulary] how many partners each has
    spread: float  # the probability that the model shares out among all tokens, as label smoothing teaches

    def for_source(self, tokens: Iterable[int]) -> set[int]:
        is_present = np.zeros(len(self.counts), bool)
        is_present[list(tokens)] = True
        return {*self.common.tolist(), *self.partners[is_present.repeat(self.counts)].tolist()}

    def inflation(self, share: float) -> float:
        """What each log-probability gains when the softmax is over only this share of the tokens:

        -log(1 - spread * (1 - share))
        """
        return -math.log1p(-self.spread * (1 - share))


def shortlist_bytes(shortlists: Mapping[str, Shortlist]) -> bytes:
    """Of shortlists by direction, such as en-zh."""
    from safetensors.numpy import save

    tensors = {}
    for direction, shortlist in shortlists.items():
        for name in _ARRAYS:
            numbers = getattr(shortlist, name)
            tensors[f"{direction}.{name}"] = numbers.astype(np.min_scalar_type(numbers.max(initial=0)))
        tensors[f"{direction}.spread"] = np.array([shortlist.spread])
    return save(tensors, {"format": _FORMAT})


def read_shortlists(file: Path, source_size: int) -> dict[str, Shortlist]:
    with safe_open(file, framework="np") as tensors:
        if (tensors.metadata() or {}).get("format") != _FORMAT:
            raise ValueError("it is no shortlist, or is from a newer Zhuyi")
        shortlists = {
            direction: Shortlist(
                **{name: tensors.get_tensor(f"{direction}.{name}") for name in _ARRAYS},
                spread=tensors.get_tensor(f"{direction}.spread").item(),
            )
            for direction in {name.partition(".")[0] for name in tensors.keys()}  # noqa: SIM118
        }
    for shortlist in shortlists.values():
        if len(shortlist.counts) != source_size or shortlist.counts.sum() != len(shortlist.partners):
            raise ValueError("it does not fit the model's vocabulary")
    return shortlists
