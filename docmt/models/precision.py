"""Choosing the number format that a model runs in."""

import time

import torch

from docmt.choices import Precision
from docmt.vocabulary.families import Family

DTYPES: dict[Precision, torch.dtype] = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}
# Casts eat a smaller gain, and the margin keeps the choice from turning on noise.
_WORTHWHILE_SPEEDUP = 1.3
# Below this width a step's time is not in its products.
_NARROWEST_FOR_BF16 = 256


def gpu_precision(family: Family) -> Precision:
    if not family.overflows_fp16:
        return "fp16"
    return "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp32"


def faster_cpu_precision(width: int) -> Precision:
    """bf16 is about twice as fast as fp32 on processors that have it, and many times slower on others."""
    if width < _NARROWEST_FOR_BF16:
        return "fp32"
    fp32, bf16 = (_product_seconds(width, dtype) for dtype in (torch.float32, torch.bfloat16))
    return "bf16" if bf16 * _WORTHWHILE_SPEEDUP < fp32 else "fp32"


def _product_seconds(width: int, dtype: torch.dtype) -> float:
    inputs, weight = torch.ones(512, width, dtype=dtype), torch.ones(4 * width, width, dtype=dtype)
    timings: list[float] = []
    while len(timings) < 2 or (len(timings) < 20 and sum(timings) < 0.5):
        started = time.perf_counter()
        torch.nn.functional.linear(inputs, weight)
        timings.append(time.perf_counter() - started)
    return min(timings)
