import pytest
import torch

from docmt.kernels.dropout import dropout


@pytest.mark.parametrize("rate", [0.1, 0.5])
def test_drops_its_share_and_keeps_the_mean(rate):
    torch.manual_seed(0)
    inputs = torch.ones(501, 999, requires_grad=True)
    outputs = dropout(inputs, rate)
    outputs.sum().backward()
    assert (outputs == 0).float().mean().item() == pytest.approx(rate, abs=0.003)
    assert outputs.mean().item() == pytest.approx(1, abs=0.005)
    assert torch.equal(inputs.grad, outputs)


def test_follows_the_seed():
    def two_masks(seed):
        torch.manual_seed(seed)
        return [dropout(torch.ones(200), 0.5).tolist() for _ in range(2)]

    first, second = two_masks(1)
    assert first != second
    assert [first, second] == two_masks(1) != two_masks(2)
