"""Compiles the kernels of a training pass and a search step for a GPU, without one, and prints their needs.

python -m tests.kernels.compiling CAPABILITY HEAD_WIDTH relu|gated-gelu
"""

import sys
from types import SimpleNamespace

import torch
import transformers
import triton
from triton.backends.compiler import GPUTarget

from docmt.kernels import choice
from docmt.kernels.logit_loss import LossWeights
from docmt.kernels.projected_loss import Targets, projected_loss
from docmt.models.architecture import read_architecture
from docmt.models.cache import CachedDecoder
from docmt.models.packing import pack
from docmt.models.transformer import Transformer


def compiled_kernels(capability, head_width, feed_forward):
    kernels, run = set(), triton.JITFunction.run
    target = GPUTarget("cuda", capability, 32)
    gpu = SimpleNamespace(get_current_device=int, get_current_stream=int, get_current_target=lambda: target)
    triton.runtime.driver.set_active(gpu)
    triton.JITFunction.run = lambda *arguments, **options: kernels.add(run(*arguments, **options | {"warmup": True}))
    choice.KERNEL_DEVICES = {"cpu"}

    config = transformers.T5Config(
        vocab_size=128,
        d_model=256,
        d_kv=head_width,
        d_ff=512,
        num_layers=1,
        num_heads=2,
        feed_forward_proj=feed_forward,
    )
    model, text = Transformer(read_architecture(config, True)).bfloat16(), pack([[5] * 130], torch.device("cpu"))
    states, targets = model(text, text, text.lengths), Targets(text.tokens, torch.ones(130), 20)
    projected_loss(states, model.output_weight, None, targets, LossWeights(0.1)).total.backward()
    with torch.no_grad():
        CachedDecoder(model.eval(), [[5] * 9], [[]], 5, 4).step(torch.ones(1, 5, dtype=torch.int64))
    return kernels


if __name__ == "__main__":
    for kernel in compiled_kernels(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3]):
        print(kernel.name, kernel.metadata.shared)
