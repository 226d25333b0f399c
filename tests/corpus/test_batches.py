import random

import numpy as np

from zhuyi.corpus.batches import Example, token_batches


def test_batches_hold_every_example_once_and_about_the_tokens_asked_for():
    dice = random.Random(0)
    examples = [Example([n] * dice.randint(1, 40), [n] * dice.randint(1, 40)) for n in range(2000)]
    batches = token_batches(examples, 500, np.random.default_rng(0))
    assert sorted(example for batch in batches for example in batch) == sorted(examples)
    sizes = [sum(max(len(source), len(target) + 1) for source, target in batch) for batch in batches]
    assert 450 < min(sizes) <= max(sizes) < 550
