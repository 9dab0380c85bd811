"""A split's windows, and each window as the token sequences of an objective's pairs."""

import random
from itertools import product

import numpy as np

from docmt.choices import Context
from docmt.corpus.dataset import DatasetInfo, Split
from docmt.errors import UserError
from docmt.training.objectives import Objective
from docmt.vocabulary.layout import Tokens
from docmt.vocabulary.vocabulary import Side, Vocabulary
from docmt.windows import Integers, chunks, sliding_windows, window_sums

# A sliding window has one of these numbers of earlier sentences. One is what translation usually reads.
_EARLIER_SENTENCES = (0, 1, 1, 2, 3)
_SWITCH_RATE = 0.5

# For each pair that the window has the text for: the encoder's tokens and the decoder's.
Example = dict[str, tuple[Tokens, Tokens]]


class Examples:
    def __init__(
        self,
        split: Split,
        info: DatasetInfo,
        vocabulary: Vocabulary,
        objective: Objective,
        context: Context,
        window_tokens: int,
    ) -> None:
        self.split, self.source, self.target = split, info.source, info.target
        self.objective, self.context, self.pairs = objective, context, objective.pairs
        self.auxiliaries = info.auxiliaries if len(self.pairs) > 1 else []
        directions = product([self.source, *self.auxiliaries], [self.target, *self.auxiliaries])
        self.layouts = {direction: vocabulary.layout(*direction) for direction in directions}
        self.forced_tokens = len(self.layouts[self.source, self.target].target_prefix)
        self.unknown = vocabulary.unknown
        self.budget = window_tokens - max(layout.overhead for layout in self.layouts.values())
        # A sentence costs its longest version, so that every pair and every switched source fits.
        in_use = (self.source, self.target, *self.auxiliaries)
        lengths = [column.lengths for (language, _), column in split.columns.items() if language in in_use]
        self.costs: Integers = np.maximum.reduce(lengths) + 1
        self._source_tokens = split.columns[self.source, "source"].lengths + 1
        self._target_tokens = split.columns[self.target, "target"].lengths + 1
        if self.too_long == len(self.costs):
            raise UserError(
                f"Every segment of a split is longer than {window_tokens} tokens. "
                "Raise --window-tokens, or give the corpus one sentence per segment."
            )

    def training_windows(self, random_numbers: np.random.Generator) -> Integers:
        """An epoch's windows, shuffled. Every epoch has the same number."""
        if self.context != "window":
            return random_numbers.permutation(self.disjoint_windows())
        earlier = random_numbers.choice(_EARLIER_SENTENCES, len(self.costs))
        return random_numbers.permutation(sliding_windows(self.costs, self.split.bounds, earlier, self.budget))

    def disjoint_windows(self) -> Integers:
        """Windows in the context's style that hold each sentence once, unless it is too long."""
        most_sentences = {"none": 1, "window": 2, "chunk": None}[self.context]
        windows = chunks(self.costs, self.split.bounds, self.budget, most_sentences)
        return windows[window_sums(self.costs, windows) <= self.budget]

    def target_tokens(self, windows: Integers) -> Integers:
        """Each window's target tokens in the main pair, with its separators and its end."""
        return window_sums(self._target_tokens, windows)

    @property
    def too_long(self) -> int:
        """The number of sentences that no window holds."""
        return int((self.costs > self.budget).sum())

    @property
    def chunk_source_tokens(self) -> int:
        """The source tokens in a full window, on average."""
        return max(round(self.budget * self._source_tokens.sum() / self.costs.sum()), 1)

    def example(self, start: int, stop: int, seed: str) -> Example:
        """The same `seed` draws the same auxiliary and switches for a window, whichever rank builds it."""

        def sentences(language: str, side: Side) -> list[Tokens]:
            return [self.split.columns[language, side][row] for row in range(start, stop)]

        layout = self.layouts[self.source, self.target]
        originals = sentences(self.source, "source")
        source, target = layout.source(originals), layout.target(sentences(self.target, "target"))
        example = {"main": (source, target)}
        versions = {aux: sentences(aux, "source") for aux in self.auxiliaries}
        draw = random.Random(f"{seed} {start}")
        if complete := [aux for aux, version in versions.items() if all(version)]:
            aux = draw.choice(complete)
            into = self.layouts[self.source, aux]
            example["transitive"] = into.source(originals), into.target(sentences(aux, "target"))
            example["auxiliary"] = self.layouts[aux, self.target].source(versions[aux]), target
        if partial := [version for version in versions.values() if any(version)]:
            example["switched"] = layout.source(_code_switch(originals, draw.choice(partial), draw)), target
        return {pair: example[pair] for pair in self.pairs if pair in example}


def _code_switch(originals: list[Tokens], translations: list[Tokens], draw: random.Random) -> list[Tokens]:
    """Replace sentences at random by their translations, and at least one."""
    available = [index for index, translation in enumerate(translations) if translation]
    chosen = [index for index in available if draw.random() < _SWITCH_RATE] or [draw.choice(available)]
    return [translations[index] if index in chosen else original for index, original in enumerate(originals)]
