"""Dropout that is cheap on a CPU too.

There, torch draws its mask one element at a time on one thread, which takes a quarter of a training step.
Cutting raw 64-bit words into four 16-bit draws is several times faster.
"""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

_LEVELS = 2**16


def dropout(inputs: Tensor, rate: float) -> Tensor:
    """As `F.dropout` in training. It follows torch's seed; on a CPU, `rate` is rounded to 16 bits."""
    if rate == 0:
        return inputs
    if not inputs.is_cpu:
        return F.dropout(inputs, rate)
    dropped_levels = min(round(rate * _LEVELS), _LEVELS - 1)
    words = np.random.SFC64(int(torch.randint(2**62, ()))).random_raw(inputs.numel() // 4 + 1)
    kept = words.view(np.uint16)[: inputs.numel()] >= dropped_levels
    mask = torch.from_numpy(kept.view(np.uint8)).view(inputs.shape).to(inputs.dtype)
    # The scale stays out of the mask, where bf16 would round it.
    return (inputs * mask).mul_(_LEVELS / (_LEVELS - dropped_levels))


class Dropout(nn.Dropout):
    def forward(self, input: Tensor) -> Tensor:
        return dropout(input, self.p) if self.training else input
