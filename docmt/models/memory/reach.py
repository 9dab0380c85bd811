"""Who may read what: the other sentences of one's own document, as far as the memory reaches."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from docmt.models.packing import to_device
from docmt.vocabulary.card import MemoryDesign
from docmt.windows import Integers

# The most queries times sentences in a block. A CPU wants blocks that fit its cache, and a GPU few launches.
_BLOCK_AREA = {"cpu": 2**16, "cuda": 2**20}


class Readers(NamedTuple):
    """For each sequence, places in a memory: its `own` sentence, and the range around that which it reads."""

    own: Integers
    start: Integers
    stop: Integers

    def select(self, rows: Integers | list[int]) -> "Readers":
        return Readers(*(column[rows] for column in self))


def find_readers(sentences: Integers, bounds: Integers, design: MemoryDesign) -> tuple[Integers, Readers]:
    """Which sentences of a corpus a memory has to hold for `sentences`, in order, and their places in it."""
    document = np.searchsorted(bounds, sentences, side="right") - 1
    start = np.maximum(sentences - design.reach, bounds[document])
    stop = np.minimum(sentences + 1 + design.reach * (design.scope == "both"), bounds[document + 1])
    held = np.unique(np.concatenate([*map(np.arange, start, stop)]))
    return held, Readers(*np.searchsorted(held, [sentences, start, stop]))


class Block(NamedTuple):
    """Queries from neighbouring sentences, and the part of the memory that any of them reads."""

    sentences: slice
    visible: Tensor  # [Q, sentences]


class Plan:
    """The queries in blocks, so that attention costs the same for each wherever it is in a long document."""

    def __init__(self, readers: Readers, lengths: Integers, blank: np.ndarray, device: torch.device) -> None:
        """Reader i has the next `lengths[i]` queries."""
        order = np.argsort(np.repeat(readers.own, lengths), kind="stable")
        # From the queries' order to the blocks', and back.
        self.order, self.restore = to_device(order, device), to_device(np.argsort(order), device)
        self.blocks: list[Block] = []
        has_context = np.zeros(len(lengths), dtype=bool)
        for rows in _neighbours(readers, lengths, _BLOCK_AREA[device.type]):
            own, start, stop = (column[:, None] for column in readers.select(rows))
            span = slice(int(start.min()), int(stop.max()))
            places = np.arange(span.start, span.stop)
            visible = (start <= places) & (places < stop) & (places != own) & ~blank[span]
            has_context[rows] = visible.any(1)
            # A sentence with nothing to read reads itself, which keeps the weights finite. The result is not used.
            visible |= (places == own) & ~has_context[rows, None]
            self.blocks.append(Block(span, to_device(np.repeat(visible, lengths[rows], axis=0), device)))
        self.has_context = to_device(np.repeat(has_context, lengths)[:, None], device)  # [T, 1]

    def split(self, queries: Tensor) -> Iterator[tuple[Tensor, Block]]:
        parts = queries.index_select(0, self.order).split([len(block.visible) for block in self.blocks])
        return zip(parts, self.blocks, strict=True)

    def join(self, parts: list[Tensor]) -> Tensor:
        return torch.cat(parts).index_select(0, self.restore)


def _neighbours(readers: Readers, lengths: Integers, most_area: int) -> Iterator[list[int]]:
    rows: list[int] = []
    queries = 0
    for row in np.argsort(readers.own, kind="stable").tolist():
        if rows and (queries + lengths[row]) * (readers.stop[row] - readers.start[rows[0]]) > most_area:
            yield rows
            rows, queries = [], 0
        rows.append(row)
        queries += lengths[row]
    yield rows
