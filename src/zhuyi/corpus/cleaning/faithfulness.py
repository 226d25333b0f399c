"""Whether the two sides of a pair mean the same, judged by a lexicon that is counted from the corpus itself.

A word speaks for its pair if the other side makes it likelier than it is anywhere, and otherwise against:

    evidence(w) = log(free + (1 - free) * p(w | the other side) / p(w))

A pair has the mean evidence of its worse side, so one that says more than its other side scores low too.
"""

import zlib
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import islice, pairwise

import numpy as np

from zhuyi.corpus.lexicon import Lexicon, Links, Numbers, TokenPair, blocks_of_links, tokens_of
from zhuyi.corpus.pairs import USUAL_FAITHFULNESS, Pair
from zhuyi.text.stems import MOST_STEMS, STEM

FEWEST_PAIRS = 5000

_MOST_COUNTED_PAIRS = 1_000_000
_PROBE_PAIRS = 4000
_MOST_MISTAKEN = 0.03  # of unrelated sentences, the share that may pass for a pair
_FREE = 0.2  # the share of words that translate nothing in particular
_MOST_EVIDENCE = 2  # so that a shared name cannot vouch for a whole sentence
_KNOWN_AFTER = 5  # occurrences, at which a word's lack of a translation counts half
_BENEFIT_OF_DOUBT = 2  # imaginary words of a usual pair, because one or two real ones prove little

_WORD_IDS = 1 << 20


def faithfulness(pairs: Callable[[], Iterable[Pair]], count: int) -> Numbers:
    """For each of the `count` pairs: about 1 if it is like most, and about 0 if its sides are unrelated.

    They are all 1 where the corpus is too small, or its words too rare, to tell.
    """
    if count < FEWEST_PAIRS:
        return np.ones(count)
    counted = islice(pairs(), 0, None, 1 + count // _MOST_COUNTED_PAIRS)
    lexicon = Lexicon(map(_words, counted), _WORD_IDS)
    # Strangers are made from neighbours in length, so that only their words give them away.
    probe = [_words(pair) for pair in islice(pairs(), 0, None, count // _PROBE_PAIRS)]
    probe = sorted((pair for pair in probe if min(map(len, pair)) > 3), key=lambda pair: len(pair[0]))
    if len(probe) < _PROBE_PAIRS // 10:
        return np.ones(count)
    strangers, _ = _evidence(lexicon, ((one[0], other[1]) for one, other in pairwise(probe)))
    low, high = np.median(strangers), np.median(_evidence(lexicon, probe)[0])
    if np.mean(strangers >= low + USUAL_FAITHFULNESS * (high - low)) > _MOST_MISTAKEN:
        return np.ones(count)
    evidence, words = _evidence(lexicon, map(_words, pairs()))
    scores: Numbers = (words * (evidence - low) / (high - low) + _BENEFIT_OF_DOUBT) / (
        words + _BENEFIT_OF_DOUBT
    )
    return scores


@lru_cache(1 << 16)
def _word_id(word: str) -> int:
    return zlib.crc32(word.encode()) % _WORD_IDS


def _words(pair: Pair) -> TokenPair:
    source, target = (list(map(_word_id, STEM.findall(text.lower())[:MOST_STEMS])) for text in pair[:2])
    return source, target


def _evidence(lexicon: Lexicon, pairs: Iterable[TokenPair]) -> tuple[Numbers, Numbers]:
    """Of each pair, and the number of words on its shorter side."""
    evidence, words = [], []
    for links in blocks_of_links(pairs):
        counts = (lexicon.counts_of(links.kinds) - 1).clip(min=0)  # a pair may not vouch for itself
        evidence.append(np.minimum(*(_mean_evidence(lexicon, links, counts, side) for side in (0, 1))))
        words.append(np.minimum(*links.lengths))
    return np.concatenate(evidence), np.concatenate(words)


def _mean_evidence(lexicon: Lexicon, links: Links, counts: Numbers, side: int) -> Numbers:
    """p(w | the other side) is the mean of p(w | v) over that side's words v. A word translates itself."""
    kinds, other, lengths = tokens_of(links.kinds), 1 - side, links.lengths[side]
    chances = np.where(kinds[0] == kinds[1], 1, counts / (lexicon.totals[other][kinds[other]] + 1))
    pair_of = np.arange(len(lengths)).repeat(lengths)  # [words]
    given = np.bincount(links.ends[side], chances[links.kind_of], len(pair_of))
    given = given / links.lengths[other].clip(min=1)[pair_of]
    seen = lexicon.totals[side][links.tokens[side]]
    evidence = np.log(_FREE + (1 - _FREE) * given * lexicon.totals[side].sum() / (seen + 1))
    evidence = np.where(
        evidence > 0, evidence.clip(max=_MOST_EVIDENCE), evidence * seen / (seen + _KNOWN_AFTER)
    )
    means: Numbers = np.bincount(pair_of, evidence, len(lengths)) / lengths.clip(min=1)
    return means
