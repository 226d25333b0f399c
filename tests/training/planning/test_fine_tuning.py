import shutil

import numpy as np
import pytest
from support import TOY_LANGUAGES, TOY_MODEL, toy_pairs, write_pairs

import zhuyi
from zhuyi.corpus.pairs import Pair
from zhuyi.errors import ZhuyiError
from zhuyi.models.calibration import Calibrations
from zhuyi.models.folder import ModelFolder, write_record
from zhuyi.models.shortlist import Shortlist, shortlist_bytes
from zhuyi.training.results import scoring
from zhuyi.training.results.lexicon import counted_lexicon
from zhuyi.training.results.search_tuning import tune_search
from zhuyi.translation.confidence.judge import USUAL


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


def test_it_keeps_the_lexicon_and_widens_the_shortlist(tmp_path):
    origin = ModelFolder(shutil.copytree(TOY_MODEL, tmp_path / "origin"))
    lexicon = counted_lexicon([Pair(*pair, 0) for pair in toy_pairs(200)], "qaa", "qab")
    nothing, seldom = np.zeros(0, int), origin.target_tokenizer.encode("7")[-1]
    narrow = Shortlist(np.array([seldom]), nothing, np.zeros(len(origin.source_tokenizer), int), 0.1)
    (origin.path / "lexicon.tsv").write_bytes(lexicon)
    (origin.path / "shortlist.safetensors").write_bytes(shortlist_bytes({"qaa-qab": narrow}))
    write_record(origin.path / "confidence.json", Calibrations(directions={"qab-qaa": USUAL}))

    pairs = [(source, target.replace("kati", "猫")) for source, target in toy_pairs(500, seed=5)]
    valid = write_pairs(tmp_path / "valid.tsv", pairs[:100])
    result, _ = fine_tune(
        tmp_path, pairs[100:], origin.path, valid=valid, steps=100, settings={"learning_rate": 0.02}
    )
    tuned, sources = ModelFolder(result), [source for source, _ in pairs[:40]]
    assert (tuned.path / "lexicon.tsv").read_bytes() == lexicon
    assert tuned.calibrations.directions.keys() == {"qaa-qab", "qab-qaa"}
    assert seldom in tuned.shortlists["qaa-qab"].common
    translations = zhuyi.load(result).translate(sources)
    assert "猫" in "".join(translations)
    assert translations == zhuyi.load(result, prune=False).translate(sources)


def test_it_never_hands_back_a_worse_model(tmp_path):
    pairs = toy_pairs(330, seed=5)
    misleading = [(source, " ".join(target[:-1].split()[::-1]) + ".") for source, target in pairs[30:]]
    valid = write_pairs(tmp_path / "valid.tsv", pairs[:30])
    result, log = fine_tune(tmp_path, misleading, valid=valid, steps=60, settings={"learning_rate": 0.02})
    assert "keeps the weights that it began with" in log
    assert (result.scores[0].bleu, result.scores[0].chrf) == result.scores[0].before
    np.testing.assert_equal(ModelFolder(result).weights(), ModelFolder(TOY_MODEL).weights())


def test_what_was_fitted_to_worse_weights_is_undone_with_them(tmp_path, monkeypatch):
    def tuned_badly(ways, usual, penalties):
        return tune_search(ways, usual, ())._replace(decoding=usual.updated({"length_penalty": 9}))

    monkeypatch.setattr(scoring, "tune_search", tuned_badly)
    monkeypatch.setattr(scoring, "_got_worse", lambda score: True)
    pairs = toy_pairs(300, seed=5)
    result, log = fine_tune(
        tmp_path, pairs[100:], valid=write_pairs(tmp_path / "v.tsv", pairs[:100]), steps=2
    )
    assert "length penalty 9" in log
    assert ModelFolder(result).settings.decoding == ModelFolder(TOY_MODEL).settings.decoding
    assert ModelFolder(result).calibrations == ModelFolder(TOY_MODEL).calibrations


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
