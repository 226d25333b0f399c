import pytest
import torch

from zhuyi.training.optimisation.muon import FOUR_STEPS, Muon, NorMuon, orthogonalise


def test_muon_agrees_with_torchs():
    torch.manual_seed(0)
    ours = [torch.nn.Parameter(torch.zeros(shape)) for shape in ((8, 24), (8, 24), (24, 8))]
    theirs = [torch.nn.Parameter(matrix.detach().clone()) for matrix in ours]
    optimizers = Muon(ours, 0.1), torch.optim.Muon(theirs, lr=0.1, adjust_lr_fn="match_rms_adamw")
    for group in optimizers[0].param_groups:
        group["lr"] = 0.1
    for _ in range(3):
        for mine, other in zip(ours, theirs, strict=True):
            mine.grad = torch.randn_like(mine)
            other.grad = mine.grad.clone()
        for optimizer in optimizers:
            optimizer.step()
    for mine, other in zip(ours, theirs, strict=True):
        assert (mine - other).norm() < 0.05 * other.norm()  # torch's works in bfloat16


@pytest.mark.parametrize("shape", [(16, 48), (48, 16), (16, 16)])
def test_four_steps_come_near_the_svds_orthogonal_factor(shape):
    torch.manual_seed(0)
    left, _, right = torch.linalg.svd(torch.randn(3, *shape), full_matrices=False)
    matrices = 7 * (left * torch.logspace(0, -1.8, 16)) @ right
    error = orthogonalise(matrices, FOUR_STEPS, tightly=True) - left @ right
    assert torch.linalg.matrix_norm(error, ord=2).max() < 0.03
    assert not orthogonalise(torch.zeros(1, *shape), FOUR_STEPS, tightly=True).any()


def test_normuon_moves_a_quiet_neuron_as_far_as_a_loud_one():
    torch.manual_seed(0)
    matrix = torch.nn.Parameter(torch.zeros(64, 16))
    matrix.grad = torch.randn(64, 16) * torch.logspace(0, -2, 64)[:, None]
    optimizer = NorMuon([matrix], 0)
    optimizer.param_groups[0]["lr"] = 1
    optimizer.step()
    assert matrix.detach().square().mean(1).sqrt().numpy() == pytest.approx(0.18, rel=0.01)
    assert (matrix * matrix.grad).sum() < 0


def test_a_dead_neurons_velocity_ends_at_zero_and_is_never_subnormal():
    matrix = torch.nn.Parameter(torch.zeros(4, 4))
    optimizer = NorMuon([matrix], 0, momentum=0.5)
    matrix.grad = torch.ones(4, 4)
    for _ in range(160):
        optimizer.step()
        matrix.grad[0] = 0
        dead, *alive = optimizer.state[matrix]["velocity"][0, :, 0].tolist()
        assert dead == 0 or dead > torch.finfo().tiny
    assert (dead, alive) == (0, [1, 1, 1])
