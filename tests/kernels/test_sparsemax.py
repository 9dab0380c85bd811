import pytest
import torch

from docmt.kernels.sparsemax import sparsemax


def test_known_values_and_gradient(device):
    scores = torch.tensor([1, 0.8, 0.5, -1], device=device, requires_grad=True)
    weights = sparsemax(scores)
    weights.backward(torch.tensor([1.0, 2, 4, 8], device=device))
    assert weights.tolist() == pytest.approx([0.566667, 0.366667, 0.066667, 0], abs=1e-5)
    assert scores.grad.tolist() == pytest.approx([-4 / 3, -1 / 3, 5 / 3, 0], abs=1e-5)


@pytest.mark.parametrize("scale", [0, 0.01, 1, 1e4])
@pytest.mark.parametrize("size", [1, 2, 37])
def test_it_is_the_scores_less_one_threshold(scale, size, device):
    torch.manual_seed(0)
    scores = scale * torch.randn(50, size, device=device)
    scores[:, 1:][torch.rand(50, size - 1) < 0.3] = -torch.inf
    weights = sparsemax(scores)
    shifted = scores - scores.amax(1, keepdim=True)
    torch.testing.assert_close(weights.sum(1), torch.ones(50, device=device))
    torch.testing.assert_close(weights, (shifted + weights.amax(1, keepdim=True)).clamp(min=0))
