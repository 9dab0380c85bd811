"""A metric is two functions: one counts statistics in each unit of text, and one scores any sum of those.

Resampling therefore never reads the text again.
Shapes in this package: S systems, U units, N n-gram orders, K statistics.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from docmt.scoring.tokenizer import Tokenizer

Floats = NDArray[np.float64]
# Summed statistics [..., K] to scores [...].
Formula = Callable[[Floats], Floats]

_BLOCK_CHARACTERS = 30_000


@dataclass(frozen=True)
class Units:
    """Each text as a list of its segments, or of its whole documents."""

    references: list[list[str]]
    systems: list[list[str]]
    language: str | None
    tokenizer: Tokenizer

    def too_long(self, most_characters: int) -> str | None:
        """An obstacle for a metric whose work grows faster than a segment."""
        longest = max(max(map(len, text)) for text in (*self.references, *self.systems))
        if longest <= most_characters:
            return None
        return f"a segment has {longest:,} characters, and it takes {most_characters:,}. Give a sentence per segment."

    def blocks(self) -> Iterator["Units"]:
        """Runs of units, short enough for their n-grams to stay in the processor's cache."""
        first = self.references[0]
        step = _BLOCK_CHARACTERS * len(first) // (sum(map(len, first)) + 1) + 1
        for start in range(0, len(first), step):
            references, systems = (
                [text[start : start + step] for text in texts] for texts in (self.references, self.systems)
            )
            yield replace(self, references=references, systems=systems)


@dataclass(frozen=True)
class Counts:
    statistics: Floats  # [S, U, K]
    # The signature's entries for casing, tokeniser and version.
    settings: str


@dataclass(frozen=True)
class Metric:
    title: str
    unit: Literal["document", "segment"]
    count: Callable[[Units], Counts]
    formula: Formula
    lower_is_better: bool = False
    # Further scores from the same statistics, by title.
    components: dict[str, Formula] = field(default_factory=dict)
    # Says why the metric cannot be computed, if it cannot.
    obstacle: Callable[[Units], str | None] = lambda _: None


def ratio(numerator: Floats, denominator: np.ndarray, undefined: float = 0.0) -> Floats:
    shape = np.broadcast_shapes(np.shape(numerator), np.shape(denominator))
    return np.divide(numerator, denominator, out=np.full(shape, undefined), where=denominator != 0)
