"""Each system's scores, and how surely they differ from the first system's."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from docmt.choices import SignificanceTest
from docmt.progress import counted, log
from docmt.scoring.measures import Measure
from docmt.scoring.metrics.base import Floats
from docmt.scoring.significance import (
    DRAWS,
    FEWEST_FOR_BOOTSTRAP,
    bootstrap_p,
    bootstrap_scores,
    interval,
    randomisation_p,
)

_SIGNIFICANT = 0.05
_FORMATS = {
    "score": "{:.2f}",
    "score_interval": "{0[0]:.2f} to {0[1]:.2f}",
    "spread": "±{:.2f}",
    "difference": "{:+.2f}",
    "interval": "{0[0]:+.2f} to {0[1]:+.2f}",
    "p": "{:.4f}",
}


@dataclass
class Score:
    """Intervals are the bootstrap's, at 95%."""

    # None for a component that neither the output nor the reference has.
    score: float | None
    signature: str
    score_interval: tuple[float, float] | None = None
    # With several runs: their scores, and the standard deviation of those.
    runs: list[float] | None = None
    spread: float | None = None
    # Against the first system.
    difference: float | None = None
    interval: tuple[float, float] | None = None
    p: float | None = None

    @property
    def is_significant(self) -> bool:
        """The bootstrap's p is one-sided in effect, so by itself it would pass twice as many chance differences."""
        low, high = self.interval or (0, 0)
        return self.p is not None and self.p < _SIGNIFICANT and low * high > 0

    def shown(self, figure: str) -> str:
        """A field as every table writes it."""
        value = getattr(self, figure)
        star = "*" * (figure == "difference" and self.is_significant)
        return "" if value is None else _FORMATS[figure].format(value) + star


@dataclass(frozen=True)
class Scoreboard:
    measures: list[Measure]
    # By system, and then by the measure's name.
    scores: dict[str, dict[str, Score]]
    # How p was found, such as "paired bootstrap (1,000 draws) over 56 documents".
    method: str

    @property
    def groups(self) -> list[list[Measure]]:
        """The columns of each table: the metrics, and then any components."""
        groups = ([measure for measure in self.measures if measure.is_component == kind] for kind in (False, True))
        return [*filter(None, groups)]

    @property
    def notes(self) -> list[str]:
        """What it takes to get these figures again."""
        signatures = [f"{measure.title}: {measure.signature}" for measure in self.groups[0]]
        return [*signatures, *self.test_notes] if len(self.scores) > 1 else signatures

    @property
    def test_notes(self) -> list[str]:
        return [f"p: {self.method}", f"*: p is under {_SIGNIFICANT}, and the interval excludes zero"]

    def records(self) -> list[dict[str, Any]]:
        """As `--json` prints them."""
        return [
            {"system": system, "metrics": {name: _record(score) for name, score in scores.items()}}
            for system, scores in self.scores.items()
        ]


def compare(
    measures: list[Measure],
    systems: Mapping[str, Sequence[int]],
    test: SignificanceTest = "bootstrap",
    *,
    unit: str = "document",
    part: slice = slice(None),
) -> Scoreboard:
    """`systems` names the rows of the measures' statistics that are each one's runs, and `part` the documents."""
    documents = len(measures[0].statistics[0, part])
    tests: set[SignificanceTest] = {test}
    if documents < FEWEST_FOR_BOOTSTRAP and len(systems) > 1:
        tests.add("randomisation")
        least = 2.0 ** (1 - documents)
        outcome = ", so no difference can be significant" * (least > _SIGNIFICANT)
        log.warning("With only %s, p cannot get below about %.1g%s.", counted(documents, unit), least, outcome)
    columns = {
        measure.name: _column(measure, [measure.statistics[list(runs), part] for runs in systems.values()], tests)
        for measure in measures
    }
    scores = {system: {name: column[row] for name, column in columns.items()} for row, system in enumerate(systems)}
    method = " and ".join(f"paired {test} ({DRAWS[test]:,} draws)" for test in sorted(tests))
    seeds = " and the seeds" if "bootstrap" in tests and any(len(runs) > 1 for runs in systems.values()) else ""
    return Scoreboard(measures, scores, f"{method} over {counted(documents, unit)}{seeds}")


def _column(measure: Measure, systems: list[Floats], tests: set[SignificanceTest]) -> list[Score]:
    """From each system's statistics [runs, documents, K]. Of several tests, the larger p counts."""
    samples, documents = bootstrap_scores(systems, measure.formula), systems[0].shape[1]
    column = [_mean_of_runs(measure, statistics) for statistics in systems]
    first = column[0]
    for score, statistics, sample in zip(column, systems, samples, strict=True):
        if score.score is not None and documents > 1:
            low, high = interval(sample, score.score, documents)
            # Only an error rate can pass 100.
            score.score_interval = max(low, 0.0), high if measure.lower_is_better else min(high, 100.0)
        if score is first or score.score is None or first.score is None:
            continue
        score.difference, differences = score.score - first.score, sample - samples[0]
        score.interval = interval(differences, score.difference, documents) if documents > 1 else None
        score.p = max(
            bootstrap_p(differences, score.difference)
            if test == "bootstrap"
            else randomisation_p(systems[0], statistics, measure.formula, score.difference)
            for test in tests
        )
    return column


def _mean_of_runs(measure: Measure, statistics: Floats) -> Score:
    runs = measure.formula(statistics.sum(1))
    if np.isnan(runs).any():
        return Score(None, measure.signature)
    if len(runs) == 1:
        return Score(float(runs[0]), measure.signature)
    return Score(float(runs.mean()), measure.signature, runs=runs.tolist(), spread=float(runs.std(ddof=1)))


def _record(score: Score) -> dict[str, Any]:
    record = {key: value for key, value in asdict(score).items() if value is not None or key == "score"}
    return record if score.p is None else record | {"significant": score.is_significant}
