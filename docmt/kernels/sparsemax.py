"""Sparsemax (Martins and Astudillo, 2016): like softmax, but low scores get exactly zero."""

from typing import Any

import numpy as np
import torch
from torch import Tensor


def sparsemax(scores: Tensor) -> Tensor:
    """Over the last dimension, in fp32. Scores may be -inf, but not a whole row of them."""
    return _Sparsemax.apply(scores.float())


class _Sparsemax(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, scores: Tensor) -> Tensor:
        below_top = scores.amax(-1, keepdim=True) - scores
        # NumPy's vectorised sort is some ten times as fast as torch's on a CPU.
        ordered = torch.from_numpy(np.sort(below_top.numpy())) if scores.is_cpu else below_top.sort().values
        # Keeping the best k gives the top score (1 + their distances from it) / k. The support's k makes that least.
        counts = torch.arange(1, scores.size(-1) + 1, device=scores.device)
        top_weight = ordered.cumsum_(-1).add_(1).div_(counts).amin(-1, keepdim=True)
        weights = torch.sub(top_weight, below_top, out=below_top).clamp_(min=0)
        ctx.save_for_backward(weights)
        return weights

    @staticmethod
    def backward(ctx: Any, *incoming: Tensor) -> Tensor:
        support = ctx.saved_tensors[0].sign()
        gradient = incoming[0] * support
        return gradient.addcmul_(support, gradient.sum(-1, keepdim=True) / support.sum(-1, keepdim=True), value=-1)
