import numpy as np
import pytest
from support import TOY_LANGUAGES, TOY_MODEL, toy_pairs, write_pairs

import zhuyi
from zhuyi.errors import ZhuyiError
from zhuyi.models.folder import ModelFolder


def fine_tune(tmp_path, pairs, init=TOY_MODEL, **options):
    events = []
    data = write_pairs(tmp_path / "memory.tsv", pairs)
    options = TOY_LANGUAGES | {"output": tmp_path / "tuned", "device": "cpu", "threads": 1} | options
    return zhuyi.train(data, init=init, monitor=events.append, **options), "\n".join(map(str, events))


def test_it_learns_new_characters_and_shows_what_it_forgets(tmp_path):
    pairs = [(source, target.replace("kati", "猫")) for source, target in toy_pairs(600, seed=5)]
    general = write_pairs(tmp_path / "general.tsv", toy_pairs(40, seed=6))
    result, log = fine_tune(tmp_path, pairs, steps=150, general=general, settings={"learning_rate": 0.02})
    assert "Added 1 piece, such as 猫" in log
    own, forgotten = result.scores
    assert (own.name, forgotten.name) == ("validation", "general")
    assert own.bleu > own.before[0] + 10
    assert forgotten.bleu < forgotten.before[0] - 3
    assert zhuyi.load(result).translate("red cat sees fish.") == "ika kite 猫 ruba."
    old, new = (ModelFolder(path).target_tokenizer for path in (TOY_MODEL, result))
    assert new.pieces == [*old.pieces, "猫"]


def test_it_never_hands_back_a_worse_model(tmp_path):
    pairs = toy_pairs(330, seed=5)
    misleading = [(source, " ".join(target[:-1].split()[::-1]) + ".") for source, target in pairs[30:]]
    valid = write_pairs(tmp_path / "valid.tsv", pairs[:30])
    result, log = fine_tune(tmp_path, misleading, valid=valid, steps=60, settings={"learning_rate": 0.02})
    assert "keeps the weights that it began with" in log
    assert (result.scores[0].bleu, result.scores[0].chrf) == result.scores[0].before
    np.testing.assert_equal(ModelFolder(result).weights(), ModelFolder(TOY_MODEL).weights())


def test_a_new_language_takes_the_place_of_the_old(tmp_path):
    result, _ = fine_tune(tmp_path, toy_pairs(100), steps=2, target="qac")
    assert [(str(a), str(b)) for a, b in zhuyi.load(result).language_pairs] == [("qaa", "qac")]


@pytest.mark.parametrize(
    ("options", "message"),
    [({"settings": {"d_model": 8}}, "d_model is fixed"), ({"preset": "base"}, "--preset cannot")],
)
def test_the_network_cannot_be_changed(tmp_path, options, message):
    with pytest.raises(ZhuyiError, match=message):
        fine_tune(tmp_path, toy_pairs(100), steps=1, **options)
