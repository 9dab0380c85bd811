"""Whole models in fp16. The kernels may be about as far from fp32 as their twins are."""

import pytest
import torch

from docmt.models.cache import CachedDecoder
from docmt.models.checkpoint import load_model
from docmt.models.packing import pack
from tests.parity import sample_rows, vocabulary_of


def assert_as_exact_as_the_twins(compute, checkpoint, device, use_kernels):
    vocabulary, results = vocabulary_of(checkpoint), []
    for dtype, fused in [(torch.float16, True), (torch.float16, False), (torch.float32, False)]:
        use_kernels(fused)
        results.append(compute(load_model(vocabulary).to(device, dtype), *sample_rows(vocabulary)))
    for kernels, twins, exact in zip(*results, strict=True):
        assert (kernels - exact).norm() < 2 * (twins - exact).norm()


@pytest.mark.parametrize("family", ["marian", "flan-t5"])
def test_states_and_gradients(family, checkpoints, device, use_kernels):
    def compute(model, sources, inputs):
        packed = pack(inputs, device)
        logits = model.logits(model(pack(sources, device), packed, packed.lengths))
        torch.nn.functional.cross_entropy(logits.float(), packed.tokens.roll(-1), reduction="sum").backward()
        return logits, torch.cat([weight.grad.flatten() for weight in model.parameters()])

    assert_as_exact_as_the_twins(compute, checkpoints[family], device, use_kernels)


@pytest.mark.parametrize("family", ["m2m100", "t5"])
def test_cached_steps_as_sources_leave(family, checkpoints, device, use_kernels):
    @torch.no_grad()
    def compute(model, sources, inputs):
        decoder = CachedDecoder(model, sources, [[], inputs[1][:2], inputs[2][:4]], beams=2, max_steps=3)
        steps = [decoder.step(torch.tensor([[5, 6], [7, 8], [9, 10]], device=device))]
        for rows in ([0, 2], [1]):
            decoder.keep(torch.tensor(rows, device=device))
            steps.append(decoder.step(torch.tensor([[11, 12]] * len(rows), device=device)))
        return [torch.cat(steps)]

    assert_as_exact_as_the_twins(compute, checkpoints[family], device, use_kernels)
