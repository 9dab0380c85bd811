"""The kernel and its twin against attention as it is defined, in float64."""

import numpy as np
import pytest
import torch

from docmt.models.attention import Pattern, plan_attention


def naive_attention(query, key, value, pattern, masks):
    outputs = []
    keys, values = (part.split(pattern.key_lengths.tolist()) for part in (key, value))
    for q, k, v, mask in zip(query.split(pattern.query_lengths.tolist()), keys, values, masks, strict=True):
        scores = torch.einsum("qhd,khd->hqk", q, k) * pattern.scale
        if pattern.bias is not None:
            scores = scores + pattern.bias[:, : len(q), : len(k)]
        if pattern.causal:
            scores = scores.masked_fill(torch.ones_like(scores).triu(1).bool(), -torch.inf)
        outputs.append(torch.einsum("hqk,khd->qhd", scores.softmax(2) * mask, v))
    return torch.cat(outputs)


def random_case(kind, lengths, width, dropout, dtype, device):
    """A pattern, and the projections that it is applied to."""
    torch.manual_seed(0)
    lengths = np.array(lengths)
    key_lengths = np.roll(lengths, 1) + 3 if kind == "cross" else lengths
    like = {"device": device, "dtype": dtype, "requires_grad": True}
    bias = torch.randn(2, lengths.max(), lengths.max(), **like) if "biased" in kind else None
    shapes = [(lengths.sum(), 1), (key_lengths.sum(), 2)] if kind == "cross" else [(lengths.sum(), 3)]
    pattern = Pattern(lengths, key_lengths, "causal" in kind, bias, scale=0.3, dropout=dropout)
    return pattern, [torch.randn(*shape, 2, width, **like) for shape in shapes]


def assert_matches(found, pattern, projections, masks):
    parts = (part for projection in projections for part in projection.double().unbind(1))
    expected = naive_attention(*parts, pattern, masks).to(found.dtype)
    inputs, upstream = projections + [pattern.bias] * (pattern.bias is not None), torch.randn_like(found)
    results = [(output, *torch.autograd.grad(output, inputs, upstream)) for output in (found, expected)]
    torch.testing.assert_close(*results, atol=2e-2 if found.dtype == torch.float16 else 1e-5, rtol=0)


KINDS = ["self", "causal", "biased", "causal biased", "cross"]


# A rate that rounds to nothing takes the CPU's dropout path.
@pytest.mark.parametrize(("dtype", "dropout"), [(torch.float32, 0), (torch.float32, 1e-9), (torch.float16, 0)])
@pytest.mark.parametrize("kind", KINDS)
def test_the_twin(kind, dtype, dropout, device, use_kernels):
    use_kernels(False)
    lengths = [1, 90, *np.random.default_rng(0).integers(1, 90, 10)]
    pattern, projections = random_case(kind, lengths, 16, dropout, dtype, device)
    assert_matches(plan_attention(pattern, 16, projections[0])(*projections), pattern, projections, [1] * 12)


@pytest.mark.parametrize(("lengths", "width"), [([1, 150, 0, 64], 16), ([5, 0, 2], 12)], ids=["long", "few"])
@pytest.mark.parametrize("kind", KINDS)
def test_the_kernel(kind, lengths, width, device, use_kernels):
    use_kernels(True)
    pattern, projections = random_case(kind, lengths, width, 0, torch.float16, device)
    found = plan_attention(pattern, width, projections[0])(*projections)
    assert_matches(found, pattern, projections, [1] * len(lengths))


@pytest.mark.parametrize("kind", ["causal biased", "cross"])
def test_the_kernel_drops_the_same_weights_both_ways(kind, device, use_kernels):
    use_kernels(True)
    pattern, projections = random_case(kind, [70, 9, 30], 64, 0.25, torch.float16, device)
    attend = plan_attention(pattern, 64, projections[0])

    def seeded(*projections):
        torch.manual_seed(1)
        return attend(*projections)

    def revealed(first_key):
        """With a column of the values for each key, the output is the weights."""
        probes = [torch.zeros_like(projection) for projection in projections]
        places = torch.cat([*map(torch.arange, pattern.key_lengths.tolist())]) - first_key
        probes[-1][:, -1] = (places[:, None, None] == torch.arange(64)).to(device)
        return seeded(*probes).detach() > 0

    kept = torch.cat([revealed(0), revealed(64)], dim=2).split(pattern.query_lengths.tolist())  # [Q, H, K] each
    masks = [part[..., :keys].transpose(0, 1) / 0.75 for part, keys in zip(kept, pattern.key_lengths, strict=True)]
    visible = torch.ones_like(masks[0]).tril(0 if pattern.causal else 999).bool()
    assert masks[0][visible].mean().item() == pytest.approx(1, abs=0.04)
    assert_matches(seeded(*projections), pattern, projections, masks)
