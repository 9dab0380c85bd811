"""A window as the token sequences of an objective's pairs."""

import random
from itertools import product

import numpy as np

from docmt.choices import Context
from docmt.corpus.dataset import DatasetInfo, Split
from docmt.training.memory_store import MemoryStore
from docmt.training.objectives import Objective
from docmt.training.sampling import Sampler
from docmt.vocabulary.layout import Tokens
from docmt.vocabulary.vocabulary import Side, Vocabulary
from docmt.windows import WINDOW_TOKENS, Integers, offsets_of, ranges

# For each pair that the window has the text for: the encoder's tokens and the decoder's.
Example = dict[str, tuple[Tokens, Tokens]]


class Examples:
    def __init__(
        self,
        split: Split,
        info: DatasetInfo,
        vocabulary: Vocabulary,
        objective: Objective,
        window_tokens: int = WINDOW_TOKENS,
        switch_rate: float = 0.5,
        switch_languages: int = 1,
    ) -> None:
        self.split, self.source, self.target = split, info.source, info.target
        self.objective, self.pairs = objective, objective.pairs
        self.switch_rate, self.switch_languages = switch_rate, switch_languages
        self.auxiliaries = info.auxiliaries if len(self.pairs) > 1 else []
        directions = product([self.source, *self.auxiliaries], [self.target, *self.auxiliaries])
        self.layouts = {direction: vocabulary.layout(*direction) for direction in directions}
        self.layout = self.layouts[self.source, self.target]
        self.main_columns = split.columns[self.source, "source"], split.columns[self.target, "target"]
        # A window's room for its sentences, so that none of its sequences has more than `window_tokens`.
        self.budget = window_tokens - max(layout.overhead for layout in self.layouts.values())
        self.forced_tokens = len(self.layout.target_prefix)
        self.unknown = vocabulary.unknown
        # Set where the sentences are read with a memory.
        self.memory: MemoryStore | None = None

    def sampler(self, context: Context, overlap: bool = False) -> Sampler:
        return Sampler(self.split, self.main_columns, self.auxiliaries, context, self.budget, overlap)

    def choose_for_aux(self, windows: Integers, share: float, seed: list[int]) -> np.ndarray:
        """Whether each window gets the further pairs. Any share is at least one, and whole auxiliaries come first."""
        sizes, is_whole = windows[:, 1] - windows[:, 0], np.zeros(len(windows), bool)
        rows = ranges(windows[:, 0], sizes)
        for aux in self.auxiliaries:
            is_whole |= np.minimum.reduceat(self.split.aux_lengths(aux, rows, self.budget), offsets_of(sizes)[:-1]) > 0
        order = np.lexsort([np.random.default_rng(seed).permutation(len(windows)), ~is_whole])
        return np.argsort(order) < share * len(windows)

    def example(self, start: int, stop: int, seed: str, with_aux: bool = True) -> Example:
        """The same `seed` draws the same auxiliary and switches for a window, whichever rank builds it."""

        def sentences(language: str, side: Side) -> list[Tokens]:
            return [self.split.columns[language, side][row] for row in range(start, stop)]

        def version(aux: str) -> list[Tokens]:
            usable = self.split.aux_lengths(aux, np.arange(start, stop), self.budget).tolist()
            return [tokens if length else [] for tokens, length in zip(sentences(aux, "source"), usable, strict=True)]

        layout, originals = self.layout, sentences(self.source, "source")
        source, target = layout.source(originals), layout.target(sentences(self.target, "target"))
        example = {"main": (source, target)}
        versions = {aux: version(aux) for aux in self.auxiliaries if with_aux}
        if present := [*filter(any, versions.values())]:
            draw = random.Random(f"{seed} {start} {stop}")
            example["switched"] = layout.source(self._code_switch(originals, present, draw)), target
            if complete := [aux for aux, texts in versions.items() if all(texts)]:
                aux = draw.choice(complete)
                into = self.layouts[self.source, aux]
                example["transitive"] = into.source(originals), into.target(sentences(aux, "target"))
                example["auxiliary"] = self.layouts[aux, self.target].source(versions[aux]), target
        return {pair: example[pair] for pair in self.pairs if pair in example}

    def _code_switch(self, originals: list[Tokens], versions: list[list[Tokens]], draw: random.Random) -> list[Tokens]:
        """Replace sentences at random by their translations, and at least one."""
        versions = draw.sample(versions, min(self.switch_languages, len(versions)))
        options = [[*filter(None, translations)] for translations in zip(*versions, strict=True)]
        available = [index for index, translations in enumerate(options) if translations]
        chosen = [index for index in available if draw.random() < self.switch_rate] or [draw.choice(available)]
        return [draw.choice(options[index]) if index in chosen else text for index, text in enumerate(originals)]
