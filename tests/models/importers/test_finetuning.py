"""Imported checkpoints learn, also a script that their tokenizers lack."""

import random
from functools import partial

import pytest
import torch
from models.checkpoints import ENGLISH, assert_readme_agrees, save_marian, save_t5
from support import write_pairs

import zhuyi
from zhuyi.corpus.batches import Example
from zhuyi.engines.torch_engine import load_network
from zhuyi.models.exporters.export import export_model
from zhuyi.models.store.lookup import find_model
from zhuyi.training.optimisation.objective import batch_loss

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


def test_the_loss_leaves_out_the_forced_tag(saved_family):
    folder, tokenizer, reference = saved_family("nllb")
    model, (english, russian) = find_model(folder), tokenizer.convert_tokens_to_ids(["eng_Latn", "rus_Cyrl"])
    batch = [Example([english, 9, 8, 2], [russian, 20, 21, 22]), Example([english, 7, 2], [russian, 30])]
    expected = 0
    for source, target in batch:
        inputs = {
            "input_ids": [source],
            "decoder_input_ids": [[2, *target]],
            "labels": [[-100, *target[1:], 2]],
        }
        expected += (
            len(target) * reference(**{name: torch.tensor(ids) for name, ids in inputs.items()}).loss.item()
        )
    _, surprise = batch_loss(load_network(model), model.settings, batch, smoothing=0)
    assert float(surprise) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    ("family", "source", "target"),
    [("m2m100", "sco", "wuu"), ("nllb", "en", "wuu"), ("mbart50", "en", "zh"), ("madlad", "sco", "wuu")],
)
def test_a_multilingual_model_learns_a_language_and_is_exported_with_it(
    saved_family, tmp_path, family, source, target
):
    dice, original = random.Random(0), find_model(saved_family(family)[0])
    sources = [dice.sample(ENGLISH[:6], 3) for _ in range(400)]
    pairs = [(" ".join(words), "".join(map(CHINESE.get, words))) for words in sources]
    result = zhuyi.train(
        write_pairs(tmp_path / "pairs.tsv", pairs[20:]),
        valid=write_pairs(tmp_path / "valid.tsv", pairs[:20]),
        source=source,
        target=target,
        output=tmp_path / "tuned",
        init=original.path,
        steps=100,
        settings={"learning_rate": 0.04, "dropout": 0, "validate_every": 100, "beam": 1},
        device="cpu",
        threads=1,
        monitor=lambda _: None,
    )
    (score,) = result.scores
    assert score.chrf > score.before[1] + 10
    tuned = find_model(tmp_path / "tuned")
    translation = zhuyi.load(result, source=source).translate("the cat dog")
    assert translation and set(translation) <= set(CHINESE.values())
    assert zhuyi.load(result, source="de", target="ru").translate("the cat")  # it keeps its other languages
    assert tuned.settings.licence == original.settings.licence
    for library in ("huggingface", "ctranslate2"):
        export_model(tuned, tmp_path / library, library, "float32")
        assert_readme_agrees(tuned, tmp_path / library, source, target, "the cat dog")
    assert zhuyi.load(tmp_path / "huggingface", source="en", target=target).translate("the cat dog")
