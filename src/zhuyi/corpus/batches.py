"""Batches of about equal numbers of tokens."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np


class Example(NamedTuple):
    source: list[int]  # with its language tag and end token
    target: list[int]  # without start or end token


def token_batches(
    examples: Sequence[Example], batch_tokens: int, generator: np.random.Generator, noise: float = 0.15
) -> list[list[Example]]:
    """Group `examples` by length and return the groups in random order.

    The sort is noisy: batches of exactly one length pad least, but pull each step towards that length.
    """
    sizes = np.array([max(len(source), len(target) + 1) for source, target in examples])
    order = np.argsort(sizes * generator.lognormal(sigma=noise, size=len(sizes)), kind="stable")
    # Equal shares, so that no batch is a small remainder that takes a whole step on little evidence.
    count = max(1, round(sizes.sum() / batch_tokens))
    cuts = np.searchsorted(sizes[order].cumsum(), np.arange(1, count) * sizes.sum() / count, side="right")
    groups = [group for group in np.split(order, cuts) if len(group)]
    return [[examples[index] for index in groups[rank]] for rank in generator.permutation(len(groups))]
