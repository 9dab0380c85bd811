"""The kernels around a block's products, against their twins in float64."""

import copy
import sys

import pytest
import torch

from docmt.kernels import choice
from docmt.kernels.expansion import ACTIVATIONS, Expansion
from docmt.kernels.norm import Norm

PRECISIONS = [(torch.float32, 2e-5), (torch.float16, 2e-3)]


def results(module, inputs, used):
    """The `used` outputs, and their gradients for fixed upstream ones."""
    inputs = [part.detach().to(module.weight).requires_grad_() for part in inputs]
    torch.manual_seed(1)
    outputs = module(*inputs)
    outputs = outputs[used] if isinstance(outputs, tuple) else [outputs]
    upstream = [torch.arange(out.numel()).add(n).sin().view(out.shape).to(out) for n, out in enumerate(outputs)]
    return [*outputs, *torch.autograd.grad(outputs, [*inputs, *module.parameters()], upstream)]


def assert_equals_twin(module, inputs, tolerance, use_kernels, used=slice(None)):
    use_kernels(True)
    found = results(module, inputs, used)
    use_kernels(False)
    for ours, theirs in zip(found, results(copy.deepcopy(module).double(), inputs, used), strict=True):
        assert (ours - theirs).norm() < tolerance * theirs.norm()


def randomised(module, dtype, device):
    torch.manual_seed(0)
    for weight in module.parameters():
        weight.data.normal_(0.1, 0.3)
    return module.to(device, dtype)


@pytest.mark.parametrize(("dtype", "tolerance"), PRECISIONS)
@pytest.mark.parametrize(("centred", "used"), [(True, slice(None)), (True, slice(1, None)), (False, slice(None))])
def test_a_branch_is_added_and_normed(centred, used, dtype, tolerance, device, use_kernels):
    norm = randomised(Norm(48, 1e-2, centred, 0.0), dtype, device)
    assert_equals_twin(norm, (torch.randn(2, 37, 48) + 1).to(dtype), tolerance, use_kernels, used)


@pytest.mark.parametrize(("dtype", "tolerance"), PRECISIONS)
@pytest.mark.parametrize(("biased", "gated"), [(True, False), (False, False), (True, True)])
@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_each_activation(activation, biased, gated, dtype, tolerance, device, use_kernels):
    expansion = randomised(Expansion(16, 520, biased, activation, gated, 0.0), dtype, device)
    assert_equals_twin(expansion, [torch.randn(9, 16).to(dtype)], tolerance, use_kernels)


def test_a_norm_drops_the_same_of_its_branch_both_ways(device, use_kernels, monkeypatch):
    use_kernels(True)
    norm, ones = randomised(Norm(48, 1e-5, True, 0.2), torch.float32, device), torch.ones(37, 48)
    mask = results(norm, [0 * ones, ones], slice(None))[0].detach()
    assert mask.unique().tolist() == [0, pytest.approx(1.25)]
    monkeypatch.setattr("docmt.kernels.norm.dropout", lambda inputs, _: inputs * mask)
    assert_equals_twin(norm, torch.randn(2, 37, 48), 2e-5, use_kernels)


@pytest.mark.parametrize(("activation", "gated"), [("relu", False), ("gelu_new", True)])
def test_an_expansion_drops_the_same_both_ways(activation, gated, device, use_kernels, monkeypatch):
    use_kernels(True)
    expansion = randomised(Expansion(16, 40, True, activation, gated, 0.2), torch.float32, device)
    inputs = [torch.randn(150, 16)]
    mask = (results(expansion, inputs, None)[0] != 0) / 0.8
    monkeypatch.setattr("docmt.kernels.expansion.dropout", lambda inputs, _: inputs * mask)
    assert_equals_twin(expansion, inputs, 2e-5, use_kernels)


def test_dropout_has_its_rate_and_no_pattern(device, use_kernels):
    use_kernels(True)
    torch.manual_seed(0)
    norm, ones = Norm(1024, 1e-5, True, 0.1).to(device), torch.ones(200, 1024, device=device)
    first, second = (norm(0 * ones, ones)[0] == 0 for _ in range(2))
    assert first.float().mean().item() == pytest.approx(0.1, abs=0.003)
    assert (first & second).float().mean().item() == pytest.approx(0.01, abs=0.001)
    for lines in (first.float(), first.float().T):
        correlations = lines.corrcoef()[~torch.eye(len(lines), dtype=torch.bool, device=device)]
        assert correlations.std().item() == pytest.approx(lines.size(1) ** -0.5, rel=0.05)


def test_the_twins_stand_in_where_triton_cannot_run(device, monkeypatch):
    monkeypatch.setitem(sys.modules, "docmt.kernels.logit_loss_triton", None)
    assert not choice._runs_triton.__wrapped__(device)
