import random
from collections import defaultdict

import pytest

from zhuyi.corpus import lexicon
from zhuyi.corpus.lexicon import Lexicon


def numbered_pairs(count):
    """Token t is translated by t + 20, the order is lost, and some of the translation is missing."""
    dice = random.Random(0)
    sources = [dice.sample(range(3, 23), dice.randint(1, 6)) for _ in range(count)]
    return [
        (ids, dice.sample([t + 20 for t in ids], dice.randint(len(ids) // 2, len(ids)))) for ids in sources
    ]


def counts_of(pairs):
    sources, targets, counts = (part.tolist() for part in Lexicon(pairs, 50).entries())
    return dict(zip(zip(sources, targets, strict=True), counts, strict=True))


def test_it_equals_the_formula_in_plain_loops():
    pairs = numbered_pairs(40)
    counts = defaultdict(float)
    for link in ((s, t) for source, target in pairs for s in source for t in target):
        counts[link] += 1
    for _ in range(4):
        forwards, backwards = (
            {k: n / sum(m for j, m in counts.items() if j[side] == k[side]) for k, n in counts.items()}
            for side in (0, 1)
        )
        counts = defaultdict(float)
        for source, target in pairs:
            for s, t in ((s, t) for s in source for t in target):
                there = forwards[s, t] / sum(forwards[other, t] for other in source)
                back = backwards[s, t] / sum(backwards[s, other] for other in target)
                counts[s, t] += (there * back) ** 0.5
    assert counts_of(pairs) == pytest.approx({link: n for link, n in counts.items() if n >= 0.02}, abs=1e-5)


def test_small_blocks_find_what_one_block_does(monkeypatch):
    whole = counts_of(numbered_pairs(2000))
    monkeypatch.setattr(lexicon, "_BLOCK_LINKS", 1000)
    in_blocks = counts_of(numbered_pairs(2000))
    for token in range(3, 23):
        assert in_blocks[token, token + 20] == pytest.approx(whole[token, token + 20], rel=0.1)


def test_pairs_with_an_empty_side_count_for_nothing():
    assert counts_of([([], [21]), ([3], [])]) == counts_of([]) == {}
