"""The network against the paper's formulas written out in NumPy, and against torch's own Transformer."""

import math

import numpy as np
import pytest
import torch
from torch import nn

from zhuyi.models.positions import position_table
from zhuyi.models.shapes import parameter_count
from zhuyi.nn import (
    Architecture,
    MultiHeadAttention,
    Transformer,
    causal_mask,
    scaled_dot_product_attention,
    sinusoidal_positions,
)
from zhuyi.training.planning.rules import PRESETS


def attention_in_numpy(queries, keys, values, allowed):
    scores = np.where(allowed, queries @ keys.T / math.sqrt(keys.shape[1]), -np.inf)
    weights = np.exp(scores) / np.exp(scores).sum(1, keepdims=True)
    return weights @ values, weights


def test_positions_follow_the_formula():
    expected = [
        [(math.cos if i % 2 else math.sin)(pos / 10000 ** (2 * (i // 2) / 128)) for i in range(128)]
        for pos in range(50)
    ]
    np.testing.assert_allclose(sinusoidal_positions(50, 128), expected, atol=1e-6)
    np.testing.assert_allclose(sinusoidal_positions(3, 128, start=20), expected[20:23], atol=1e-6)
    np.testing.assert_allclose(position_table(Architecture(d_model=128), 50), expected, atol=1e-6)


def test_attention_follows_the_formula():
    torch.manual_seed(0)
    queries, keys, values = torch.randn(5, 8), torch.randn(5, 8), torch.randn(5, 3)
    expected = attention_in_numpy(queries.numpy(), keys.numpy(), values.numpy(), np.tri(5, dtype=bool))
    found = scaled_dot_product_attention(queries, keys, values, causal_mask(5))
    for ours, theirs in zip(found, expected, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-6)


@torch.no_grad()
def test_multi_head_attention_is_the_heads_concatenated_and_projected():
    torch.manual_seed(0)
    layer = MultiHeadAttention(12, 3, d_k=5, d_v=2)
    x, memory = torch.randn(2, 4, 12), torch.randn(2, 6, 12)
    mask = torch.tensor([[[True] * 6], [[True] * 4 + [False] * 2]])
    w_q, w_k, w_v = (np.split(part.weight.numpy().T, 3, 1) for part in (layer.query, layer.key, layer.value))
    for row, found in enumerate(layer(x, memory, mask)):
        q, m, allowed = x[row].numpy(), memory[row].numpy(), mask[row].numpy()
        heads = [attention_in_numpy(q @ w_q[i], m @ w_k[i], m @ w_v[i], allowed)[0] for i in range(3)]
        np.testing.assert_allclose(found, np.hstack(heads) @ layer.output.weight.numpy().T, atol=1e-5)


def copy_layer(ours, theirs):
    attentions = [(ours.self_attention, theirs.self_attn)]
    residuals = [ours.self_attention_residual, ours.feed_forward_residual]
    if hasattr(ours, "cross_attention"):
        attentions.append((ours.cross_attention, theirs.multihead_attn))
        residuals.insert(1, ours.cross_attention_residual)
    for mine, other in attentions:
        other.in_proj_weight.copy_(torch.cat([mine.query.weight, mine.key.weight, mine.value.weight]))
        other.out_proj.weight.copy_(mine.output.weight)
        other.in_proj_bias.zero_()  # the paper's attention has no biases
        other.out_proj.bias.zero_()
    for number, residual in enumerate(residuals, 1):
        getattr(theirs, f"norm{number}").load_state_dict(residual.norm.state_dict())
    theirs.linear1.load_state_dict(ours.feed_forward.expand.state_dict())
    theirs.linear2.load_state_dict(ours.feed_forward.contract.state_dict())


@torch.no_grad()
def test_base_agrees_with_torchs_transformer():
    torch.manual_seed(0)
    config = PRESETS["base"].architecture.updated({"source_vocab_size": 50, "target_vocab_size": 50})
    ours = Transformer(config).eval()
    for parameter in ours.parameters():
        if parameter.dim() == 1:  # so that gains and biases matter
            parameter += 0.1 * torch.randn_like(parameter)
    theirs = nn.Transformer(batch_first=True).eval()  # its defaults are the paper's base model
    theirs.encoder.norm = theirs.decoder.norm = None  # final norms, which the paper does not have
    theirs.encoder.use_nested_tensor = False
    for side in ("encoder", "decoder"):
        for mine, other in zip(getattr(ours, side).layers, getattr(theirs, side).layers, strict=True):
            copy_layer(mine, other)
    source, target = torch.randint(50, (2, 7)), torch.randint(50, (2, 5))
    is_real = torch.arange(7) < torch.tensor([[7], [4]])

    def embedded(ids):
        return ours.embedding(ids) * math.sqrt(512) + sinusoidal_positions(ids.shape[1], 512)

    states = theirs(
        embedded(source),
        embedded(target),
        tgt_mask=nn.Transformer.generate_square_subsequent_mask(5),
        src_key_padding_mask=~is_real,
        memory_key_padding_mask=~is_real,
    )
    torch.testing.assert_close(
        ours(source, target, is_real), states @ ours.embedding.weight.T, atol=1e-4, rtol=0
    )


@pytest.mark.parametrize(
    ("name", "shape", "millions"),
    [("base", (6, 6, 512, 2048, 8, 0.1), 65), ("big", (6, 6, 1024, 4096, 16, 0.3), 213)],
)
def test_presets_are_the_papers(name, shape, millions):
    config, recipe = PRESETS[name]
    layers = config.encoder_layers, config.decoder_layers
    assert (*layers, config.d_model, config.d_ff, config.heads, config.dropout) == shape
    assert parameter_count(config) / 1e6 == pytest.approx(millions, rel=0.04)
    assert (recipe.optimizer, recipe.adam_beta1, recipe.adam_beta2, recipe.adam_epsilon) == (
        "adam",
        0.9,
        0.98,
        1e-9,
    )
    assert (recipe.label_smoothing, recipe.batch_tokens * recipe.accumulate) == (0.1, 25_000)
