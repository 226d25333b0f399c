import json
import random

import numpy as np
import pytest
from support import run_zhuyi, write_pairs
from training.running import notes, train

from zhuyi.corpus.cleaning.faithfulness import faithfulness
from zhuyi.corpus.pairs import USUAL_FAITHFULNESS, Pair

STRANGERS = range(0, 6000, 50)  # the places of the pairs that are spoiled


def made_up_pairs(count, vocabulary):
    """Two languages whose words translate one to one, in another order."""
    dice = random.Random(0)
    words = [
        ["".join(dice.choices(letters, k=6)) for letters in ("abcdefghijklm", "nopqrstuvwxyz")]
        for _ in range(vocabulary)
    ]
    sentences = [dice.choices(words, k=dice.randint(6, 12)) for _ in range(count)]
    return [
        (" ".join(one for one, _ in both), " ".join(other for _, other in sorted(both))) for both in sentences
    ]


def spoiled(pairs):
    """Every fiftieth source gets the target of the next pair that is about as long."""
    pairs = list(pairs)
    for at in STRANGERS:
        source, target = pairs[at]
        pairs[at] = (
            source,
            next(t for _, t in pairs[at + 1 :] + pairs if abs(len(t) - len(target)) < 4 and t != target),
        )
    return pairs


def left_out(pairs):
    scores = faithfulness(lambda: (Pair(*pair, 0) for pair in pairs), len(pairs))
    return set(np.flatnonzero(scores < USUAL_FAITHFULNESS).tolist())


def test_unrelated_sides_and_partial_translations_are_found():
    pairs = spoiled(made_up_pairs(6000, 500))
    source, target = pairs[7]
    pairs[7] = " ".join([source, *(other for other, _ in pairs[20:24])]), target
    pairs[11] = "...", "!"
    assert left_out(pairs) == {7, *STRANGERS}


@pytest.mark.parametrize(
    ("count", "vocabulary"), [(6000, 200_000), (6000, 5)], ids=["rare words", "few words"]
)
def test_nothing_is_left_out_where_the_words_cannot_tell(count, vocabulary):
    assert left_out(spoiled(made_up_pairs(count, vocabulary))) == set()


def test_real_pairs_are_kept_and_real_strangers_are_not(shared):
    sides = (
        (shared / f"multi30k/train.{code}").read_text("utf-8").splitlines()[:6000] for code in ("en", "de")
    )
    found = left_out(spoiled(zip(*sides, strict=True)))
    assert len(found & set(STRANGERS)) > 0.8 * len(STRANGERS)
    assert len(found - set(STRANGERS)) < 0.02 * 6000


def test_the_check_and_training_leave_out_the_same_pairs_unless_told_to_keep_them(tmp_path):
    data = write_pairs(tmp_path / "pairs.tsv", spoiled(made_up_pairs(6000, 500)))
    for options, lines in (([], [at + 1 for at in STRANGERS]), (["--min-faithfulness", 0], [])):
        checked = run_zhuyi("data", "check", data, "--from", "qaa", "--to", "qab", "--json", *options)
        assert json.loads(checked.stdout)["findings"]["meaning_differs"]["lines"] == lines
    said = f"Left out {len(STRANGERS)} pairs whose sides seem to differ in meaning"
    assert said in notes(train(data, tmp_path / "model", steps=1)[1])
    assert said in notes(train(data, tmp_path / "model", steps=2, resume=True)[1])
    assert "meaning" not in notes(train(data, tmp_path / "all", steps=1, settings={"min_faithfulness": 0})[1])
    assert "meaning" not in notes(train(data, tmp_path / "all", steps=2, resume=True)[1])
