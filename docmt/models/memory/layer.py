"""The context layer: attention to the memory, a feed-forward block, and the gate that mixes the result in."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from docmt.kernels.dropout import Dropout
from docmt.models.architecture import Architecture
from docmt.models.memory.flat import FlatAttention, FlatIndex
from docmt.models.memory.hierarchical import HierarchicalAttention, HierarchicalIndex
from docmt.models.memory.reach import Plan, Readers
from docmt.models.memory.states import Memory
from docmt.models.transformer import Mixes
from docmt.vocabulary.card import MemoryDesign
from docmt.windows import Integers

_ATTENTIONS: dict[str, Callable[..., FlatAttention | HierarchicalAttention]] = {
    "sentence": partial(FlatAttention, over_words=False),
    "word": partial(FlatAttention, over_words=True),
    "sparse-soft": partial(HierarchicalAttention, sparse_words=False),
    "sparse-sparse": partial(HierarchicalAttention, sparse_words=True),
}
# A closed gate starts by letting in 0.7% of the context.
_CLOSED_GATE_BIAS = 5.0


class ContextLayer(nn.Module):
    """It has no residual connections. Only the gate lets the model's own states through."""

    gate_bias: Tensor
    sizes: Tensor

    def __init__(self, architecture: Architecture, design: MemoryDesign) -> None:
        super().__init__()
        width, rate, shape = architecture.width, architecture.dropout, getattr(architecture, design.side)
        self.side = design.side
        self.attention = _ATTENTIONS[design.attention](width, shape, rate)
        self.output = nn.Linear(shape.heads * shape.head_width, width, bias=False)
        self.attention_norm = nn.LayerNorm(width)
        self.feed_forward = nn.Sequential(
            nn.Linear(width, 4 * width), nn.ReLU(), Dropout(rate), nn.Linear(4 * width, width)
        )
        self.final_norm = nn.LayerNorm(width)
        self.dropout = Dropout(rate)
        self.gate = nn.Linear(2 * width, width, bias=False)
        for weight in self.attention.parameters():
            nn.init.normal_(weight, std=width**-0.5)
        # Constants, which `suit` sets. As they are here, the layer is the paper's.
        self.register_buffer("gate_bias", torch.zeros(1))
        self.register_buffer("sizes", torch.ones(2, 1))

    @torch.no_grad()
    def suit(self, sample: Memory, closed: bool) -> None:
        """Note how large the model's keys and values are. T5's are far from 1, which would slow all learning here."""
        sizes = sample.states[:, [0, -1]].float().square().mean((0, 2)).sqrt()
        self.sizes[:, 0] = sizes.log2().round().exp2()  # A power of two is exact in any precision.
        if closed:
            self.gate.weight.zero_()
            self.gate_bias.fill_(_CLOSED_GATE_BIAS)

    def recall(self, memory: Memory, readers: Readers) -> "Recall":
        states = memory.states / self.sizes[: memory.states.size(1)].to(memory.states)
        return Recall(self, self.attention.index(replace(memory, states=states)), memory.blank, readers)

    def ask(self, queries: Tensor) -> Tensor:
        """[T, d] to the queries that an index takes."""
        return self.attention(queries / self.sizes[0].to(queries))

    def forward(self, queries: Tensor, states: Tensor, index: FlatIndex | HierarchicalIndex, plan: Plan) -> Tensor:
        read = plan.join([index.read(*part) for part in plan.split(self.ask(queries))])  # [T, H, D]
        context = self.attention_norm(self.dropout(self.output(read.flatten(1))))
        context = self.final_norm(self.dropout(self.feed_forward(context)))
        size, bias = self.sizes[1].to(states), self.gate_bias.to(states)
        # The context's share is 1 - γ. Half precision holds that well where it is small, and γ badly.
        share = torch.sigmoid(-self.gate(torch.cat([states / size, context], dim=1)) - bias)
        return states + (share * plan.has_context) * (context * size - states)


@dataclass(frozen=True)
class Recall:
    """A memory as a context layer reads it for some sentences, its readers."""

    layer: ContextLayer
    index: FlatIndex | HierarchicalIndex
    blank: np.ndarray
    readers: Readers

    def select(self, rows: Integers | list[int]) -> "Recall":
        return replace(self, readers=self.readers.select(rows))

    def mixes(self, source_lengths: Integers, target_lengths: Integers) -> Mixes:
        """For a pass with so many tokens of each reader in the encoder, and in the decoder."""
        plan = self._plan(source_lengths if self.layer.side == "encoder" else target_lengths)
        return Mixes(**{self.layer.side: partial(self.layer, index=self.index, plan=plan)})

    def word_weights(self, row: int, queries: Tensor) -> Tensor:
        """For one reader's queries [Q, d]: their weights [Q, the words in its range], averaged over the heads."""
        plan = self.select([row])._plan(np.array([len(queries)]))
        return self.index.word_weights(self.layer.ask(queries), plan.blocks[0]) * plan.has_context

    def _plan(self, lengths: Integers) -> Plan:
        return Plan(self.readers, lengths, self.blank, self.layer.gate_bias.device)
