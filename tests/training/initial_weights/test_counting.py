import random

import pytest
import torch
from support import toy_pairs, toy_translation, write_pairs
from training.running import train

from zhuyi.corpus.batches import Example
from zhuyi.models.folder import ModelFolder
from zhuyi.training.initial_weights.counting import counted_vectors


def numbered_pairs(count):
    """Token t is translated by t + 20, and the order is lost."""
    dice = random.Random(0)
    sources = [dice.sample(range(3, 23), dice.randint(1, 6)) for _ in range(count)]
    return [Example(source, dice.sample([t + 20 for t in source], len(source))) for source in sources]


def test_of_the_other_languages_tokens_the_translation_is_nearest():
    torch.manual_seed(0)
    vectors = counted_vectors([numbered_pairs(400)], 50, 24, [2, 1], links_per_token=100)
    assert (vectors[3:23] @ vectors[23:43].T).argmax(1).tolist() == list(range(20))
    assert not vectors[43:].any()


@pytest.mark.parametrize(
    "settings", [{}, {"tokens": "words"}, {"tie_output": False}, {"share_embeddings": False}]
)
def test_training_begins_with_words_near_their_translations(tmp_path, settings):
    data = write_pairs(tmp_path / "toy.tsv", toy_pairs(600))
    model = ModelFolder(train(data, tmp_path / "model", steps=1, settings=settings)[0])
    weights, words = model.weights(), ["cat", "dog", "bird", "fish", "red", "old"]
    sources = [model.source_tokenizer.encode(word)[0] for word in words]
    targets = [model.target_tokenizer.encode(toy_translation(word))[0] for word in words]
    table = weights["embedding.weight"]
    likeness = weights.get("source_embedding.weight", table)[sources] @ table[targets].T
    assert likeness.argmax(1).tolist() == list(range(len(words)))


@pytest.mark.parametrize("seed", range(20))
def test_counting_copes_with_corpora_of_almost_nothing(seed):
    dice = random.Random(seed)
    tokens = range(3, 3 + dice.choice([1, 2, 10, 40]))
    sides = (
        [dice.choices(tokens, k=dice.randint(1, 5)) for _ in range(2)]
        for _ in range(dice.choice([1, 3, 200]))
    )
    vectors = counted_vectors(
        [[Example(*pair) for pair in sides]],
        400,
        dice.choice([2, 64, 256]),
        [2, 1],
        links_per_token=dice.choice([0.01, 100]),
    )
    assert vectors.norm(dim=1).max() == pytest.approx(1)


def test_counting_in_blocks_gives_the_likeness_of_counting_at_once():
    pairs, likeness = numbered_pairs(600), []
    for blocks in ([pairs], [pairs[:200], pairs[200:]]):
        torch.manual_seed(0)
        vectors = counted_vectors(blocks, 50, 24, [2, 1], links_per_token=100)
        likeness.append(vectors @ vectors.T)
    assert (likeness[0] - likeness[1]).abs().max() < 0.1
