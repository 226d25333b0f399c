"""The shortlist that a trained model carries: the commonest tokens, and each token's likely translations."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from zhuyi.corpus.batches import Example
from zhuyi.corpus.lexicon import Lexicon
from zhuyi.models.settings import ModelSettings
from zhuyi.models.shortlist import Shortlist, shortlist_bytes

FEWEST_PAIRS, MOST_PAIRS = 20_000, 500_000  # from fewer, too many translations would be missing

_COMMON = 1500
_MOST_PARTNERS = 32
_LEAST_CHANCE = 0.004  # p(partner | token)
_LEAST_COUNT = 0.7  # one pair can give that much


def counted_shortlists(examples: Sequence[Example], settings: ModelSettings, smoothing: float) -> bytes:
    """The examples are in the model's first direction. A second one reads them backwards."""
    size = settings.architecture.source_vocab_size
    lexicon = Lexicon(filter(all, examples), max(size, settings.architecture.target_vocab_size))
    *tokens, counts = lexicon.entries()
    shortlists = {}
    for way, direction in enumerate(settings.directions):
        written = np.fromiter(chain.from_iterable(example[1 - way] for example in examples), np.int64)
        common = np.argsort(-np.bincount(written), kind="stable")[:_COMMON]
        sources, targets = tokens[way], tokens[1 - way]
        chances = counts / (lexicon.totals[way][sources] + 1)
        kept = np.flatnonzero((chances > _LEAST_CHANCE) & (counts > _LEAST_COUNT) & ~np.isin(targets, common))
        kept = kept[np.lexsort((-chances[kept], sources[kept]))]  # by source token, the likeliest first
        ranks = np.arange(len(kept)) - sources[kept].searchsorted(sources[kept])
        kept = kept[ranks < _MOST_PARTNERS]
        partner_counts = np.bincount(sources[kept], minlength=size)
        shortlists[direction.name] = Shortlist(common, targets[kept], partner_counts, smoothing)
    return shortlist_bytes(shortlists)
