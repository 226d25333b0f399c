"""Preparation in blocks and from the cache, sampling, and mixing."""

import random
from collections import Counter
from itertools import islice

import numpy as np
import pytest
from support import toy_pairs, write_pairs
from training.running import assert_same_weights, notes, train

from zhuyi.corpus.store import prepared as store
from zhuyi.corpus.store import sampling
from zhuyi.corpus.store.rows import Rows, append_rows, run_of_texts
from zhuyi.corpus.store.sampling import WHOLE, Sample, fitting_sample
from zhuyi.errors import ZhuyiError
from zhuyi.models.folder import ModelFolder
from zhuyi.support.notices import listening
from zhuyi.text.languages import parse_language
from zhuyi.training.data.loading import Loader
from zhuyi.training.data.stream import _Deck
from zhuyi.training.optimisation.learner import Learner
from zhuyi.training.options import DataOptions


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("ZHUYI_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


def load(*corpora, languages=("qaa", "qab")):
    events = []
    with listening(events.append):
        loader = Loader(DataOptions(corpora, *map(parse_language, languages)))
        return loader.load([], fine_tuning=False), notes(events)


def test_rows_come_back_from_several_files_as_they_went_in(tmp_path):
    dice = random.Random(0)
    files = [
        [[dice.randrange(70_000) for _ in range(dice.randrange(5))] for _ in range(n)] for n in (3000, 0, 9)
    ]
    for number, rows in enumerate(files):
        for part in (rows[:5], rows[5:]):
            append_rows(tmp_path / str(number), part, np.uint32)
    every, stored = (
        [row for rows in files for row in rows],
        Rows([tmp_path / name for name in "012"], np.uint32),
    )
    asked = np.array([0, 2999, 3000, 3008, *dice.choices(range(3009), k=5000)])
    assert [row.tolist() for row in stored.take(asked)] == [every[index] for index in asked]
    assert stored.lengths().tolist() == list(map(len, every))
    append_rows(tmp_path / "texts", [text.encode() for text in ("é", "", "学生", "x")], np.uint8)
    assert run_of_texts(tmp_path / "texts", 1, 9) == ["", "学生", "x"]


def test_blocks_give_what_one_pass_does(tmp_path, home, monkeypatch):
    pairs = toy_pairs(900)
    data = write_pairs(tmp_path / "toy.tsv", [*pairs[:500], ("red cat.", ""), *pairs[:40], *pairs[500:]])
    whole, said = load(data)
    monkeypatch.setattr(store, "_BLOCK_PAIRS", 130)
    monkeypatch.setenv("ZHUYI_HOME", str(home / "another"))
    in_blocks, said_again = load(data)
    assert "Removed 40 pairs seen before: lines 502-541." in said == said_again
    assert (in_blocks.texts(), in_blocks.fingerprint) == (whole.texts(), whole.fingerprint)
    assert sorted(pair[:2] for pair in in_blocks.sample + in_blocks.validation) == sorted(pairs)


def test_corpora_in_two_chinese_scripts_are_brought_to_one(tmp_path):
    corpora = [
        write_pairs(tmp_path / f"{name}.tsv", [(f"I am {name} {n}.", f"我是{word}{n}。") for n in range(30)])
        for name, word in (("teacher", "老師"), ("student", "学生"))
    ]
    data, _ = load(*corpora, languages=("en", "zh"))
    assert (str(data.target), {text[2:4] for text in data.texts(1)}) == ("zh-Hans", {"老师", "学生"})


def test_preparation_is_done_once_for_one_content_and_again_after_damage(tmp_path, home, monkeypatch):
    data = write_pairs(tmp_path / "toy.tsv", [*toy_pairs(300), *toy_pairs(2)])
    train(data, tmp_path / "first", steps=2)
    with monkeypatch.context() as patch:
        for name in (
            "corpus.store.prepared.clean_pairs",
            "corpus.store.prepared.append_rows",
            "training.data.vocabulary._byte_pair_model",
        ):
            patch.setattr(f"zhuyi.{name}", None)
        said = notes(train(data.rename(tmp_path / "moved.tsv"), tmp_path / "second", steps=2)[1])
    assert "was prepared before" in said
    assert "Removed 2 pairs seen before" in said
    assert_same_weights(tmp_path / "first", tmp_path / "second")

    for pattern in ("corpora/*/*/ids", "corpora/*/target", "vocabularies/*/*"):
        for file in (home / "cache").glob(pattern):
            file.write_bytes(file.read_bytes()[:-6])
        train(tmp_path / "moved.tsv", tmp_path / "third", steps=2, overwrite=True)
        assert_same_weights(tmp_path / "first", tmp_path / "third")
    assert "was prepared before" not in load(write_pairs(tmp_path / "moved.tsv", toy_pairs(301)))[1]


@pytest.mark.parametrize("total", [1e5, 5e6, 1e9])
@pytest.mark.parametrize("seconds", [20, 150, 3600])
def test_a_sample_fits_its_time_and_wastes_little_of_it(total, seconds):
    reading, preparing = 3e-6, 5e-5
    sample = fitting_sample(total, reading, preparing, seconds)
    cost = (sample.limit or total) * (reading + preparing / sample.every)
    assert cost <= seconds
    assert sample == WHOLE if total * (reading + preparing) <= seconds else cost > seconds / 3


def test_a_run_short_of_time_says_that_it_samples_and_resumes_on_that_sample(tmp_path, monkeypatch):
    monkeypatch.setattr(sampling, "_PROBE_PAIRS", 50)
    monkeypatch.setattr(sampling, "fitting_sample", lambda *measured: Sample(every=4))
    data = write_pairs(tmp_path / "toy.tsv", toy_pairs(800))
    result, events = train(data, tmp_path / "model", time="1s")
    assert "over a quarter of --time, so this run uses 1 in 4 of its pairs" in notes(events)
    resumed = train(data, tmp_path / "model", resume=True, steps=result.steps + 1)[1]
    for said in (events, resumed):
        assert "180 pairs to train on, 20 to validate on" in notes(said)


def test_a_deck_deals_every_card_once_an_epoch_from_any_hand():
    def deck():
        return _Deck(np.array([3, 5, 8, 13, 21]), ways=2, seed=[1])

    first = deck()
    cards = np.concatenate([first.deal(start, start + 4) for start in range(0, 20, 4)]).tolist()
    assert sorted(cards[:10]) == sorted(cards[10:]) == [6, 7, 10, 11, 16, 17, 26, 27, 42, 43]
    assert cards[:10] != cards[10:]
    assert deck().deal(12, 16).tolist() == cards[12:16]


@pytest.fixture
def seen(monkeypatch):
    """The examples that training has learned from, in order."""
    examples, update = [], Learner.update
    monkeypatch.setattr(
        Learner,
        "update",
        lambda self, batches, *rest: examples.extend(batches[0]) or update(self, batches, *rest),
    )
    return examples


def test_no_pair_comes_again_early_when_the_weights_change(tmp_path, monkeypatch, seen):
    monkeypatch.setattr("zhuyi.training.data.stream._POOL_SIZE", 40)
    pairs = list({target: (source, target) for source, target in toy_pairs(3000)}.values())
    corpora = [write_pairs(tmp_path / f"{half}.tsv", pairs[half::2]) for half in range(2)]
    options = {"settings": {"placeholder_rate": 0, "batch_tokens": 200}}
    train(corpora, tmp_path / "model", steps=10, weights=[3, 1], **options)
    for steps, weights in ((15, [1, 3]), (20, ()), (25, [1, 1])):
        train(corpora, tmp_path / "model", steps=steps, resume=True, weights=weights, **options)
    assert 300 < len(seen) < len(pairs) / 2
    assert len({tuple(example.target) for example in seen}) == len(seen)


def test_weights_give_each_corpus_its_share_whatever_its_size(tmp_path, monkeypatch, seen):
    monkeypatch.setattr("zhuyi.training.data.stream._POOL_SIZE", 400)
    pairs = toy_pairs(1100)
    real = write_pairs(tmp_path / "real.tsv", pairs[:100])
    synthetic = write_pairs(
        tmp_path / "synthetic.tsv", [(one, f"{other[:-1]}!") for one, other in pairs[100:]]
    )
    options = {"settings": {"placeholder_rate": 0}}
    _, events = train([real, synthetic], tmp_path / "model", steps=5, weights=[3, 1], **options)
    train([real, synthetic], tmp_path / "model", steps=20, resume=True, **options)
    tokenizer = ModelFolder(tmp_path / "model").target_tokenizer
    assert Counter(tokenizer.decode(example.target)[-1] for example in islice(seen, 400)) == {
        ".": 300,
        "!": 100,
    }
    assert "1,090 pairs to train on, 10 to validate on" in notes(events)

    seen.clear()
    train([real, synthetic], tmp_path / "model", steps=60, resume=True, weights=[1, 3], **options)
    endings = Counter(tokenizer.decode(example.target)[-1] for example in seen)
    assert endings["!"] / len(seen) == pytest.approx(0.75, abs=0.05)
    card = (tmp_path / "model" / "README.md").read_text("utf-8")
    assert "--steps 20\n# From step 20: --resume --weights 1.0,3.0 --steps 60" in card
    train([real, synthetic], tmp_path / "model", resume=True, weights=[5, 1], **options)  # no step is left
    assert "5.0,1.0" not in (tmp_path / "model" / "README.md").read_text("utf-8")
    for weights, message in (([1], "gives 1 numbers for 2"), ([1, 0], "above 0")):
        with pytest.raises(ZhuyiError, match=message):
            train([real, synthetic], tmp_path / "other", steps=1, weights=weights)
