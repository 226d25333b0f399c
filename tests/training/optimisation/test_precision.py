"""Training in bfloat16 on a CPU. Where the processor lacks it, torch emulates it here."""

import random

import pytest
import torch
from support import CHOICES, TOY_MODEL, toy_pairs, write_pairs
from training.running import assert_same_weights, notes, train

from zhuyi.corpus.batches import Example
from zhuyi.models.folder import ModelFolder
from zhuyi.nn.layout import Layout
from zhuyi.nn.variants.kinds import build_network
from zhuyi.training.loop.trainer import Trainer
from zhuyi.training.optimisation.frozen_encoder import RememberingTransformer
from zhuyi.training.optimisation.muon import FOUR_STEPS, orthogonalise
from zhuyi.training.optimisation.objective import batch_loss
from zhuyi.training.planning import planner
from zhuyi.training.results.checkpoint import read_checkpoint

SETTINGS = ModelFolder(TOY_MODEL).settings
NETWORKS = [*(choice for choice in CHOICES if choice != "own score"), "frozen"]
dice = random.Random(1)
BATCH = [Example(*(dice.choices(range(5, 20), k=dice.randint(1, 12)) for _ in "st")) for _ in range(9)]


def claim_bfloat16(monkeypatch, has):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": has}, raising=False)


def loss_and_gradient(network, cpu_bfloat16):
    network.zero_grad()
    loss, _ = batch_loss(network, SETTINGS, BATCH, 0.1, None, cpu_bfloat16)
    loss.backward()
    return loss.detach(), torch.cat([p.grad.flatten() for p in network.parameters() if p.grad is not None])


def network_of(choice):
    torch.manual_seed(1)
    config = SETTINGS.architecture.updated({"dropout": 0})
    return (
        RememberingTransformer(config)
        if choice == "frozen"
        else build_network(config.updated(CHOICES[choice]))
    )


@pytest.mark.parametrize(("lengths", "rows"), [([9, 1], 12), ([4, 4], 8), ([3, 2], 6), ([5], 5)])
def test_tokens_are_rounded_up_as_far_as_there_is_padding(lengths, rows):
    is_real = torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]
    layout, x = Layout.packed(is_real, multiple=4), torch.randn(*is_real.shape, 3)
    assert len(layout.pack(x)) == rows
    assert torch.equal(layout.real_tokens(layout.pack(x)), x[is_real])


@pytest.mark.parametrize("choice", NETWORKS)
def test_rounding_up_the_tokens_changes_no_gradient(choice, monkeypatch):
    claim_bfloat16(monkeypatch, False)
    (loss, gradient), (due_loss, due) = (
        loss_and_gradient(network_of(choice), asked) for asked in (True, False)
    )
    torch.testing.assert_close(loss, due_loss)
    assert (gradient - due).norm() < 1e-4 * due.norm()


@pytest.mark.parametrize("choice", NETWORKS)
def test_the_gradient_points_where_that_of_float32_does(choice, monkeypatch):
    claim_bfloat16(monkeypatch, True)
    monkeypatch.setattr(torch.backends.mkldnn, "enabled", False)  # its LSTM needs the real instructions
    (_, gradient), (_, due) = (loss_and_gradient(network_of(choice), asked) for asked in (True, False))
    assert not torch.equal(gradient, due)
    assert torch.cosine_similarity(gradient, due, dim=0) > 0.98


def test_orthogonalising_in_bfloat16_stays_near_the_singular_value_decomposition():
    matrices = torch.randn(3, 48, 160, generator=torch.Generator().manual_seed(1))
    left, _, right = torch.linalg.svd(matrices, full_matrices=False)
    found = orthogonalise(matrices.bfloat16(), FOUR_STEPS, tightly=True).float()
    assert torch.cosine_similarity(found.flatten(), (left @ right).flatten(), dim=0) > 0.98
    assert torch.linalg.svdvals(found).max() < 1.3


@pytest.mark.parametrize(
    ("budget", "settings", "is_faster", "due"),
    [
        ({"time": "5m"}, {}, True, True),
        ({}, {}, True, True),
        ({"time": "5m"}, {}, False, False),
        ({"time": "30s"}, {}, True, False),
        ({"steps": 5000}, {}, True, False),
        ({"time": "5m"}, {"d_model": 64}, True, False),
        ({"time": "5m"}, {"cpu_bfloat16": "false"}, True, False),
        ({"steps": 5}, {"cpu_bfloat16": "true", "d_model": 64}, False, True),
    ],
)
def test_when_it_is_chosen(budget, settings, is_faster, due, tmp_path, monkeypatch):
    def stop(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(planner, "is_bfloat16_faster", lambda device: is_faster)
    monkeypatch.setattr(Trainer, "train", stop)
    data = write_pairs(tmp_path / "toy.tsv", toy_pairs(300))
    with pytest.raises(KeyboardInterrupt):
        train(data, tmp_path / "model", settings={"d_model": 96} | settings, **budget)
    assert read_checkpoint(tmp_path / "model")[0].recipe.cpu_bfloat16 is due


def test_a_run_resumes_exactly_and_also_on_a_processor_without_it(tmp_path, monkeypatch):
    data = write_pairs(tmp_path / "toy.tsv", toy_pairs(300))
    settings = {"cpu_bfloat16": True, "schedule": "inverse_sqrt", "validate_every": 3, "softmax_samples": 0}
    settings |= {"weight_decay": 0.1, "dropout": 0.1, "first_weights": "random"}
    claim_bfloat16(monkeypatch, True)
    assert "in bfloat16" in notes(train(data, tmp_path / "whole", steps=6, settings=settings)[1])
    train(data, tmp_path / "parts", steps=3, settings=settings)
    train(data, tmp_path / "parts", steps=6, settings=settings, resume=True)
    assert_same_weights(tmp_path / "whole", tmp_path / "parts")
    claim_bfloat16(monkeypatch, False)
    result, events = train(data, tmp_path / "parts", steps=9, settings=settings, resume=True)
    assert (result.steps, "in float32" in notes(events)) == (9, True)
