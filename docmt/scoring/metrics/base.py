"""A metric is two functions: one counts statistics in each unit of text, and one scores any sum of those.

Resampling therefore never reads the text again.
Shapes in this package: S systems, U units, N n-gram orders, K statistics.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from docmt.scoring.tokenizer import Tokenizer

Floats = NDArray[np.float64]
# Summed statistics [..., K] to scores [...].
Formula = Callable[[Floats], Floats]


@dataclass(frozen=True)
class Units:
    """Each text as a list of its segments, or of its whole documents."""

    references: list[list[str]]
    systems: list[list[str]]
    language: str | None
    tokenizer: Tokenizer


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


def ratio(numerator: Floats, denominator: Floats, undefined: float = 0.0) -> Floats:
    shape = np.broadcast_shapes(np.shape(numerator), np.shape(denominator))
    return np.divide(numerator, denominator, out=np.full(shape, undefined), where=denominator != 0)
