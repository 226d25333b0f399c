import numpy as np
import pytest
import torch
from sacrebleu import sentence_chrf
from support import toy_pairs, write_pairs
from training.running import train

import zhuyi
from zhuyi.corpus.pairs import Pair
from zhuyi.models.folder import ModelFolder
from zhuyi.models.lexicon_file import LexiconFile
from zhuyi.training.results.calibration import fitted
from zhuyi.training.results.lexicon import counted_lexicon
from zhuyi.translation.confidence.signs import Signs


def test_the_fit_is_where_autograd_finds_no_slope():
    dice = np.random.default_rng(0)
    x = dice.normal(size=(300, len(Signs._fields) - 1))
    score, lacking = (x[:, Signs._fields.index(name)] for name in ("score", "lacking"))
    signs, targets = [Signs(*row) for row in x], dice.random(300) < 1 / (1 + np.exp(-2 * score + lacking))
    prior = {"score": 1.0, "lacking": 0.0, "constant": 0.5}
    weights = torch.tensor(list(fitted(prior, signs, targets.tolist()).values()), requires_grad=True)
    logits = torch.tensor([[each.score, each.lacking, 1] for each in signs], dtype=torch.float32) @ weights
    loss = torch.nn.functional.binary_cross_entropy_with_logits(
        logits, torch.tensor(targets).float(), reduction="sum"
    )
    (loss + 0.1 * (weights - torch.tensor(list(prior.values()))).square().sum()).backward()
    assert weights.grad.abs().max() < 0.05
    assert weights[:2].tolist() == pytest.approx([2, -1], abs=0.5)


def test_the_lexicon_finds_the_toy_languages_words():
    lexicon = LexiconFile(counted_lexicon([Pair(*pair, 0) for pair in toy_pairs(2000)], "en", "xx"))
    for direction, word, partner in (("en-xx", "cat", "kati"), ("xx-en", "ruba", "red")):
        entry = lexicon.entry(direction, word)
        assert next(iter(entry.partners)) == partner
        assert entry.usual > 0.9 > 0.5 > entry.chance
    assert lexicon.entry("en-xx", "kati") is lexicon.entry("en-xx", "ca") is None


def test_a_trained_model_knows_its_mistakes(tmp_path):
    pairs = list(dict.fromkeys(toy_pairs(5000)))
    data, valid = write_pairs(tmp_path / "toy.tsv", pairs[300:]), write_pairs(tmp_path / "v.tsv", pairs[:150])
    result, _ = train(data, tmp_path / "model", steps=100, valid=valid, settings={"batch_tokens": 1100})
    assert ModelFolder(result).lexicon
    translator = zhuyi.load(result)
    (model,) = translator.route("")
    assert list(ModelFolder(result).calibrations.directions) == [model.name_of_direction]
    found = translator.translate_detailed([source for source, _ in pairs[150:300]])
    chrfs = [
        sentence_chrf(each.text, [pair[1]]).score for each, pair in zip(found, pairs[150:], strict=False)
    ]
    assert np.corrcoef([each.confidence for each in found], chrfs)[0, 1] > 0.3
