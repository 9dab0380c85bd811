"""Flat attention: one softmax over the sentences in reach, or over all of their words."""

import torch
from torch import Tensor, nn

from docmt.models.architecture import StackShape
from docmt.models.attention import hide, masked_attention
from docmt.models.memory.reach import Block
from docmt.models.memory.states import Memory
from docmt.models.packing import to_device
from docmt.windows import offsets_of


class FlatAttention(nn.Module):
    def __init__(self, width: int, shape: StackShape, dropout: float, over_words: bool) -> None:
        super().__init__()
        self.heads, self.dropout, self.over_words = shape.heads, dropout, over_words
        self.query, self.key, self.value = (nn.Linear(width, shape.heads * shape.head_width, False) for _ in range(3))

    def index(self, memory: Memory) -> "FlatIndex":
        states = memory.states if self.over_words else memory.sentence_means()
        keys, values = (
            part.unflatten(1, (self.heads, -1)).transpose(0, 1).contiguous()
            for part in (self.key(states[:, 0]), self.value(states[:, -1]))
        )
        return FlatIndex(memory, keys, values, self.over_words, self.dropout if self.training else 0.0)

    def forward(self, queries: Tensor) -> Tensor:
        """[T, d] to the queries [T, H, D] that the index takes."""
        queries = self.query(queries).unflatten(1, (self.heads, -1))
        return queries * queries.size(2) ** -0.5


class FlatIndex:
    """A memory's keys and values [H, W or S, D], projected once for all of its readers."""

    def __init__(self, memory: Memory, keys: Tensor, values: Tensor, over_words: bool, dropout: float) -> None:
        self.keys, self.values, self.over_words, self.dropout = keys, values, over_words, dropout
        self.offsets, self.lengths = offsets_of(memory.lengths), to_device(memory.lengths, keys.device)

    def read(self, queries: Tensor, block: Block) -> Tensor:
        """[Q, H, D]"""
        span, mask = self._in_reach(block)
        parts = queries.transpose(0, 1)[None], self.keys[None, :, span], self.values[None, :, span]
        return masked_attention(*parts, mask, self.dropout, scale=1.0)[0].transpose(0, 1)

    def word_weights(self, queries: Tensor, block: Block) -> Tensor:
        """[Q, the block's words], averaged over the heads. A sentence's weight is spread evenly over its words."""
        span, mask = self._in_reach(block)
        weights = (queries.transpose(0, 1) @ self.keys[:, span].mT + mask).softmax(2, dtype=torch.float32).mean(0)
        lengths = self.lengths[block.sentences]
        return weights if self.over_words else (weights / lengths).repeat_interleave(lengths, dim=1)

    def _in_reach(self, block: Block) -> tuple[slice, Tensor]:
        """The block's keys, and their mask [Q, keys]."""
        mask = hide(block.visible, None, self.keys.dtype)
        if not self.over_words:
            return block.sentences, mask
        start, stop = self.offsets[[block.sentences.start, block.sentences.stop]].tolist()
        return slice(start, stop), mask.repeat_interleave(self.lengths[block.sentences], 1, output_size=stop - start)
