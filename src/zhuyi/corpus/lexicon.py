"""Which tokens translate each other, counted from sentence pairs by IBM model 1 (Brown et al., 1993).

A pair has a possible link between each source token and each target token. Pairs are counted a block at a
time, each in the light of the blocks before it, so that a corpus of any size fits in memory.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Ids = NDArray[np.int64]
Numbers = NDArray[np.float64]
TokenPair = tuple[Sequence[int], Sequence[int]]

_BLOCK_LINKS = 3_000_000
_FIRST_ROUNDS, _LATER_ROUNDS = 4, 2
_LEAST_COUNT = 0.02  # a link that a whole block believed less than this is forgotten
_ID_BITS = 24


class Links(NamedTuple):
    """All the possible links of some pairs. Links that join the same two tokens are of one kind."""

    tokens: tuple[Ids, Ids]  # the sources' tokens in a row, and the targets'
    lengths: tuple[Ids, Ids]  # [pairs]
    ends: tuple[Ids, Ids]  # [links] where in `tokens` the two ends of each lie
    kinds: Ids  # ascending; each is a source token and a target token in one number
    kind_of: Ids  # [links]

    @classmethod
    def of(cls, pairs: Sequence[TokenPair]) -> "Links":
        sides = list(zip(*pairs, strict=True))
        sources, targets = (np.fromiter(chain.from_iterable(side), np.int64) for side in sides)
        source_lengths, target_lengths = (np.fromiter(map(len, side), np.int64) for side in sides)
        fan = target_lengths.repeat(source_lengths)  # how many links each source token has
        source_at = np.arange(len(sources)).repeat(fan)
        shift = target_lengths.cumsum().repeat(source_lengths) - fan.cumsum()
        target_at = np.arange(len(source_at)) + shift.repeat(fan)
        codes = (sources << _ID_BITS).repeat(fan) | targets[target_at]
        kinds, kind_of = np.unique(codes, return_inverse=True)
        return cls(
            (sources, targets), (source_lengths, target_lengths), (source_at, target_at), kinds, kind_of
        )


def blocks_of_links(pairs: Iterable[TokenPair]) -> Iterator[Links]:
    block: list[TokenPair] = []
    size = 0
    for pair in pairs:
        block.append(pair)
        size += len(pair[0]) * len(pair[1]) + 1
        if size >= _BLOCK_LINKS:
            yield Links.of(block)
            block, size = [], 0
    if block:
        yield Links.of(block)


def tokens_of(kinds: Ids) -> tuple[Ids, Ids]:
    return kinds >> _ID_BITS, kinds & (1 << _ID_BITS) - 1


def shares(values: Numbers, groups: Ids) -> Numbers:
    """Each value over the sum of its group."""
    return values / np.bincount(groups, values)[groups]


class Lexicon:
    """How often each source token and each target token were each other's translation."""

    def __init__(self, pairs: Iterable[TokenPair], size: int) -> None:
        """Of pairs whose tokens are all below `size`."""
        self.kinds: Ids = np.array([1 << 2 * _ID_BITS])  # one that sorts last spares a search its edge case
        self.counts: Numbers = np.zeros(1)
        self.totals = np.zeros((2, size))  # of the counts, by source token and by target token
        self.learn(pairs)

    def learn(self, pairs: Iterable[TokenPair]) -> None:
        for links in blocks_of_links(pairs):
            self._add(links, _LATER_ROUNDS if len(self.kinds) > 1 else _FIRST_ROUNDS)

    def entries(self) -> tuple[Ids, Ids, Numbers]:
        """Source tokens, target tokens, and their counts."""
        return *tokens_of(self.kinds[:-1]), self.counts[:-1]

    def counts_of(self, kinds: Ids) -> Numbers:
        places = self.kinds.searchsorted(kinds)
        return np.where(self.kinds[places] == kinds, self.counts[places], 0)

    def _add(self, links: Links, rounds: int) -> None:
        """In a pair, the belief in a link from s to t is p(t | s) / sum over the pair's s' of p(t | s').

        Its geometric mean with the other way's is counted, and the counts give the next round's p.
        """
        tokens, earlier = tokens_of(links.kinds), self.counts_of(links.kinds)
        size = self.totals.shape[1]
        new = np.bincount(links.kind_of) * _LEAST_COUNT
        for _ in range(rounds):
            beliefs = np.ones(len(links.kind_of))
            for side in (0, 1):
                totals = self.totals[side] + np.bincount(tokens[side], new, size)
                chances = (earlier + new) / totals[tokens[side]]
                beliefs *= shares(chances[links.kind_of], links.ends[1 - side])
            new = np.bincount(links.kind_of, np.sqrt(beliefs)) + 1e-9
        for side in (0, 1):
            self.totals[side] += np.bincount(tokens[side], new, size)
        is_known, is_new = earlier > 0, (earlier == 0) & (new >= _LEAST_COUNT)
        places = self.kinds.searchsorted(links.kinds)
        self.counts[places[is_known]] += new[is_known]
        self.kinds = np.insert(self.kinds, places[is_new], links.kinds[is_new])
        self.counts = np.insert(self.counts, places[is_new], new[is_new])
