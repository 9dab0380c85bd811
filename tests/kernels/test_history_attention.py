import pytest
import torch

from docmt.kernels.history_attention import History, history_attention_torch


@pytest.fixture(params=["torch", "triton"])
def plan(request):
    if request.param == "torch":
        return history_attention_torch
    return pytest.importorskip("docmt.kernels.history_attention_triton").history_attention_triton


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-5), (torch.float16, 5e-3)])
@pytest.mark.parametrize(
    ("beams", "width", "steps", "biased"), [(1, 16, 0, False), (3, 12, 270, True), (2, 64, 5, False)]
)
def test_each_beam_reads_its_own_history(plan, beams, width, steps, biased, dtype, tolerance, device):
    torch.manual_seed(0)
    prefixes, heads, length = torch.tensor([0, 4]), 2, 4 + steps + 3
    slots = torch.arange(length).repeat(2, beams, 1)
    for source, prefix in enumerate(prefixes):
        origins = torch.cat([torch.randint(beams, (beams, steps)), torch.arange(beams)[:, None]], dim=1)
        slots[source, :, prefix : prefix + steps + 1] = 4 + torch.arange(steps + 1) * beams + origins
    layer = torch.randn(2, 3, heads, 4 + (steps + 3) * beams, width).to(device, dtype)[:, :2]  # A source has left.
    layer[..., 4 + steps * beams :, :] = torch.nan  # Memory that no step has written.
    projected = torch.randn(2 * beams, 3, heads, width).to(device, dtype)
    query, key, value = projected.unbind(1)
    bias = torch.randn(heads, length).to(device, dtype) if biased else None

    found = plan(History(slots.to(device), (prefixes + steps).to(device), bias, 0.3))(layer, projected)
    for row in range(2 * beams):
        source, beam = divmod(row, beams)
        keys, values = layer[:, source][:, :, slots[source, beam, : prefixes[source] + steps + 1]].float()
        assert torch.equal(keys[:, -1], key[row].float()) and torch.equal(values[:, -1], value[row].float())
        scores = 0.3 * (keys @ query[row, :, :, None].float())[..., 0]
        scores += bias[:, : keys.size(1)].flip(1) if biased else 0
        expected = (scores.softmax(1)[:, None] @ values)[:, 0]
        torch.testing.assert_close(found[row].float(), expected, atol=tolerance, rtol=tolerance)
