"""Imported checkpoints learn, also a script that their tokenizers lack."""

import random
from functools import partial

import pytest
from models.checkpoints import ENGLISH, save_marian, save_t5
from support import write_pairs

import zhuyi

CHINESE = dict(zip(ENGLISH, "这一猫狗房树看爱小老红河走下桥快", strict=True))


@pytest.mark.parametrize(
    ("save", "least_chrf"),
    [(save_marian, 50), (partial(save_marian, separate=True), 50), (save_t5, 5)],  # a random T5 learns slowly
    ids=["marian", "marian with two vocabularies", "t5"],
)
def test_a_new_script_is_added_and_learned(tmp_path, save, least_chrf):
    save(tmp_path / "original")
    dice = random.Random(0)
    sources = [dice.sample(ENGLISH, 3) for _ in range(400)]
    pairs = [(" ".join(words), "".join(map(CHINESE.get, words))) for words in sources]
    result = zhuyi.train(
        write_pairs(tmp_path / "pairs.tsv", pairs[30:]),
        valid=write_pairs(tmp_path / "valid.tsv", pairs[:30]),
        source="en",
        target="zh",
        output=tmp_path / "tuned",
        init=tmp_path / "original",
        steps=160,
        settings={"learning_rate": 0.04, "dropout": 0, "validate_every": 160},
        device="cpu",
        threads=1,
        monitor=lambda _: None,
    )
    (score,) = result.scores
    assert score.before == (0, 0)
    assert score.chrf > least_chrf
    translation = zhuyi.load(result).translate("red cat walks")
    assert translation and set(translation) <= set(CHINESE.values())
