"""The first half of a feed-forward block as one operator: projection, activation, gate and dropout."""

from collections.abc import Callable
from functools import partial

import torch.nn.functional as F
from torch import Tensor, nn

from docmt.kernels.choice import uses_kernels
from docmt.kernels.dropout import dropout

ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "relu": F.relu,
    "gelu": F.gelu,
    "gelu_new": partial(F.gelu, approximate="tanh"),
    "silu": F.silu,
    "swish": F.silu,
}


class Expansion(nn.Linear):
    """If `gated`, it projects to twice the inner width, and the activated first half multiplies the second."""

    def __init__(self, width: int, inner_width: int, biased: bool, activation: str, gated: bool, rate: float) -> None:
        super().__init__(width, inner_width * (1 + gated), biased)
        self.activation, self.gated, self.dropout = activation, gated, rate

    def forward(self, input: Tensor) -> Tensor:
        rate = self.dropout if self.training else 0.0
        if uses_kernels(input.device):
            from docmt.kernels.expansion_triton import Expand

            return Expand.apply(input, self.weight, self.bias, self.activation, self.gated, rate)
        inner, activate = super().forward(input), ACTIVATIONS[self.activation]
        if not self.gated:
            return dropout(activate(inner), rate)
        gate, linear = inner.chunk(2, dim=1)
        return dropout(activate(gate) * linear, rate)
