"""Hierarchical attention: sparsemax chooses sentences, and only their words are read.

The queries of one head that chose one sentence are gathered into tiles, so the word level is a batch of small
matrix products whose number follows the choices. Shapes: N tiles of C queries; L words in a padded sentence.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from docmt.kernels.dropout import dropout
from docmt.kernels.sparsemax import sparsemax
from docmt.models.architecture import StackShape
from docmt.models.attention import hide
from docmt.models.memory.reach import Block
from docmt.models.memory.states import Memory
from docmt.models.packing import length_classes, padded_slots, to_device
from docmt.windows import Integers, offsets_of

# Sentences are padded together when their lengths are within this ratio, or are all short.
_SHELF_RATIO, _SHORT_WORDS = 2, 16
_TILE_QUERIES = (4, 64)


class HierarchicalAttention(nn.Module):
    def __init__(self, width: int, shape: StackShape, dropout: float, sparse_words: bool) -> None:
        super().__init__()
        self.heads, self.dropout, self.sparse_words = shape.heads, dropout, sparse_words
        inner = shape.heads * shape.head_width
        # A query for the sentences, and one for the words.
        self.query = nn.Linear(width, 2 * inner, False)
        self.sentence_key, self.key, self.value = (nn.Linear(width, inner, False) for _ in range(3))

    def index(self, memory: Memory) -> "HierarchicalIndex":
        sentence_keys, keys, values = (
            part.unflatten(1, (self.heads, -1))
            for part in (
                self.sentence_key(memory.sentence_means()[:, 0]),
                self.key(memory.states[:, 0]),
                self.value(memory.states[:, -1]),
            )
        )
        return HierarchicalIndex(
            sentence_keys.transpose(0, 1),
            _shelve(keys, values, memory.lengths),
            offsets_of(memory.lengths),
            sparsemax if self.sparse_words else _softmax,
            self.dropout if self.training else 0.0,
        )

    def forward(self, queries: Tensor) -> Tensor:
        """[T, d] to the queries [T, 2, H, D] that the index takes."""
        queries = self.query(queries).unflatten(1, (2, self.heads, -1))
        return queries * queries.size(3) ** -0.5


class _Shelf(NamedTuple):
    """Sentences of similar length, padded. Row i·H + h is the shelf's sentence i as head h sees it."""

    sentences: Integers
    keys: Tensor  # [rows, L, D]
    values: Tensor  # [rows, L, D]
    mask: Tensor  # [sentences, 1, L]
    words: Tensor  # [sentences, L], each slot's place among the memory's words


class _Tiles(NamedTuple):
    shelf: _Shelf
    rows: Tensor  # [N], of the shelf
    queries: Tensor  # [N, C], where q·H + h is head h of query q
    weights: Tensor  # [N, C, L], a sentence's weight times its words'; zero where a tile is not full


class HierarchicalIndex(NamedTuple):
    """A memory's keys and values, projected once for all of its readers."""

    sentence_keys: Tensor  # [H, S, D]
    shelves: list[_Shelf]
    offsets: Integers  # [S + 1], of each sentence's words
    weigh_words: Callable[[Tensor], Tensor]
    dropout: float

    def read(self, queries: Tensor, block: Block) -> Tensor:
        """[Q, H, D]"""
        count, _, heads, width = queries.shape
        total = queries.new_zeros(count * heads, width)
        for tiles in self._tiles(queries, block):
            values = tiles.shelf.values.index_select(0, tiles.rows)  # [N, L, D]
            read = dropout(tiles.weights, self.dropout) @ values  # [N, C, D]
            total = total.index_add(0, tiles.queries.flatten(), read.flatten(0, 1))
        return total.view(count, heads, width)

    def word_weights(self, queries: Tensor, block: Block) -> Tensor:
        """[Q, the block's words], averaged over the heads."""
        heads = queries.size(2)
        total = queries.new_zeros(len(queries), self.offsets[-1], dtype=torch.float32)
        for tiles in self._tiles(queries, block):
            places = tiles.queries[..., None] // heads, tiles.shelf.words[tiles.rows // heads, None]
            total.index_put_(places, tiles.weights.float() / heads, accumulate=True)
        return total[:, self.offsets[block.sentences.start] : self.offsets[block.sentences.stop]]

    def sentence_weights(self, queries: Tensor, block: Block) -> Tensor:
        """[H, Q, the block's sentences]"""
        scores = queries[:, 0].transpose(0, 1) @ self.sentence_keys[:, block.sentences].mT
        return sparsemax(scores + hide(block.visible, None, scores.dtype))

    def _tiles(self, queries: Tensor, block: Block) -> Iterator[_Tiles]:
        heads, word_queries = queries.size(2), queries[:, 1].flatten(0, 1)  # [Q·H, D]
        by_sentence = self.sentence_weights(queries, block).permute(2, 0, 1)  # [S, H, Q]
        for shelf in self.shelves:
            first, last = np.searchsorted(shelf.sentences, [block.sentences.start, block.sentences.stop]).tolist()
            here = to_device(shelf.sentences[first:last] - block.sentences.start, queries.device)
            chosen = by_sentence.index_select(0, here).flatten(0, 1)  # [rows in the block, Q]
            rows, members, shares = _tile(chosen)
            if not len(rows):
                continue
            rows += first * heads
            members = members * heads + rows[:, None] % heads
            gathered = word_queries.index_select(0, members.flatten()).unflatten(0, members.shape)  # [N, C, D]
            scores = gathered @ shelf.keys.index_select(0, rows).mT + shelf.mask[rows // heads]
            weights = self.weigh_words(scores).to(scores.dtype) * shares.to(scores.dtype)[..., None]
            yield _Tiles(shelf, rows, members, weights)


def _softmax(scores: Tensor) -> Tensor:
    return scores.softmax(-1)


def _shelve(keys: Tensor, values: Tensor, lengths: Integers) -> list[_Shelf]:
    """From keys and values [W, H, D]."""
    shelves, classes = [], length_classes(lengths, _SHORT_WORDS, _SHELF_RATIO)
    heads = torch.arange(keys.size(1), device=keys.device)[:, None]
    for length_class in np.unique(classes):
        sentences = np.flatnonzero(classes == length_class)
        words, filled = (to_device(array, keys.device) for array in padded_slots(lengths, sentences))
        slots = (words[:, None] * len(heads) + heads).flatten(0, 1)  # [rows, L]
        padded = (
            part.flatten(0, 1).index_select(0, slots.flatten()).unflatten(0, slots.shape) for part in (keys, values)
        )
        shelves.append(_Shelf(sentences, next(padded), next(padded), hide(filled[:, None], None, keys.dtype), words))
    return shelves


def _tile(weights: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Cuts each row's non-zero entries into tiles: a tile's row [N], and its columns and entries [N, C]."""
    row, column = weights.nonzero().unbind(1)
    counts = torch.bincount(row, minlength=len(weights))
    # Half of the usual count leaves a row's last tile little to pad.
    size = int(np.clip(len(row) // (2 * int(counts.count_nonzero()) + 1), *_TILE_QUERIES))
    tiles = -(-counts // size)
    padding = tiles * size - counts
    slots = torch.arange(len(row), device=row.device) + (padding.cumsum(0) - padding)[row]
    rows = torch.repeat_interleave(tiles)
    columns = column.new_zeros(len(rows) * size).index_put_([slots], column)
    entries = weights.new_zeros(len(rows) * size).index_put([slots], weights[row, column])
    return rows, columns.view(-1, size), entries.view(-1, size)
