"""Position signals: sinusoids that are added to embeddings, and T5's bias on attention scores."""

import math
from functools import cache

import torch
from torch import Tensor, nn

from docmt.models.architecture import Architecture


@cache
def sinusoids(architecture: Architecture, device: torch.device, dtype: torch.dtype) -> Tensor:
    """[positions, width], all sines and then all cosines. As no model holds them, training cannot change them."""
    positions = torch.arange(architecture.max_positions or 0, device=device) + architecture.position_offset
    half = architecture.width // 2
    steps = half - 1 if architecture.positions == "fairseq-sinusoid" else half
    frequencies = torch.exp(torch.arange(half, device=device) * (-math.log(10_000) / steps))
    angles = positions[:, None] * frequencies
    return torch.cat([angles.sin(), angles.cos()], dim=1).to(dtype)


class RelativeBias(nn.Module):
    """A learnt score per head and distance. Near distances have a bucket each; far ones share them."""

    def __init__(self, architecture: Architecture, heads: int, causal: bool) -> None:
        super().__init__()
        self.table = nn.Embedding(architecture.relative_buckets, heads)
        self.causal = causal
        self.buckets_per_direction = architecture.relative_buckets // (1 if causal else 2)
        self.farthest = architecture.relative_distance

    def forward(self, offsets: Tensor) -> Tensor:
        """Key position minus query position [...] to the bias [..., heads]."""
        buckets, exact = self.buckets_per_direction, self.buckets_per_direction // 2
        distance = (-offsets).clamp(min=0) if self.causal else offsets.abs()
        share = torch.log(distance.clamp(min=exact) / exact) / math.log(self.farthest / exact)
        shared = (exact + (share * (buckets - exact)).long()).clamp(max=buckets - 1)
        bucket = torch.where(distance < exact, distance, shared)
        return self.table(bucket if self.causal else bucket + buckets * (offsets > 0))
