import pytest
import torch

from zhuyi.nn.dropout import Dropout


@pytest.mark.parametrize("rate", [0.05, 0.3])
def test_dropout_drops_its_share_keeps_the_mean_and_obeys_the_seed(rate):
    dropout, ones = Dropout(rate), torch.ones(301, 333, requires_grad=True)
    torch.manual_seed(0)
    first, second = dropout(ones), dropout(ones)
    assert first.unique().tolist() == pytest.approx([0, 1 / (1 - rate)])
    assert (first == 0).float().mean() == pytest.approx(rate, abs=0.005)
    assert ((first == 0) & (second == 0)).float().mean() == pytest.approx(rate**2, abs=0.005)
    assert torch.equal(torch.autograd.grad(first.sum(), ones)[0], first)
    torch.manual_seed(0)
    assert torch.equal(dropout(ones), first)
    assert torch.equal(dropout.eval()(ones), ones)
