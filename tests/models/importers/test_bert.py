"""BERT as our encoder, against `transformers`."""

import json

import numpy as np
import pytest
import torch
import transformers
from support import TOY_MODEL, toy_pairs, write_pairs
from training.running import assert_same_weights, train

import zhuyi
from zhuyi.engines.torch_engine import load_network
from zhuyi.errors import ZhuyiError
from zhuyi.models.folder import ModelFolder
from zhuyi.models.store.encoders import load_encoder
from zhuyi.nn import Architecture, Observer, Transformer
from zhuyi.nn.layout import PADDED, pad_rows
from zhuyi.nn.transformer import Encoder

TEXTS = ["Red cats see the naïve dog's house.", "我是 a student, isn't it?"]
DECODER = {"d_model": 32, "d_ff": 64, "heads": 2, "decoder_layers": 1, "batch_tokens": 200, "dropout": 0}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return write_pairs(tmp_path_factory.mktemp("data") / "toy.tsv", toy_pairs(2000))


@torch.no_grad()
def assert_same_states(network, rows, name):
    batch = transformers.BertTokenizer.from_pretrained(name)(TEXTS, padding=True, return_tensors="pt")
    expected = transformers.BertModel.from_pretrained(name).eval()(**batch).last_hidden_state
    ids, is_real = pad_rows(rows)
    assert torch.equal(ids, batch["input_ids"])
    states = network.eval().read(ids, is_real, PADDED, Observer())
    torch.testing.assert_close(states[is_real], expected[is_real], atol=1e-4, rtol=0)


def test_the_real_berts_states_equal_those_of_transformers():
    name = "google-bert/bert-base-uncased"
    try:
        transformers.BertModel.from_pretrained(name), transformers.BertTokenizer.from_pretrained(name)
    except OSError:
        pytest.skip("BERT is neither cached nor reachable")
    bert = load_encoder(name)
    config = Architecture(
        source_vocab_size=len(bert.tokenizer), encoder=bert.architecture, share_embeddings=False
    )
    with torch.device("meta"):  # the decoder is not needed
        network = Transformer(config)
    weights = {name: torch.from_numpy(array) for name, array in bert.weights.items()}
    network.load_state_dict(weights, strict=False, assign=True)
    rows = [[bert.first_id, *bert.tokenizer.encode(text), bert.files.end_id] for text in TEXTS]
    assert_same_states(network, rows, name)


def test_a_new_decoder_learns_under_a_frozen_bert_which_reads_each_sentence_once(
    tiny_bert, data, tmp_path, monkeypatch
):
    monkeypatch.setattr("zhuyi.training.planning.speed._on_cpu", lambda *_: 1e11)  # it times another encoder
    read, forward = [], Encoder.forward
    monkeypatch.setattr(
        Encoder,
        "forward",
        lambda self, x, real, *rest: read.append(len(real)) or forward(self, x, real, *rest),
    )
    settings = {"learning_rate": 0.02, "warmup_steps": 10, "typing_variation": 0, "validate_every": 250}
    result, _ = train(data, tmp_path, steps=250, shape=DECODER, settings=settings, encoder=tiny_bert)
    assert sum(read) == 2000 + 100  # the saved model reads the validation pairs again, to be calibrated
    assert result.validation.bleu > 60
    translator = zhuyi.load(result)
    assert translator.translate("Red cat sees fish.") == "ika kite kati ruba."
    (one_way,) = translator.route("")
    assert_same_states(load_network(one_way.model), list(map(one_way.source_ids, TEXTS)), tiny_bert)
    assert one_way.source_ids("[SEP]").count(one_way.model.settings.source.end_id) == 1
    assert [word.text for word in zhuyi.inspect("red cats.", translator).encoder_input.words] == [
        *("[CLS]", "red", "cats", ".", "[SEP]")
    ]


@pytest.mark.parametrize("frozen", [True, False])
def test_it_resumes_and_is_tuned_only_if_asked(tiny_bert, data, tmp_path, frozen):
    settings = {"freeze_encoder": frozen, "schedule": "inverse_sqrt", "validate_every": 2, "warmup_steps": 1}
    options = {
        "shape": DECODER,
        "settings": settings,
        "encoder": tiny_bert,
        "valid": write_pairs(tmp_path / "valid.tsv", toy_pairs(3)),
    }
    train(data, tmp_path / "whole", steps=4, **options)
    train(data, tmp_path / "parts", steps=2, **options)
    train(data, tmp_path / "parts", steps=4, resume=True, **options)
    assert_same_weights(
        tmp_path / "whole", tmp_path / "parts", tolerance=1e-3 * frozen
    )  # remembered in float16
    tuned, original = ModelFolder(tmp_path / "whole").weights(), load_encoder(tiny_bert).weights
    change = max(np.abs(tuned[name] - array).max() for name, array in original.items())
    assert change == 0 if frozen else 0 < change < 1e-3
    assert (
        train(data, tmp_path / "further", steps=1, shape={}, init=tmp_path / "whole", valid=options["valid"])[
            0
        ].steps
        == 1
    )


def test_what_is_no_bert_is_refused(tiny_bert, data, tmp_path):
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "roberta"}))
    with pytest.raises(ZhuyiError, match=r"takes a BERT.*of type 'roberta'"):
        train(data, tmp_path / "model", steps=1, encoder=tmp_path)
    with pytest.raises(ZhuyiError, match="encoder_layers has no effect"):
        train(data, tmp_path / "model", steps=1, encoder=tiny_bert)
    with pytest.raises(ZhuyiError, match="--encoder cannot change the network of --init"):
        train(data, tmp_path / "model", steps=1, encoder=tiny_bert, init=TOY_MODEL)
    with pytest.raises(ZhuyiError, match="with zhuyi train --encoder"):
        zhuyi.load(tiny_bert)
