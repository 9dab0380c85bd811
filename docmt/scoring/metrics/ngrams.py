"""Counting the n-grams that outputs share with references, for all units at once.

An n-gram's key joins the number of its first n - 1 symbols with its last symbol, and the first symbol
follows the unit's number. Only n-grams that a reference has get a number, so the rest drop out as n grows.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, count

import numpy as np

from docmt.scoring.metrics.base import Floats
from docmt.windows import Integers

# Follows each unit, so that no n-gram runs on into the next.
_END = 0


@dataclass(frozen=True)
class Symbols:
    """A text's units, end to end, with a positive number for each word or character."""

    values: Integers
    lengths: Integers  # [U]

    def ngram_counts(self, orders: int) -> Integers:
        """[U, N]"""
        return np.maximum(self.lengths[:, None] - np.arange(orders), 0)


def number_words(texts: Iterable[Iterable[Sequence[Hashable]]]) -> list[Symbols]:
    """Each text is a list of words for each unit. A word has the same number in all texts."""
    numbers: dict[Hashable, int] = defaultdict(count(_END + 1).__next__)
    numbered = []
    for units in map(list, texts):
        values = np.fromiter(map(numbers.__getitem__, chain.from_iterable(units)), np.int64)
        numbered.append(Symbols(values, np.fromiter(map(len, units), np.int64)))
    return numbered


def number_characters(units: list[str]) -> Symbols:
    code_points = np.frombuffer("".join(units).encode("utf-32-le"), np.uint32)
    return Symbols(code_points.astype(np.int64) + _END + 1, np.fromiter(map(len, units), np.int64))


def match_ngrams(references: list[Symbols], systems: list[Symbols], orders: int) -> tuple[Floats, Floats]:
    """The n-grams that each system matches [S, U, N], and those that could be matched [U, N].

    An n-gram counts as often as the reference that has it most.
    """
    units = len(references[0].lengths)
    base = max(int(text.values.max(initial=_END)) for text in (*references, *systems)) + 1
    wanted, offered = ([_Ngrams(text, base) for text in texts] for texts in (references, systems))
    matched, matchable = np.zeros((len(systems), units, orders)), np.zeros((units, orders))
    unit_of = np.arange(units)  # For each numbered n-gram.
    for order in range(orders):
        keys = np.sort(np.concatenate([ngrams.next_keys() for ngrams in wanted]))
        keys = keys[(np.diff(keys, prepend=-1) > 0) & (keys % base != _END)]
        unit_of = unit_of[keys // base]
        allowed = np.max([ngrams.grow_into(keys) for ngrams in wanted], axis=0)
        matchable[:, order] = np.bincount(unit_of, allowed, units)
        for system, ngrams in enumerate(offered):
            matched[system, :, order] = np.bincount(unit_of, np.minimum(ngrams.grow_into(keys), allowed), units)
    return matched, matchable


class _Ngrams:
    """A text's n-grams of one order: the number of each, and where the symbol after it stands."""

    def __init__(self, text: Symbols, base: int) -> None:
        self.symbols, self.base = np.insert(text.values, np.cumsum(text.lengths), _END), base
        self.numbers = np.repeat(np.arange(len(text.lengths)), text.lengths)
        self.following = np.flatnonzero(self.symbols != _END)

    def next_keys(self) -> Integers:
        return self.numbers * self.base + self.symbols[self.following]

    def grow_into(self, keys: Integers) -> Integers:
        """Add a symbol to each n-gram, and keep those that are among the sorted `keys`. Returns each key's count."""
        ours = self.next_keys()
        numbers = np.searchsorted(keys, ours)
        found = np.flatnonzero(np.append(keys, -1)[numbers] == ours)
        self.numbers, self.following = numbers[found], self.following[found] + 1
        return np.bincount(self.numbers, minlength=len(keys))
