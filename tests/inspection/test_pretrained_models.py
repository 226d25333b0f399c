"""Imported models, against the attention that `transformers` reports for the same checkpoint."""

from functools import partial

import numpy as np
import pytest
import torch
from models.checkpoints import SENTENCES, save_marian, save_t5

import zhuyi

T5 = {"positions", "scale_embeddings", "score", "norm", "norm_position", "feed_forward_bias"}
MARIAN = {"positions", "attention_bias", "activation", "output_bias"}


def save_flan_t5(folder):
    network = save_t5(folder, feed_forward_proj="gated-gelu", tie_word_embeddings=False)
    network.lm_head.weight = torch.nn.Parameter(torch.randn_like(network.lm_head.weight))
    network.save_pretrained(folder)
    return network


@pytest.mark.parametrize(
    ("save", "target", "departures"),
    [
        (save_marian, "ru", MARIAN),
        (partial(save_marian, separate=True), "ru", MARIAN | {"share_embeddings"}),
        (save_t5, "de", T5 | {"scale_output"}),
        (save_flan_t5, "de", T5 | {"activation", "gated", "tie_output"}),
    ],
    ids=["marian", "marian with two vocabularies", "t5", "flan-t5"],
)
def test_attention_and_logits_equal_those_of_transformers(tmp_path, save, target, departures):
    reference = save(tmp_path / "model")
    reference = type(reference).from_pretrained(tmp_path / "model", attn_implementation="eager").eval()
    inspection = zhuyi.inspect(SENTENCES[0], model=tmp_path / "model", target=target, translation="a кот")
    with torch.inference_mode():
        expected = reference(
            input_ids=torch.tensor([inspection.encoder_input.ids]),
            decoder_input_ids=torch.tensor([inspection.decoder_input.ids]),
            output_attentions=True,
        )
    for kind in ("encoder", "decoder", "cross"):
        np.testing.assert_allclose(
            inspection.attention(kind), torch.cat(expected[f"{kind}_attentions"]), atol=1e-4
        )
    np.testing.assert_allclose(inspection.tensors["logits"], expected.logits[0], atol=1e-3)
    assert {departure.setting for departure in inspection.departures} == {"size", *departures}


def test_t5_small_links_it_to_animal_and_to_tired_as_the_docs_say(t5_small):
    sentence = "The animal didn't cross the street because it was too tired."
    german = "Das Tier hat die Straße nicht überquert, weil es zu müde war."
    inspection = zhuyi.inspect(sentence, model=t5_small.path, target="de", translation=german)
    assert {step.rank for step in inspection.steps} == {1}
    assert [word.text for word in inspection.encoder_input.words[5:8]] == ["The", "animal", "didn't"]
    assert inspection.prompt_length == 5
    for word, head, weight in (("animal", (4, 1), 0.96), ("tired", (3, 7), 0.61)):
        best = inspection.links("it", word)[0]
        assert ((best.layer, best.head), best.strongest) == (head, True)
        assert best.weight == pytest.approx(weight, abs=0.01)
