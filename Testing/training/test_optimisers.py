import pytest
import torch

from bratskit.inference.torch_runtime import channels_last
from training.segmentation.optimisers import OptimiserName, optimisers


def one_step(name, layout=channels_last):
    """What one step adds to each parameter of a small network, whose gradients are mostly of one direction."""
    torch.manual_seed(0)
    network = torch.nn.Sequential(torch.nn.Conv3d(4, 8, 3), torch.nn.ReLU(), torch.nn.Conv3d(8, 4, 1))
    for parameter in network.parameters():
        parameter.data = layout(parameter.data)
    before = [parameter.detach().clone() for parameter in network.parameters()]
    chosen = optimisers(name, list(network.parameters()), weight_decay=0)
    network(1 + torch.randn(2, 4, 8, 8, 8)).square().mean().backward()
    for optimiser in chosen:
        optimiser.step()
    return [after.detach() - start for after, start in zip(network.parameters(), before, strict=True)]


@pytest.mark.parametrize("name", OptimiserName)
def test_every_parameter_moves(name):
    assert all(change.any() for change in one_step(name))


def test_muon_moves_a_kernel_equally_in_every_direction():
    spreads = {name: torch.linalg.cond(one_step(name)[0].flatten(1)) for name in OptimiserName}
    assert spreads[OptimiserName.MUON] < 2 < 5 < spreads[OptimiserName.SGD]


def test_muons_step_is_the_same_in_either_layout():
    first, second = (one_step(OptimiserName.MUON, layout)[0] for layout in (channels_last, torch.Tensor.contiguous))
    assert (first - second).norm() < 0.1 * first.norm()
