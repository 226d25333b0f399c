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


def test_a_diverged_weight_is_not_hidden():
    dense, x = dense_with_input(100, 1.6)
    dense.expand.weight.data[5] = float("nan")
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
