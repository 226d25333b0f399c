import numpy as np
import pytest
import torch
from torch.nn import functional

from zhuyi.corpus.batches import Example
from zhuyi.training.optimisation.loss import Spread, projected_cross_entropy
from zhuyi.training.optimisation.sampled_softmax import CandidateSampler


def test_the_fused_loss_and_its_gradients_equal_torchs():
    torch.manual_seed(0)
    inputs = [torch.randn(shape, requires_grad=True) for shape in ((600, 8), (5000, 8), (5000,))]
    targets = torch.randint(5000, (600,))
    logits = functional.linear(*inputs)
    expected = functional.cross_entropy(logits, targets, label_smoothing=0.1, reduction="sum")
    loss, surprise = projected_cross_entropy(*inputs, targets, 0.1)
    torch.testing.assert_close(loss, expected)
    torch.testing.assert_close(surprise, functional.cross_entropy(logits, targets, reduction="sum"))
    gradients = (torch.autograd.grad(value / 600, inputs) for value in (loss, expected))
    torch.testing.assert_close(*gradients)


def test_candidates_estimate_the_whole_softmax_without_bias():
    torch.manual_seed(0)
    weight, bias, state = torch.randn(500, 4), torch.randn(500), torch.randn(4) / 2
    sampler, dice = CandidateSampler(np.arange(500) ** 2, 50, end_id=2), np.random.default_rng(0)
    logits, targets, sums = functional.linear(state, weight, bias), torch.tensor([7, 499, 2]), []
    for _ in range(400):
        candidates = sampler.draw([Example([9], [7, 499])], dice)
        rows, offsets, places = candidates.narrowed(weight, bias, targets)
        listed = functional.linear(state, rows, offsets)
        torch.testing.assert_close(listed[places], logits[targets])
        assert len(listed) < 90
        sums.append(float(listed.exp().sum()))
    assert np.mean(sums) == pytest.approx(float(logits.exp().sum()), rel=0.06)


def test_a_source_token_that_could_be_copied_is_always_a_candidate():
    for may_copy in (False, True):
        sampler, dice = CandidateSampler(np.arange(500) ** 2, 50, 2, may_copy), np.random.default_rng(0)
        assert all(9 in sampler.draw([Example([9], [7])], dice).ids for _ in range(5)) == may_copy


def test_smoothing_towards_a_directions_tokens_equals_torchs_soft_targets():
    torch.manual_seed(0)
    inputs = [torch.randn(shape, requires_grad=True) for shape in ((600, 8), (5000, 8), (5000,))]
    shares = functional.normalize((torch.rand(2, 5000) < 0.5).float(), p=1)
    targets, spread = torch.randint(5000, (600,)), Spread(shares, torch.randint(2, (600,)))
    soft = 0.9 * functional.one_hot(targets, 5000) + 0.1 * shares[spread.ways]
    expected = functional.cross_entropy(functional.linear(*inputs), soft, reduction="sum")
    loss, _ = projected_cross_entropy(*inputs, targets, 0.1, spread)
    torch.testing.assert_close(loss, expected)
    torch.testing.assert_close(*(torch.autograd.grad(value / 600, inputs) for value in (loss, expected)))
