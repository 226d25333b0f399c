"""The one-file Transformer computes what the real network does."""

import pytest
import torch
from support import TOY_LANGUAGES, random_model
from torch.testing import assert_close

import zhuyi
from zhuyi.nn import paper

SENTENCES = {
    ("en", "zh"): ["I am a student", "My sister will go to the library tomorrow morning"],
    ("zh", "en"): ["我是学生。", "他昨天买了一本新书。"],
}
BUILT_IN_KIND = {"norm_position": "pre", "feed_forward_bias": False, "output_bias": True}


def assert_same_logits(model, network, source, target):
    expected = network(torch.tensor([source]), torch.tensor([target]))[0]
    assert_close(model(source, target), expected, atol=1e-3, rtol=1e-4)


@pytest.mark.parametrize(("source", "target"), SENTENCES)
def test_it_runs_the_built_in_model(source, target):
    parts = zhuyi.load_parts("builtin", source=source, target=target)
    model = paper.from_weights(parts.network.state_dict(), parts.network.config.heads)
    greedy = zhuyi.load("builtin", source=source, target=target, engine="torch", device="cpu", beam=1)
    for sentence in SENTENCES[source, target]:
        ids = parts.source_ids(sentence)
        written = paper.greedy_search(model, ids, parts.start_id, parts.end_id)
        assert tuple(written) == zhuyi.inspect(sentence, greedy).decoder_output.ids[:-1]
        assert parts.target_text(written) == greedy.translate(sentence)
        assert_same_logits(model, parts.network, ids, [parts.start_id, *written])


def test_it_takes_its_sizes_from_arrays(tmp_path):
    sizes = {"d_model": 24, "d_ff": 20, "heads": 3, "encoder_layers": 1, "decoder_layers": 11}
    folder = random_model(tmp_path, **BUILT_IN_KIND, **sizes)
    network = zhuyi.load_parts(tmp_path, **TOY_LANGUAGES).network
    assert_same_logits(paper.from_weights(folder.weights(), 3), network, [*range(300, 360)], [1, 320, 310])


@pytest.mark.parametrize("change", [{"norm_position": "post"}, {"feed_forward_bias": True}])
def test_weights_with_other_parameters_are_refused(tmp_path, change):
    with pytest.raises(RuntimeError, match=r"(Missing|Unexpected) key"):
        paper.from_weights(random_model(tmp_path, **BUILT_IN_KIND | change).weights(), 4)


def test_a_search_that_never_ends_stops_at_the_limit():
    model = paper.Transformer(vocab_size=9, d_model=8, heads=2, d_ff=8, encoder_layers=1, decoder_layers=1)
    model.output_bias.data[5] = 100
    assert paper.greedy_search(model, [3, 2], start=1, end=2, limit=4) == [5, 5, 5, 5]
