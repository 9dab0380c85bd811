"""A residual branch's dropout, its sum with the states, and the norm of that sum, as one operator."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from docmt.kernels.choice import uses_kernels
from docmt.kernels.dropout import dropout


class Norm(nn.Module):
    """A layer norm or, if it is not `centred`, an RMS norm without a bias."""

    def __init__(self, width: int, epsilon: float, centred: bool, dropout: float) -> None:
        super().__init__()
        self.epsilon, self.dropout = epsilon, dropout
        self.weight = nn.Parameter(torch.ones(width))
        self.bias = nn.Parameter(torch.zeros(width)) if centred else None

    def forward(self, states: Tensor, branch: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """The states [T, d] with the branch added, and the same normed."""
        rate = self.dropout if self.training else 0.0
        if branch is not None:
            if uses_kernels(states.device):
                from docmt.kernels.norm_triton import AddAndNorm

                return AddAndNorm.apply(states, branch, self.weight, self.bias, self.epsilon, rate)
            states = states + dropout(branch, rate)
        if self.bias is None:
            return states, F.rms_norm(states, states.shape[1:], self.weight, self.epsilon)
        return states, F.layer_norm(states, states.shape[1:], self.weight, self.bias, self.epsilon)
