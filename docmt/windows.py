"""Windows: the runs of consecutive sentences that the model reads at once.

Sentences are numbered through the whole corpus. `costs` holds each one's tokens, its separator included,
and `bounds` the first sentence of each document followed by the number of sentences. A set of windows
is an array [W, 2] of start and stop. No window crosses a document's edge.
"""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]

# The usual limit for each side of a window.
WINDOW_TOKENS = 512
# In training, a sliding window has one of these numbers of earlier sentences. Translation usually reads one.
EARLIER_SENTENCES = (0, 1, 1, 2, 3)


def offsets_of(lengths: Integers | list[int]) -> Integers:
    """Where each of consecutive runs starts, and where the last one ends."""
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def sliding_windows(costs: Integers, bounds: Integers, earlier: Integers | int, budget: int) -> Integers:
    """For each sentence within the budget, itself and as many of `earlier` sentences before it as fit."""
    current = np.arange(len(costs))
    spent = offsets_of(costs)
    first_in_document = np.repeat(bounds[:-1], np.diff(bounds))
    first_that_fits = np.searchsorted(spent, spent[1:] - budget)
    start = np.maximum.reduce([current - earlier, first_in_document, first_that_fits])
    return np.column_stack([start, current + 1])[start <= current]


def chunks(costs: Integers, bounds: Integers, budget: int, most_sentences: int | None = None) -> Integers:
    """Windows that hold each sentence once, filled greedily. One that exceeds the budget stands alone."""
    spent = offsets_of(costs)
    reach = np.searchsorted(spent, spent[:-1] + budget, side="right") - 1
    windows = []
    for start, end in pairwise(bounds.tolist()):
        while start < end:
            stop = min(max(int(reach[start]), start + 1), start + (most_sentences or end), end)
            windows.append((start, stop))
            start = stop
    return np.array(windows, dtype=np.int64).reshape(-1, 2)


def window_sums(values: Integers, windows: Integers) -> Integers:
    totals = offsets_of(values)
    return totals[windows[:, 1]] - totals[windows[:, 0]]
