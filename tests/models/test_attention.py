import numpy as np
import pytest
import torch

from docmt.models.attention import Pattern, plan_attention


def naive_attention(query, key, value, pattern):
    outputs = []
    keys, values = (part.split(pattern.key_lengths.tolist()) for part in (key, value))
    for q, k, v in zip(query.split(pattern.query_lengths.tolist()), keys, values, strict=True):
        scores = torch.einsum("qhd,khd->hqk", q, k) * pattern.scale
        if pattern.bias is not None:
            scores = scores + pattern.bias[:, : len(q), : len(k)]
        if pattern.causal:
            scores = scores.masked_fill(torch.ones_like(scores).triu(1).bool(), -torch.inf)
        outputs.append(torch.einsum("hqk,khd->qhd", scores.softmax(2), v))
    return torch.cat(outputs)


# On a GPU, fp16 without a bias is the flash path. A rate that rounds to nothing is the CPU's dropout path.
@pytest.mark.parametrize(("dtype", "dropout"), [(torch.float32, 0), (torch.float32, 1e-9), (torch.float16, 0)])
@pytest.mark.parametrize("kind", ["self", "causal", "biased", "cross"])
def test_packed_attention_and_its_gradients(kind, dtype, dropout, device):
    draw = np.random.default_rng(0)
    torch.manual_seed(0)
    lengths = np.array([1, 90, *draw.integers(1, 90, 10)])
    key_lengths = draw.permutation(lengths) if kind == "cross" else lengths
    bias = torch.randn(2, 90, 90, device=device, dtype=dtype) if kind == "biased" else None
    pattern = Pattern(lengths, key_lengths, kind == "causal", bias, scale=0.3, dropout=dropout)
    inputs = [torch.randn(lengths.sum(), 2, 16, device=device, dtype=dtype, requires_grad=True) for _ in "qkv"]
    found = plan_attention(pattern, 16, inputs[0])(*inputs)
    expected = naive_attention(*(part.double() for part in inputs), pattern).to(dtype)
    upstream = torch.randn_like(found)
    results = [(output, *torch.autograd.grad(output, inputs, upstream)) for output in (found, expected)]
    torch.testing.assert_close(*results, atol=2e-2 if dtype == torch.float16 else 1e-5, rtol=0)
