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
# In training, a window has one of these numbers of sentences. Translation drafts with one, and usually reads two.
WINDOW_SENTENCES = (1,) * 6 + (2,) * 4 + (3, 4)


def offsets_of(lengths: Integers | list[int]) -> Integers:
    """Where each of consecutive runs starts, and where the last one ends."""
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def ranges(starts: Integers | int, lengths: Integers) -> Integers:
    """`range(start, start + length)` for each, one after another."""
    return np.repeat(starts - offsets_of(lengths)[:-1], lengths) + np.arange(lengths.sum())


def sliding_windows(costs: Integers, bounds: Integers, earlier: Integers | int, budget: int) -> Integers:
    """For each sentence within the budget, itself and as many of `earlier` sentences before it as fit."""
    current = np.arange(len(costs))
    spent = offsets_of(costs)
    first_in_document = np.repeat(bounds[:-1], np.diff(bounds))
    first_that_fits = np.searchsorted(spent, spent[1:] - budget)
    start = np.maximum.reduce([current - earlier, first_in_document, first_that_fits])
    return np.column_stack([start, current + 1])[start <= current]


def chunks(costs: Integers, bounds: Integers, budget: int, most_sentences: Integers | int | None = None) -> Integers:
    """Windows that hold each sentence once, filled greedily. One that exceeds the budget stands alone.

    `most_sentences` is one limit for all, or for each sentence the limit of a window that starts with it.
    """
    spent = offsets_of(costs)
    fitting = np.searchsorted(spent, spent[:-1] + budget, side="right") - 1 - np.arange(len(costs))
    sizes, windows = fitting.clip(1, most_sentences).tolist(), []
    for start, end in pairwise(bounds.tolist()):
        while start < end:
            stop = min(start + sizes[start], end)
            windows.append((start, stop))
            start = stop
    return np.array(windows, dtype=np.int64).reshape(-1, 2)


def window_sums(values: Integers, windows: Integers) -> Integers:
    totals = offsets_of(values)
    return totals[windows[:, 1]] - totals[windows[:, 0]]
