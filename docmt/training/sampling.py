"""Which windows each update trains on, and which rank takes them in which pass.

Nothing here reads the whole corpus, so start-up time and memory do not grow with it. An epoch deals blocks of
consecutive sentences into shards, and only the current shard is cut into windows and shuffled.
"""

from functools import lru_cache
from itertools import pairwise
from math import ceil

import numpy as np

from docmt.choices import Context
from docmt.corpus.dataset import Column, Split
from docmt.errors import UserError
from docmt.windows import WINDOW_SENTENCES, Integers, chunks, offsets_of, sliding_windows, window_sums

# A block runs on to the end of its last document, unless that is too far.
_BLOCK_SENTENCES, _MOST_OVERRUN = 256, 4096
_SHARD_SENTENCES = 2**18
# With a memory, so many neighbouring sentences train together, and share the work of reading it.
_PASSAGE_SENTENCES = 32
# Where windows overlap, each sentence ends one, after one of these numbers of earlier sentences.
_EARLIER_SENTENCES = (0, 1, 1, 2, 3)


class Sampler:
    def __init__(
        self,
        split: Split,
        columns: tuple[Column, Column],
        auxiliaries: list[str],
        context: Context,
        budget: int,
        overlap: bool,
    ) -> None:
        """`columns` are the main pair's. `budget` is a window's room for its sentences."""
        self.split, self.columns, self.auxiliaries = split, columns, auxiliaries
        self.context, self.budget = context, budget
        self._overlap = overlap and context == "window"
        self.sentences = int(split.bounds[-1])
        even = np.arange(0, self.sentences, _BLOCK_SENTENCES)
        next_start = split.bounds[np.searchsorted(split.bounds, even)]
        edges = np.unique([*np.where(next_start - even <= _MOST_OVERRUN, next_start, even), self.sentences])
        self.blocks = np.column_stack([edges[:-1], edges[1:]])
        self.shards = ceil(self.sentences / _SHARD_SENTENCES)
        # The defaults, the plan, the separator and the first update all start from the same shard.
        self._shuffled = lru_cache(maxsize=1)(self._shuffle_shard)

        # Figures for the corpus, from blocks spread through it. They are exact while it is one shard.
        rows, _ = self._rows(self.blocks[:: self.shards])
        costs = self._costs(rows)
        self.too_long = round((costs > budget).mean() * self.sentences)
        self.source_share = (self.columns[0].lengths(rows) + 1).sum() / costs.sum()
        if self.too_long == self.sentences:
            raise UserError(
                f"Every segment of a split is longer than {budget} tokens. "
                "Raise --window-tokens, or give the corpus one sentence per segment."
            )

    def shard_windows(self, seed: int, epoch: int, shard: int, whole_documents: bool = False) -> Integers:
        """One shard's training windows, shuffled. With `whole_documents`, a document's stay together."""
        return self._shuffled(seed, epoch, shard, whole_documents)

    def document_starts(self, windows: Integers) -> Integers:
        """The first sentence of each window's document."""
        return self.split.bounds[np.searchsorted(self.split.bounds, windows[:, 0], side="right") - 1]

    def windows(self, blocks: Integers | None = None, draw: np.random.Generator | None = None) -> Integers:
        """Windows in the context's style that hold each sentence once, unless it is too long.

        Without a `draw` of their sizes, they have the size that translation uses.
        """
        rows, bounds = self._rows(self.blocks if blocks is None else blocks)
        costs, usual = self._costs(rows), {"window": 2, "chunk": None}.get(self.context, 1)
        sizes = draw.choice(WINDOW_SENTENCES, len(rows)) if draw and self.context == "window" else usual
        windows = chunks(costs, bounds, self.budget, sizes)
        return _renumber(windows[window_sums(costs, windows) <= self.budget], rows)

    def target_tokens(self, windows: Integers) -> Integers:
        """Each window's target tokens in the main pair, with its separators and its end."""
        return np.diff(self.columns[1].offsets[windows] + windows)[:, 0]

    def _shuffle_shard(self, seed: int, epoch: int, shard: int, whole_documents: bool) -> Integers:
        blocks = np.random.default_rng([seed, epoch]).permutation(self.blocks)
        blocks = split_evenly(blocks, blocks[:, 1] - blocks[:, 0], self.shards)[shard]
        draw = np.random.default_rng([seed, epoch, shard + 1])
        windows = self._overlapping_windows(blocks, draw) if self._overlap else self.windows(blocks, draw)
        if not whole_documents and self.context != "memory":
            return draw.permutation(windows)
        starts = self.document_starts(windows)
        if not whole_documents:
            starts = windows[:, 0] - (windows[:, 0] - starts) % _PASSAGE_SENTENCES
        passages, passage_of_window = np.unique(starts, return_inverse=True)
        return windows[np.argsort(draw.permutation(len(passages))[passage_of_window], kind="stable")]

    def _overlapping_windows(self, blocks: Integers, draw: np.random.Generator) -> Integers:
        rows, bounds = self._rows(blocks)
        earlier = draw.choice(_EARLIER_SENTENCES, len(rows))
        return _renumber(sliding_windows(self._costs(rows), bounds, earlier, self.budget), rows)

    def _rows(self, blocks: Integers) -> tuple[Integers, Integers]:
        """The blocks' sentences, and where among those a document or a block starts."""
        rows = np.concatenate([np.arange(*block) for block in blocks])
        starts_document = self.split.bounds[np.searchsorted(self.split.bounds, rows)] == rows
        return rows, np.union1d(np.flatnonzero(starts_document), offsets_of(blocks[:, 1] - blocks[:, 0]))

    def _costs(self, rows: Integers) -> Integers:
        """A sentence costs its longest version, so that every pair and every switched source fits."""
        lengths = [self.split.aux_lengths(aux, rows, self.budget) for aux in self.auxiliaries]
        return np.maximum.reduce([*lengths, *(column.lengths(rows) for column in self.columns)]) + 1


class UpdatePlan:
    """The windows of each update. They follow from the seed and the update's number alone."""

    def __init__(self, sampler: Sampler, batch_tokens: int, seed: int, batch_documents: int | None = None) -> None:
        """`batch_documents` takes the place of `batch_tokens`."""
        self.sampler, self.seed, self.whole_documents = sampler, seed, batch_documents is not None
        self._shard = lru_cache(maxsize=1)(self._cut_shard)
        first = sampler.shard_windows(seed, 0, 0, self.whole_documents)
        tokens = int(sampler.target_tokens(first).sum())
        self._updates_per_shard = max(min(round(tokens / batch_tokens), len(first)), 1)
        if batch_documents:
            self._updates_per_shard = ceil(len(np.unique(sampler.document_starts(first))) / batch_documents)
        self.epoch_tokens, self.updates_per_epoch = tokens * sampler.shards, self._updates_per_shard * sampler.shards

    def windows(self, update: int) -> tuple[Integers, str]:
        """For an update, counted from 1: its windows, and the seed of their draws."""
        epoch, index = divmod(update - 1, self.updates_per_epoch)
        shard, index = divmod(index, self._updates_per_shard)
        updates = self._shard(epoch, shard)
        return updates[index % len(updates)], f"{self.seed} {epoch}"

    def _cut_shard(self, epoch: int, shard: int) -> list[Integers]:
        windows = self.sampler.shard_windows(self.seed, epoch, shard, self.whole_documents)
        if self.whole_documents:
            firsts = np.flatnonzero(np.diff(self.sampler.document_starts(windows), prepend=-1))
            updates = np.array_split(firsts, min(self._updates_per_shard, len(firsts)))
            return np.split(windows, [documents[0] for documents in updates[1:]])
        return split_evenly(windows, self.sampler.target_tokens(windows), min(self._updates_per_shard, len(windows)))


def share_passes(tokens: np.ndarray, pass_tokens: int, rank: int, ranks: int, in_order: bool = False) -> list[Integers]:
    """One rank's passes, as indices of the windows whose sizes are `tokens`.

    Every rank gets the same number, as ZeRO needs, so some may be empty. A pass has windows of similar length or,
    `in_order`, neighbouring ones.
    """
    passes = min(ceil(tokens.sum() / ranks / pass_tokens), ceil(len(tokens) / ranks))
    if in_order:
        return split_evenly(np.arange(len(tokens)), tokens, passes * ranks)[rank::ranks]
    own = np.argsort(tokens, kind="stable")[rank::ranks]
    return split_evenly(own, tokens[own], passes)


def split_evenly(items: Integers, sizes: Integers, parts: int) -> list[Integers]:
    """Consecutive runs of about equal size. None is empty while there are enough items."""
    if len(items) <= parts:
        return [items[index : index + 1] for index in range(parts)]
    steps = np.arange(1, parts)
    ideal = np.searchsorted(np.cumsum(sizes) - sizes / 2, steps * sizes.sum() / parts)
    cuts = np.maximum.accumulate((ideal - steps).clip(0, len(items) - parts)) + steps
    return [items[start:stop] for start, stop in pairwise([0, *cuts, len(items)])]


def _renumber(windows: Integers, rows: Integers) -> Integers:
    """From positions among `rows` to sentences of the corpus."""
    return np.column_stack([rows[windows[:, 0]], rows[windows[:, 1] - 1] + 1])
