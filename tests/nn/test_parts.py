"""The parts that can take the place of the paper's, each against its formula or against torch's own."""

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional

from zhuyi.errors import ZhuyiError
from zhuyi.nn import (
    Architecture,
    Attention,
    AttentionOnly,
    MultiHeadAttention,
    Observer,
    Recurrent,
    SelfAttention,
    register_score,
    sinusoidal_positions,
)
from zhuyi.nn.layout import Layout
from zhuyi.nn.transformer import Transformer
from zhuyi.nn.variants.norms import make_norm
from zhuyi.nn.variants.positions import rotate

SMALL = Architecture(source_vocab_size=20, target_vocab_size=20, d_model=8, d_ff=8, heads=1, dropout=0)


@pytest.fixture(autouse=True)
def seeded_and_without_gradients():
    torch.manual_seed(0)
    with torch.no_grad():
        yield


def watched(network, source, target):
    seen = {}
    network.eval()(torch.tensor([source]), torch.tensor([target]), observer=Observer(seen.__setitem__))
    return {name: tensor if name.endswith("positions") else tensor[0] for name, tensor in seen.items()}


def test_the_additive_score_is_bahdanaus():
    layer, x, seen = MultiHeadAttention(6, 2, score="additive"), torch.randn(1, 4, 6), {}
    layer(x, observer=Observer(seen.__setitem__))
    for head, i, j in np.ndindex(2, 4, 4):
        w, u = layer.query.weight.chunk(2)[head], layer.key.weight.chunk(2)[head]
        expected = layer.score.vector[head] @ torch.tanh(w @ x[0, i] + u @ x[0, j])
        torch.testing.assert_close(seen["scores"][0, head, i, j], expected)


def test_a_module_can_be_the_score():
    class Indifferent(nn.Module):
        def forward(self, queries, keys):
            return queries.new_zeros(*queries.shape[:-1], keys.shape[-2])

    layer, x = MultiHeadAttention(6, 2, score=Indifferent()), torch.randn(1, 4, 6)
    torch.testing.assert_close(layer(x)[0, 0], layer.output(layer.value(x[0].mean(0))))
    with pytest.raises(ZhuyiError, match="cannot be called 'dot'"):
        register_score("dot", Indifferent)
    with pytest.raises(ZhuyiError, match=r"register_score\('unheard_of'"):
        Transformer(SMALL.updated({"score": "unheard_of"}))


def test_rotary_positions_are_a_complex_product_so_only_distance_counts():
    x = torch.randn(5, 8)
    angles = torch.arange(3, 8)[:, None] * 10000 ** (-torch.arange(4) / 4)
    turned = torch.view_as_complex(x.view(5, 4, 2)) * torch.polar(torch.ones(5, 4), angles)
    torch.testing.assert_close(rotate(x, 3), torch.view_as_real(turned).flatten(1))
    torch.testing.assert_close(rotate(x, 0) @ rotate(x, 0).T, rotate(x, 40) @ rotate(x, 40).T)


def test_concatenated_positions_have_features_of_their_own():
    network = Transformer(SMALL.updated({"position_mode": "concat", "position_width": 2}))
    expected = torch.cat([network.embedding.weight[[3, 4, 5]] * 6**0.5, sinusoidal_positions(3, 2)], 1)
    torch.testing.assert_close(watched(network, [3, 4, 5], [1])["encoder.input"], expected)


def test_without_residuals_nothing_is_added():
    seen = watched(Transformer(SMALL.updated({"residual": False})), [3, 4, 5], [1])
    assert torch.equal(seen["encoder.0.feed_forward.sum"], seen["encoder.0.feed_forward.output"])


def norm_of(name, causal=False):
    return make_norm(SMALL.updated({"norm": name, "norm_groups": 2}), causal=causal)


def test_group_norm_is_torchs_on_each_token():
    x = torch.randn(3, 5, 8)
    torch.testing.assert_close(
        norm_of("group")(x, Layout()), functional.group_norm(x.view(15, 8), 2).view_as(x)
    )


def test_batch_norm_is_torchs_on_the_real_tokens():
    x, is_real = torch.randn(3, 5, 8) * 3 + 1, torch.arange(5) < torch.tensor([[5], [2], [4]])
    ours, theirs = norm_of("batch"), nn.BatchNorm1d(8)
    torch.testing.assert_close(ours(x, Layout(is_real))[is_real], theirs(x[is_real]))
    torch.testing.assert_close(ours.running_mean, theirs.running_mean)
    theirs.running_var.copy_(ours.running_variance)  # torch's is corrected for the sample's size
    torch.testing.assert_close(ours.eval()(x[0], Layout()), theirs.eval()(x[0]))


@pytest.mark.parametrize("causal", [False, True])
def test_instance_norm_counts_one_imaginary_token(causal):
    x = torch.randn(1, 5, 8) * 3 + 1
    for position, found in enumerate(norm_of("instance", causal)(x, Layout())[0]):
        seen = x[0, : position + 1 if causal else 5]
        # Each real token twice, and two more at +1 and -1, have the same mean and variance.
        variance, mean = torch.var_mean(
            torch.cat([seen, seen, torch.ones(1, 8), -torch.ones(1, 8)]), 0, correction=0
        )
        torch.testing.assert_close(found, (x[0, position] - mean) / (variance + 1e-5).sqrt())


def test_the_bare_layers_follow_the_column_notation():
    """C = V softmax(K^T Q), with a column for each token and the softmax down each column."""
    layer, x, x_prime = Attention(6, d_k=4, d_v=3, score="dot"), torch.randn(5, 6), torch.randn(2, 6)
    head = layer.head
    q, k, v = head.query.weight @ x_prime.T, head.key.weight @ x.T, head.value.weight @ x.T
    torch.testing.assert_close(layer(x, x_prime).T, v @ (k.T @ q).softmax(0))
    own = SelfAttention(6)
    torch.testing.assert_close(own(x[None])[0], own.attention(x, x))


def test_attention_alone_goes_straight_to_the_classifier():
    network = AttentionOnly(SMALL.updated({"kind": "attention_only"}))
    seen, layer = watched(network, [3, 4, 5], [1, 6]), Attention(8)
    layer.head.load_state_dict(network.attention.state_dict())
    context = layer(seen["encoder.input"], seen["decoder.input"])
    torch.testing.assert_close(seen["logits"], context @ network.embedding.weight.T)


@pytest.mark.parametrize("cell", ["lstm", "gru"])
def test_the_rnn_reads_both_ways_and_attends_from_its_state(cell):
    network = Recurrent(SMALL.updated({"kind": "rnn", "cell": cell, "encoder_layers": 1}))
    seen = watched(network, [3, 4, 5, 6], [1, 7])
    theirs = getattr(nn, cell.upper())(8, 4, bidirectional=True)
    backwards = {f"{name}_reverse": tensor for name, tensor in network.backwards.state_dict().items()}
    theirs.load_state_dict(network.forwards.state_dict() | backwards)
    h, s, attention = theirs(seen["encoder.input"])[0], seen["decoder.states"], network.attention
    torch.testing.assert_close(seen["encoder.output"], h)
    context = (attention.query(s) @ attention.key(h).T / 8**0.5).softmax(1) @ attention.value(h)
    torch.testing.assert_close(seen["decoder.output"], network.combine(torch.cat([s, context], 1)).tanh())
