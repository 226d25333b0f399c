import pytest
import torch

from zhuyi.nn import Architecture, FeedForward, Transformer
from zhuyi.training.optimisation.sparse_feed_forward import SparseFeedForward, skip_zeros


def dense_with_input(d_ff, shift):
    """The more `shift`, the fewer hidden units are above zero."""
    torch.manual_seed(0)
    dense, x = FeedForward(24, d_ff, bias=False), torch.randn(70, 24)
    x[:, 0], dense.expand.weight.data[:, 0] = 1, -shift
    return dense, x.requires_grad_()


@pytest.mark.parametrize("d_ff", [100, 300])
@pytest.mark.parametrize(("shift", "skips"), [(0, False), (0.9, True), (1.6, True), (99, True)])
def test_the_output_and_the_gradients_are_the_dense_ones(d_ff, shift, skips):
    dense, x = dense_with_input(d_ff, shift)
    expected, found, d_output = dense(x), SparseFeedForward(dense)(x), torch.randn(70, 24)
    assert ("ActiveOnly" in found.grad_fn.name()) == skips
    torch.testing.assert_close(found, expected)
    torch.testing.assert_close(
        *(torch.autograd.grad(y, [x, *dense.parameters()], d_output) for y in (found, expected))
    )


def test_in_bfloat16_they_are_the_dense_ones_but_for_rounding():
    dense, x = dense_with_input(300, 1.6)
    with torch.autocast("cpu", torch.bfloat16):
        expected, found = dense(x), SparseFeedForward(dense)(x)
    assert "ActiveOnly" in found.grad_fn.name()
    d_output = torch.randn(70, 24).bfloat16()
    ours, theirs = (
        [y, *torch.autograd.grad(y, [x, *dense.parameters()], d_output)] for y in (found, expected)
    )
    for one, other in zip(ours, theirs, strict=True):
        assert (one - other).norm() < 0.01 * other.norm()


@pytest.mark.parametrize("bfloat16", [False, True])
def test_a_diverged_weight_is_not_hidden(bfloat16):
    dense, x = dense_with_input(100, 1.6)
    dense.expand.weight.data[5] = float("nan")
    with torch.autocast("cpu", torch.bfloat16, bfloat16):
        assert SparseFeedForward(dense)(x).isnan().all()


@pytest.mark.parametrize(
    ("change", "swapped"),
    [({}, 2), ({"gated": True}, 0), ({"activation": "gelu"}, 0), ({"feed_forward_bias": True}, 0)],
)
def test_only_the_plain_kind_is_swapped_and_the_weights_keep_their_names(change, swapped):
    sizes = {"source_vocab_size": 9, "target_vocab_size": 9, "encoder_layers": 1, "decoder_layers": 1}
    network = Transformer(Architecture(d_model=8, d_ff=8, feed_forward_bias=False, **sizes).updated(change))
    names = list(network.state_dict())
    skip_zeros(network)
    assert sum(isinstance(module, SparseFeedForward) for module in network.modules()) == swapped
    assert list(network.state_dict()) == names
