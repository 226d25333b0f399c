"""What must hold for every architecture."""

import pytest
import torch
from support import VARIANTS

from zhuyi.models.weights import expected_shapes
from zhuyi.nn import Architecture, Observer, Transformer
from zhuyi.nn.layout import Layout


@pytest.fixture(params=VARIANTS.values(), ids=VARIANTS)
def network(request):
    torch.manual_seed(0)
    shape = {"d_model": 16, "d_ff": 24, "heads": 4, "encoder_layers": 2, "decoder_layers": 2} | request.param
    network = Transformer(Architecture(source_vocab_size=30, target_vocab_size=30, **shape))
    for parameter in network.eval().requires_grad_(False).parameters():
        parameter += 0.1 * torch.randn_like(parameter)
    return network


@pytest.fixture
def source():
    return torch.randint(30, (3, 9), generator=torch.Generator().manual_seed(1))


@pytest.fixture
def target():
    return torch.randint(30, (3, 7), generator=torch.Generator().manual_seed(2))


IS_REAL = torch.arange(9) < torch.tensor([[9], [5], [2]])


def test_no_position_sees_a_later_one(network, source, target):
    changed = target.clone()
    changed[:, 4:] = (changed[:, 4:] + 1) % 30
    before, after = network(source, target), network(source, changed)
    assert torch.equal(before[:, :4], after[:, :4])
    assert not torch.allclose(before[:, 4], after[:, 4])


def test_padding_changes_nothing(network, source, target):
    batched = network(source, target, IS_REAL)
    for row in range(3):
        alone = network(source[row][IS_REAL[row]][None], target[row][None])
        torch.testing.assert_close(batched[row], alone[0], atol=1e-4, rtol=0)
    assert not torch.allclose(batched, network(source, target), atol=1e-3)


def test_cached_steps_equal_one_pass(network, source, target):
    state, steps = network.encode(source, IS_REAL), []
    for part in target.split([1, 1, 3, 1, 1], dim=1):
        logits, state = network.step(part, state)
        steps.append(logits)
    torch.testing.assert_close(torch.cat(steps, 1), network(source, target, IS_REAL), atol=1e-4, rtol=0)


def test_packed_equals_padded(network, source, target):
    target_is_real = torch.arange(7) < torch.tensor([[3], [7], [1]])
    state = network.encode(source, IS_REAL, layout=Layout.packed(IS_REAL))
    packed, _ = network.decode(target, state, layout=Layout.packed(target_is_real))
    padded, _ = network.decode(target, network.encode(source, IS_REAL))
    torch.testing.assert_close(packed, padded[target_is_real], atol=1e-4, rtol=0)


def test_the_model_folder_expects_the_networks_tensors(network):
    shapes = {name: tuple(tensor.shape) for name, tensor in network.state_dict().items()}
    assert shapes == expected_shapes(network.config)


def test_an_observer_watches_without_changing_and_can_intervene(network, source, target):
    seen = {}
    plain = network(source, target)
    assert torch.equal(network(source, target, observer=Observer(seen.__setitem__)), plain)
    assert not seen["decoder.1.self_attention.weights"].triu(1).any()

    def silence(name, tensor):
        return tensor * 0 if name.endswith("cross_attention.heads") else None

    deaf = [network(ids, target, observer=Observer(silence)) for ids in (source, source.flip(1))]
    assert torch.equal(*deaf)
