"""What must hold for every choice of every part."""

import copy

import pytest
import torch
from support import CHOICES, FAST_CHOICES, random_model, register_bilinear

import zhuyi
from zhuyi.config import Decoding
from zhuyi.engines import open_engine
from zhuyi.engines.protocol import Request
from zhuyi.engines.torch_engine import load_network
from zhuyi.models.folder import ModelFolder, write_model
from zhuyi.nn import MultiHeadAttention, Observer
from zhuyi.nn.layout import Layout

SOURCE = torch.randint(30, (3, 9), generator=torch.Generator().manual_seed(1))
TARGET = torch.randint(30, (3, 7), generator=torch.Generator().manual_seed(2))
IS_REAL = torch.arange(9) < torch.tensor([[9], [5], [2]])
TARGET_IS_REAL = torch.arange(7) < torch.tensor([[3], [7], [1]])


@pytest.fixture(scope="module", params=CHOICES)
def choice(request):
    return request.param


@pytest.fixture(scope="module")
def model(choice, tmp_path_factory):
    register_bilinear()
    return random_model(tmp_path_factory.mktemp("choice"), pieces=30, dropout=0, **CHOICES[choice])


@pytest.fixture(scope="module")
def network(model):
    """In float64, so that a leak cannot hide in the rounding."""
    return load_network(model).requires_grad_(False).double()


def in_mode(network, training):
    """A copy, because batch norm learns from whatever it sees in training."""
    torch.manual_seed(0)  # a pretrained encoder has a dropout of its own
    return copy.deepcopy(network).train(training)


def assert_close(found, expected):
    torch.testing.assert_close(found, expected, atol=1e-8, rtol=1e-8)


@pytest.mark.parametrize("training", [False, True])
def test_no_position_sees_a_later_one(network, training):
    changed = TARGET.clone()
    changed[:, 4:] = (changed[:, 4:] + 1) % 30
    before, after = (in_mode(network, training)(SOURCE, target) for target in (TARGET, changed))
    assert torch.equal(before[:, :4], after[:, :4])
    assert not torch.allclose(before[:, 4], after[:, 4])


def test_padding_changes_nothing(network):
    batched = network(SOURCE, TARGET, IS_REAL)
    for row in range(3):
        assert_close(batched[row], network(SOURCE[row][IS_REAL[row]][None], TARGET[row][None])[0])
    assert not torch.allclose(batched, network(SOURCE, TARGET), atol=1e-3)


def test_in_training_padding_reaches_neither_the_output_nor_the_statistics(network):
    results = []
    for filling in (0, 17):
        learning = in_mode(network, True)
        source, target = SOURCE.masked_fill(~IS_REAL, filling), TARGET.masked_fill(~TARGET_IS_REAL, filling)
        logits = learning(source, target, IS_REAL, target_mask=TARGET_IS_REAL)
        results.append([logits[TARGET_IS_REAL], *learning.buffers()])
    assert_close(*results)


def test_cached_steps_equal_one_pass(network):
    state, steps = network.encode(SOURCE, IS_REAL), []
    for part in TARGET.split([1, 1, 3, 1, 1], dim=1):
        logits, state = network.step(part, state)
        steps.append(logits)
    assert_close(torch.cat(steps, 1), network(SOURCE, TARGET, IS_REAL))


def test_a_beam_reorders_all_that_is_cached(model):
    """Scoring has no cache. The search forbids a few tokens, so the logits are compared through those."""
    engine = open_engine(model, "torch", device="cpu")
    requests = [Request(row[real].tolist(), 6) for row, real in zip(SOURCE, IS_REAL, strict=True)]
    options = Decoding(beam=3, n_best=3, length_penalty=0)
    for request, hypotheses in zip(requests, engine.decode(requests, options), strict=True):
        for found in hypotheses:
            written = [*found.tokens, *[2] * found.finished]
            with torch.no_grad():
                logits = engine.network(torch.tensor([request.source]), torch.tensor([[1, *written[:-1]]]))[0]
            logits[:, model.settings.suppressed_ids] = logits[0, 2] = -torch.inf
            expected = logits.log_softmax(1)[range(len(written)), written].sum()
            assert found.score == pytest.approx(float(expected), abs=1e-3)


def test_packed_equals_padded(network):
    state = network.encode(SOURCE, IS_REAL, layout=Layout.packed(IS_REAL))
    packed, _ = network.decode(TARGET, state, layout=Layout.packed(TARGET_IS_REAL))
    padded, _ = network.decode(TARGET, network.encode(SOURCE, IS_REAL))
    assert_close(packed, padded[TARGET_IS_REAL])


def test_the_fused_attention_of_gpus_is_the_same_formula(network, monkeypatch):
    expected = network(SOURCE, TARGET, IS_REAL)
    monkeypatch.setattr("zhuyi.nn.attention.FUSED_DEVICES", ("cpu",))
    assert_close(network(SOURCE, TARGET, IS_REAL), expected)


def test_it_is_saved_and_loaded_whole(model, network, tmp_path):
    learned = in_mode(network, True).float()
    learned(SOURCE, TARGET)
    weights = {name: tensor.numpy() for name, tensor in learned.eval().state_dict().items()}
    write_model(tmp_path, model.settings, weights, (model.source_tokenizer, model.target_tokenizer), "")
    assert ModelFolder(tmp_path).settings == model.settings
    loaded = load_network(ModelFolder(tmp_path)).requires_grad_(False)
    assert torch.equal(loaded(SOURCE, TARGET), learned(SOURCE, TARGET))


def test_it_translates_on_the_fastest_engine_that_can_run_it(choice, model):
    translator = zhuyi.load(model.path, device="cpu")
    assert translator.route("")[0].engine.name == ("ctranslate2" if choice in FAST_CHOICES else "torch")
    (sentence,) = translator.translate_detailed("1 2 3", alignment=True, beam=1).sentences
    assert sentence.alignment.weights.shape == (len(sentence.alignment.target), 3)


def test_an_observer_watches_without_changing_and_can_intervene(network):
    seen = {}
    plain = network(SOURCE, TARGET)
    assert torch.equal(network(SOURCE, TARGET, observer=Observer(seen.__setitem__)), plain)
    assert torch.equal(seen["logits"], plain)

    def silence(name, tensor):
        return tensor * 0 if name == "encoder.input" else None

    assert torch.equal(
        *(network(ids, TARGET, observer=Observer(silence)) for ids in (SOURCE, SOURCE.flip(1)))
    )


def test_a_forward_hook_on_any_attention_fires(network):
    network, fired = copy.deepcopy(network), []
    attentions = [module for module in network.modules() if isinstance(module, MultiHeadAttention)]
    for attention in attentions:
        attention.register_forward_hook(lambda module, inputs, output: fired.append(module))
    network(SOURCE, TARGET, IS_REAL)
    assert fired == attentions
