"""What a GPU needs of a step. As much as can be is checked without one."""

import pytest
import torch
from support import CHOICES, TOY_MODEL, toy_pairs, write_pairs
from training.running import assert_same_weights, notes, train

from zhuyi.config import Recipe
from zhuyi.corpus.batches import Example
from zhuyi.errors import ZhuyiError
from zhuyi.models.folder import ModelFolder
from zhuyi.nn.variants.kinds import build_network
from zhuyi.training.optimisation import learner, objective
from zhuyi.training.optimisation.learner import Learner
from zhuyi.training.optimisation.memory import padded_tokens
from zhuyi.training.optimisation.objective import batch_loss
from zhuyi.training.ranks import Ranks

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
BATCH = [Example([5, 6, 7, 2], [8, 9]), Example([5, 2], [10, 11, 12])]
SOME_CHOICES = ["paper", "t5", "rotary", "learned", "batch pre", "instance post", "lstm", "attention only"]


def learner_on(device, choice="paper", **recipe):
    settings = ModelFolder(TOY_MODEL).settings
    network = build_network(settings.architecture.updated(CHOICES[choice])).to(device)
    return Learner(network, settings, Recipe(**recipe), Ranks(torch.device(device)), {})


@pytest.mark.parametrize("choice", SOME_CHOICES)
def test_a_step_never_reads_from_its_device(choice, monkeypatch):
    """The meta device holds no numbers, so whatever would wait for a GPU's fails on it."""
    monkeypatch.setattr(torch.optim.AdamW, "step", lambda self: None)  # torch's fused kernel has no meta form
    blind = learner_on("meta", choice)
    loss = blind.update([BATCH, BATCH], 1e-3)
    blind.move_average(0.1)
    with pytest.raises(RuntimeError, match="meta"):
        float(loss)


@pytest.mark.parametrize("choice", SOME_CHOICES)
def test_bfloat16_gives_nearly_the_loss_of_float32(choice, monkeypatch):
    own = learner_on("cpu", choice)
    settings, network = ModelFolder(TOY_MODEL).settings, own.network.eval()
    expected, _ = batch_loss(network, settings, BATCH, 0.1)
    monkeypatch.setattr(objective, "uses_bfloat16", lambda *_: True)
    monkeypatch.setattr("zhuyi.nn.attention.FUSED_DEVICES", ("cpu",))
    monkeypatch.setattr(torch.backends.mkldnn, "enabled", False)  # its LSTM needs a CPU that has bfloat16
    loss, _ = batch_loss(network, settings, BATCH, 0.1)
    loss.backward()
    assert loss != expected
    torch.testing.assert_close(loss, expected, rtol=0.03, atol=0)
    assert all(parameter.grad.isfinite().all() for parameter in network.parameters())


def test_running_out_of_memory_changes_no_update(tmp_path, monkeypatch):
    def within(limit):
        def limited(network, settings, batch, *options):
            if network.training and padded_tokens(batch) > limit:
                raise torch.OutOfMemoryError
            return batch_loss(network, settings, batch, *options)

        return limited

    data = write_pairs(tmp_path / "toy.tsv", toy_pairs(300))
    settings = {"dropout": 0, "weights_dtype": "float32", "accumulate": 2}
    train(data, tmp_path / "roomy", steps=3, settings=settings)
    monkeypatch.setattr(learner, "batch_loss", within(100))
    assert "Out of memory. Steps stay" in notes(
        train(data, tmp_path / "tight", steps=3, settings=settings)[1]
    )
    assert_same_weights(tmp_path / "roomy", tmp_path / "tight", tolerance=1e-5)
    monkeypatch.setattr(learner, "batch_loss", within(1))
    with pytest.raises(ZhuyiError, match="out of memory on a single pair"):
        train(data, tmp_path / "hopeless", steps=3)


@needs_cuda
@pytest.mark.parametrize("recipe", [{}, {"optimizer": "adam", "relative_rate": True}])
def test_cuda_reports_no_synchronisation_within_a_step(recipe):
    own = learner_on("cuda", **recipe)
    first = own.update([BATCH], 1e-3)
    torch.cuda.set_sync_debug_mode("error")
    try:
        losses = [own.update([BATCH], 1e-3) for _ in range(20)]
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert losses[-1] < first


@needs_cuda
def test_cuda_recovers_when_its_memory_really_runs_out(tmp_path):
    data = write_pairs(tmp_path / "toy.tsv", toy_pairs(20_000))
    torch.cuda.set_per_process_memory_fraction(6e8 / torch.cuda.mem_get_info()[1])
    try:
        result, events = train(
            data, tmp_path / "model", steps=2, device="cuda", settings={"batch_tokens": 100_000, "d_ff": 4096}
        )
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert (result.steps, "Out of memory" in notes(events)) == (2, True)
