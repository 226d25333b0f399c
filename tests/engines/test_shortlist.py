"""The fast engine scores only the tokens that a batch's sources make likely."""

import random
import shutil
import statistics

import numpy as np
import pytest
from safetensors.numpy import save_file
from support import TOY_MODEL, random_model, toy_pairs, write_pairs
from training.running import train

import zhuyi
from zhuyi.config import Decoding
from zhuyi.engines import open_engine, probing, shortlisting
from zhuyi.engines.protocol import Request, request_for
from zhuyi.errors import ZhuyiError
from zhuyi.models.folder import ModelFolder
from zhuyi.models.shortlist import SHORTLIST_FILE, Shortlist, shortlist_bytes
from zhuyi.training.results import scoring, shortlist

END = 2
TOY = ModelFolder(TOY_MODEL)
(DIRECTION,) = TOY.settings.directions
SIZE = len(TOY.source_tokenizer)
EVERYDAY = [
    f"{who} {what}."
    for who in ("The teacher", "My brother", "Our doctor", "A farmer")
    for what in ("opened the window", "likes green tea", "lives near the river", "bought a car", "is tired")
]


def with_shortlist(model, spread=0):
    """Each token's partners are the two after it."""
    partners = (np.arange(SIZE)[:, None] + [1, 2]).ravel() % SIZE
    listed = Shortlist(np.arange(30, 40), partners, np.full(SIZE, 2), spread)
    (model.path / SHORTLIST_FILE).write_bytes(shortlist_bytes({DIRECTION.name: listed}))
    return ModelFolder(model.path)


@pytest.mark.parametrize("beam", [1, 3])
@pytest.mark.parametrize("start", [1, SIZE - 1], ids=["starts with a low id", "starts with the highest"])
def test_one_list_after_another_agrees_with_torch_on_the_same_tokens(tmp_path, start, beam):
    model = with_shortlist(random_model(tmp_path / "listed", settings={"start_id": start}))
    engine, dice = open_engine(model, precision="float32", threads=1), random.Random(0)
    for turn in range(4):
        sources = [[*dice.sample(range(50, 200), length), END] for length in (3, 6, 4)]
        allowed = {token + step for source in sources for token in source for step in range(3)}
        bare = [TOY.source_tokenizer.pieces[token].lstrip("▁") for source in sources for token in source]
        copies = TOY.source_tokenizer.piece_ids(["▁", *bare, *(f"▁{piece}" for piece in bare)])
        direction = DIRECTION.writing([0, END, start, *range(30, 40), *allowed, *copies])
        masked = random_model(tmp_path / str(turn), settings={"start_id": start, "directions": [direction]})
        requests, options = [Request(source, 8, (), DIRECTION) for source in sources], Decoding(beam=beam)
        expected = open_engine(masked, "torch").decode(requests, options, attention=True)
        for (ours,), (theirs,) in zip(
            engine.decode(requests, options, attention=True), expected, strict=True
        ):
            assert ours.tokens == theirs.tokens
            assert ours.score == pytest.approx(theirs.score, abs=1e-4)
            np.testing.assert_allclose(ours.attention, theirs.attention, atol=1e-4)


def test_a_forced_tag_survives_a_change_of_list(tmp_path):
    direction = DIRECTION.updated({"target_prefix_ids": [SIZE - 2]})
    model = with_shortlist(random_model(tmp_path, settings={"directions": [direction]}))
    engine = open_engine(model, threads=1)
    for source in ([60, END], [50, 70, 90, 110, END]):
        ((found,),) = engine.decode([Request(source, 5, [SIZE - 2], direction)], Decoding())
        assert found.tokens[0] == SIZE - 2


def test_a_probed_list_holds_what_the_model_writes_and_is_made_again_if_damaged(tmp_path, monkeypatch):
    monkeypatch.setenv("ZHUYI_HOME", str(tmp_path / "home"))
    monkeypatch.setattr(shortlisting, "FEWEST_PIECES", 0)
    monkeypatch.setattr(probing, "FEWEST_PIECES", 0)
    direction = DIRECTION.updated({"target_prefix_ids": [SIZE - 2]})
    model = random_model(tmp_path / "model", settings={"directions": [direction], "start_id": SIZE - 1})
    requests = [
        request_for([*model.source_tokenizer.encode(text), END], direction) for text, _ in toy_pairs(20)
    ]
    engine = open_engine(model)
    written = [
        token for (found,) in engine.decode(requests, Decoding(beam=1)) for token in found.tokens[1:12]
    ]
    common = engine._shortlists.of(direction).common
    assert np.isin(written, common).mean() > 0.9
    (cached,) = (tmp_path / "home").rglob(SHORTLIST_FILE)
    cached.write_bytes(b"damaged")
    assert open_engine(model)._shortlists.of(direction).common.tolist() == common.tolist()


def test_without_pruning_and_for_a_few_sentences_every_token_is_scored(tmp_path):
    shutil.copytree(TOY_MODEL, tmp_path / "model")
    useless = with_shortlist(ModelFolder(tmp_path / "model")).path
    sources = [source for source, _ in toy_pairs(20, seed=5)]
    expected = zhuyi.load(TOY_MODEL).translate(sources)
    assert zhuyi.load(useless, prune=False).translate(sources) == expected
    assert zhuyi.load(useless).translate(sources[:3]) == expected[:3]
    assert zhuyi.load(useless).translate(sources) != expected


def assert_much_the_same(model, **languages):
    listed, whole = (zhuyi.load(model, prune=prune, **languages) for prune in (True, False))
    pairs = zip(listed.translate_detailed(EVERYDAY), whole.translate_detailed(EVERYDAY), strict=True)
    rises = [ours.score - theirs.score for ours, theirs in pairs if ours.text == theirs.text]
    assert len(rises) >= 0.7 * len(EVERYDAY)
    assert any(rises)
    assert abs(statistics.fmean(rises)) < 0.04
    (route,) = listed.route("")
    return route.engine._shortlists.of(route.direction)


def test_the_built_in_models_list_changes_few_translations_and_keeps_their_scores():
    assert len(assert_much_the_same("builtin", source="en", target="zh").partners) > 100_000


def test_an_imported_model_gets_a_list_of_its_target_languages_tokens(t5_small):
    listed = assert_much_the_same(t5_small.path, source="en", target="de")
    pieces = {t5_small.target_tokenizer.pieces[token] for token in listed.common}
    assert len(pieces) < len(t5_small.target_tokenizer) / 2
    assert pieces >= {"▁Regierung", "▁Fenster", "▁zwischen"}
    assert pieces.isdisjoint({"▁neighbourhood", "▁grandmother", "▁oiseaux", "▁împreună"})


def test_training_counts_a_list_with_each_words_translation(tmp_path, monkeypatch):
    monkeypatch.setattr(scoring, "FEWEST_PIECES", 0)
    monkeypatch.setattr(shortlist, "FEWEST_PAIRS", 0)
    monkeypatch.setattr(shortlist, "_COMMON", 1)
    folder, _ = train(write_pairs(tmp_path / "toy.tsv", toy_pairs(2500)), tmp_path / "model", steps=250)
    model = ModelFolder(folder)
    (listed,) = model.shortlists.values()
    encode = model.source_tokenizer.encode
    assert listed.for_source(encode("cat")) >= set(encode("kati"))
    assert listed.for_source(encode("cat")).isdisjoint(encode("dog"))


@pytest.mark.parametrize("damage", ["cut short", "newer", "of another model"])
def test_a_damaged_list_is_named(tmp_path, damage):
    file = with_shortlist(random_model(tmp_path)).path / SHORTLIST_FILE
    if damage == "cut short":
        file.write_bytes(file.read_bytes()[:-9])
    elif damage == "newer":
        save_file({}, file, {"format": "2"})
    else:
        file.write_bytes(shortlist_bytes({DIRECTION.name: Shortlist(*[np.ones(5, int)] * 3, 0)}))
    with pytest.raises(ZhuyiError, match=SHORTLIST_FILE):
        zhuyi.load(tmp_path).translate([source for source, _ in toy_pairs(20)])
