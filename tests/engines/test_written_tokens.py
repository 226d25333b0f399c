"""A model that records the tokens which each direction writes is searched among those alone."""

import random

import pytest
from support import TOY_MODEL, random_model, toy_pairs, write_pairs
from training.running import train

import zhuyi
from zhuyi.config import Decoding
from zhuyi.engines import open_engine
from zhuyi.engines.protocol import Request
from zhuyi.errors import ZhuyiError
from zhuyi.models.folder import ModelFolder

ENGINES = ("ctranslate2", "torch")
END = 2


@pytest.fixture(scope="module", params=[[()], [(3,), (4,)]], ids=["one way", "both ways"])
def model(request, tmp_path_factory):
    (plain,) = ModelFolder(TOY_MODEL).settings.directions
    directions = [
        plain.updated({"prefix_ids": prefix}).writing([END, *range(20 + way, 200, 2)])
        for way, prefix in enumerate(request.param)
    ]
    return random_model(tmp_path_factory.mktemp("model"), settings={"directions": directions})


def requests_for(model, prefix=()):
    dice, directions = random.Random(0), model.settings.directions * 4
    return [Request([*way.prefix_ids, *dice.sample(range(20, 200), 5), END], 8, prefix) for way in directions]


def decode(model, engine, requests, options, **opening):
    return open_engine(model, engine, precision="float32", **opening).decode(requests, options)


@pytest.mark.parametrize("prefix", [(), (22, 24), (23, 250)])
@pytest.mark.parametrize("options", [Decoding(beam=1), Decoding(n_best=3), Decoding(no_repeat_ngram=1)])
def test_the_engines_agree(model, options, prefix):
    fast, reference = (decode(model, engine, requests_for(model, prefix), options) for engine in ENGINES)
    for ours, expected in zip(fast, reference, strict=True):
        assert [found.tokens for found in ours] == [found.tokens for found in expected]
        assert ours[0].score == pytest.approx(expected[0].score, abs=1e-4)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("options", [Decoding(), Decoding(sample=True, top_k=150, seed=1)])
def test_only_those_tokens_are_written_unless_pruning_is_off(model, engine, options):
    requests, settings = requests_for(model), model.settings
    for prune in (True, False):
        strays = [
            set(found.tokens) - set(settings.directions[settings.way_of(request.source)].written_ids)
            for request, (found,) in zip(
                requests, decode(model, engine, requests, options, prune=prune), strict=True
            )
        ]
        assert any(strays) != prune


def test_scoring_after_a_search_still_uses_the_whole_layer(model):
    fast, reference = (open_engine(model, engine, precision="float32") for engine in ENGINES)
    requests = requests_for(model)
    fast.decode(requests, Decoding())
    asked = [request.source for request in requests], [[23, 250, 22]] * len(requests)
    for ours, expected in zip(fast.score(*asked), reference.score(*asked), strict=True):
        assert ours == pytest.approx(expected, abs=1e-4)


def test_the_inspector_searches_among_them_too(tmp_path):
    (direction,) = ModelFolder(TOY_MODEL).settings.directions
    model = random_model(tmp_path, settings={"directions": [direction.writing([END, *range(200, 240)])]})
    inspection = zhuyi.inspect("red cat.", zhuyi.load(model.path, precision="float32"))
    assert set(inspection.decoder_output.ids) <= {END, *range(200, 240)}


def test_training_records_them_and_fine_tuning_can_go_beyond(tmp_path):
    pairs = toy_pairs(600)
    first, _ = train(write_pairs(tmp_path / "toy.tsv", pairs), tmp_path / "first", steps=250)
    model = ModelFolder(first)
    written = set(model.settings.directions[0].written_ids)
    assert written >= {token for _, target in pairs for token in model.target_tokenizer.encode(target)}
    assert written.isdisjoint(model.source_tokenizer.encode("cat"))
    borrowed = [(source, target.replace("kati", "cat")) for source, target in pairs]
    data, settings = write_pairs(tmp_path / "new.tsv", borrowed), {"learning_rate": 0.05}
    second, _ = train(data, tmp_path / "second", init=first, steps=100, shape={}, settings=settings)
    translations = zhuyi.load(second).translate([source for source, target in pairs if "kati" in target])
    assert sum("cat" in text for text in translations) > len(translations) / 2


@pytest.mark.parametrize("written", ["xyz", "8", "1" + "0" * 500 + "4"])
def test_a_damaged_record_is_refused(written):
    settings = ModelFolder(TOY_MODEL).settings
    with pytest.raises(ZhuyiError, match="written"):
        settings.updated({"directions": [settings.directions[0].updated({"written": written})]})
