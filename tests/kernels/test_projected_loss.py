"""The kernel and its twin against the paper's formulas in float64."""

import pytest
import torch

from docmt.kernels.logit_loss import LossWeights, logit_loss_torch
from docmt.kernels.projected_loss import Targets, projected_loss


@pytest.fixture(params=["twin", "triton"])
def logit_loss(request):
    if request.param == "twin":
        return logit_loss_torch
    pytest.importorskip("triton")
    from docmt.kernels.logit_loss_triton import logit_loss_triton

    return logit_loss_triton


def paper_loss(states, weight, bias, targets, weights):
    log_p = (states.double() @ weight.double().T + (0 if bias is None else bias.double())).log_softmax(1)
    smoothing, pairs = weights.smoothing, targets.pairs
    at_label = log_p[range(len(log_p)), targets.labels]
    cross_entropy = -(1 - smoothing) * at_label - smoothing / log_p.size(1) * log_p.sum(1)
    first, second = log_p[:pairs], log_p[pairs : 2 * pairs]
    if weights.better_teaches:
        first_teaches = (at_label[:pairs] >= at_label[pairs : 2 * pairs])[:, None]
        first, second = first.detach().where(first_teaches, first), second.where(first_teaches, second.detach())
    kl1, kl2 = (first.exp() * (first - second)).sum(1), (second.exp() * (second - first)).sum(1)
    total = (targets.weights * cross_entropy).sum() + weights.forward_kl * kl1.sum() + weights.reverse_kl * kl2.sum()
    return total, cross_entropy, torch.stack([kl1, kl2])


def random_case(vocabulary, pairs, singles, dtype, device):
    torch.manual_seed(vocabulary)
    tokens = 2 * pairs + singles
    states = torch.randn(tokens, 24, device=device).to(dtype).requires_grad_()
    weight = (0.4 * torch.randn(vocabulary, 24, device=device)).to(dtype).requires_grad_()
    labels = torch.randint(vocabulary, (tokens,), device=device)
    labels[pairs : 2 * pairs] = labels[:pairs]
    token_weights = torch.tensor([0, 1, 0.5], device=device)[torch.arange(1, tokens + 1) % 3]
    return states, weight, Targets(labels, token_weights, pairs)


def relative_error(found, expected):
    return ((found.double() - expected.double()).norm() / expected.double().norm().clamp(min=1e-9)).item()


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-5), (torch.float16, 3e-3), (torch.bfloat16, 3e-2)])
@pytest.mark.parametrize(
    ("vocabulary", "pairs", "singles", "weights"),
    [
        (1031, 7, 9, LossWeights(0.1, 0.5, 0.5)),
        (8300, 2, 1, LossWeights(0.1, 0.125, 0.125)),  # More than one block of the kernel.
        (200, 12, 2, LossWeights(0.1, 0.5, 0.25, better_teaches=True)),
        (64, 5, 0, LossWeights(0.0, 0.5, 0.0)),
        (3, 4, 3, LossWeights(0.2, 0.0, 0.5)),
        (129, 0, 11, LossWeights(0.1)),
    ],
)
def test_loss_and_gradients(logit_loss, vocabulary, pairs, singles, weights, dtype, tolerance, device):
    states, weight, targets = random_case(vocabulary, pairs, singles, dtype, device)
    bias = torch.randn(vocabulary, device=device).to(dtype) if vocabulary % 2 else None
    found = projected_loss(states, weight, bias, targets, weights, slice_tokens=6, logit_loss=logit_loss)
    expected = paper_loss(states, weight, bias, targets, weights)
    assert found.total.dtype == torch.float32
    gradients = [torch.autograd.grad(total * 0.37, (states, weight)) for total in (found.total, expected[0])]
    for ours, theirs in zip((*found, *gradients[0]), (*expected, *gradients[1]), strict=True):
        assert ours.shape == theirs.shape
        assert relative_error(ours, theirs) < tolerance


def test_worked_example(logit_loss, device):
    def run(token_weights, weights):
        logits = torch.tensor([[[2.0, 1, 0]], [[0, 1.5, 0.5]]], device=device)
        labels = torch.tensor([0], device=device)
        values = logit_loss(logits, labels, torch.tensor(token_weights, device=device), weights, 1.0)
        return [part.flatten().tolist() for part in (*values, *logits)]

    _, divergences, first, second = run([[0.0], [0.0]], LossWeights(0.1, 0.5, 0.5))
    assert divergences == pytest.approx([0.719865, 0.592626], abs=1e-5)
    assert first == pytest.approx([0.540868, -0.395406, -0.145462], abs=1e-5)
    assert second == pytest.approx([-0.413218, 0.302087, 0.111131], abs=1e-5)
    entropies, _, first, _ = run([[1.0], [0.0]], LossWeights(0.1))
    assert entropies[0] == pytest.approx(0.507606, abs=1e-5)
    assert first == pytest.approx([-0.268092, 0.211395, 0.056697], abs=1e-5)


def test_fp16_keeps_small_gradients_and_takes_a_loss_scale_past_its_range(logit_loss, device):
    states, weight, targets = random_case(9000, 1, 1, torch.float16, device)
    states, weights = (states.detach() / 64).requires_grad_(), LossWeights(0.1, 0.5, 0.5)
    found = projected_loss(states, weight, None, targets, weights, logit_loss=logit_loss).total
    expected = paper_loss(states, weight, None, targets, weights)[0]
    ours, theirs = (torch.autograd.grad(total * 2**16, weight)[0] for total in (found, expected))
    unlabelled = torch.ones(9000, dtype=torch.bool, device=device).index_fill(0, targets.labels, False)
    assert ours.isfinite().all()
    assert relative_error(ours[unlabelled], theirs[unlabelled]) < 3e-3


def test_the_frozen_row_gets_no_gradient(device):
    states, weight, targets = random_case(10, 2, 2, torch.float32, device)
    projected_loss(states, weight, None, targets, LossWeights(0.1), frozen_row=9).total.backward()
    assert weight.grad.any(1).tolist() == [True] * 9 + [False]
