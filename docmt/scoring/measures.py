"""Choosing the metrics that a comparison allows, and counting their statistics in each document."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from docmt.errors import UserError
from docmt.progress import log
from docmt.scoring.comparison import Comparison, Text
from docmt.scoring.metrics import METRICS
from docmt.scoring.metrics.base import Floats, Formula, Metric, Units
from docmt.scoring.tokenizer import Tokenizer

_DEFAULT, _DEFAULT_WITHOUT_ALIGNMENT = ("d-bleu", "s-bleu", "chrf"), ("d-bleu", "d-chrf", "s-bleu", "chrf")


@dataclass(frozen=True)
class Measure:
    """A metric, or one of its components, counted for each system and document."""

    title: str
    signature: str
    statistics: Floats  # [systems, documents, K]
    formula: Formula
    lower_is_better: bool
    is_component: bool = False

    @property
    def name(self) -> str:
        return self.title.lower().replace(" ", "-")


def measure(comparison: Comparison, names: Sequence[str] = (), tokenizer: str | None = None) -> list[Measure]:
    """A metric that is named must be possible. Of the default ones, or of "all", the others are left out."""
    words = Tokenizer(tokenizer, comparison.language, comparison.references[0].segments)
    units = {unit: _units(comparison, unit, words) for unit in ("document", "segment")}
    measures = []
    for metric in _choose(comparison, [name.lower() for name in names], units["segment"]):
        counts = metric.count(units[metric.unit])
        statistics = counts.statistics if metric.unit == "document" else _by_document(counts.statistics, comparison)
        signature = f"unit:{metric.unit}|nrefs:{len(comparison.references)}|{counts.settings}"
        whole = Measure(metric.title, signature, statistics, metric.formula, metric.lower_is_better)
        measures.append(whole)
        for title, formula in metric.components.items():
            measures.append(replace(whole, title=title, formula=formula, is_component=True))
    return measures


def _choose(comparison: Comparison, names: list[str], units: Units) -> list[Metric]:
    if unknown := [name for name in names if name not in (*METRICS, "all")]:
        raise UserError(f'There is no metric "{unknown[0]}". Choose from: {", ".join(METRICS)}, all.')
    default = _DEFAULT_WITHOUT_ALIGNMENT if comparison.misalignment else _DEFAULT
    chosen, left_out = [], dict[str, list[str]]()
    for name in METRICS if "all" in names else dict.fromkeys(names or default):
        metric = METRICS[name]
        obstacle = _obstacle_to_unit(comparison, metric.unit) or metric.obstacle(units)
        if obstacle is None:
            chosen.append(metric)
        elif name in names:
            raise UserError(f"Cannot compute {metric.title}: {obstacle}")
        else:
            left_out.setdefault(obstacle, []).append(metric.title)
    for obstacle, titles in left_out.items():
        log.warning("Leaving out %s: %s", ", ".join(titles), obstacle)
    return chosen


def _obstacle_to_unit(comparison: Comparison, unit: str) -> str | None:
    if unit == "document" and not comparison.marked:
        return (
            "the reference marks no documents, and one false document would inflate the score. "
            "Give the boundaries with --docs FILE, or for a table with --doc-id FIELD."
        )
    if unit == "segment" and (place := comparison.misalignment):
        return f"{place}. Only the document metrics do without a translation for each segment."
    return None


def _units(comparison: Comparison, unit: str, tokenizer: Tokenizer) -> Units:
    def cut(texts: list[Text]) -> list[list[str]]:
        return [[*map(" ".join, text.documents)] if unit == "document" else text.segments for text in texts]

    return Units(cut(comparison.references), cut(comparison.systems), comparison.language, tokenizer)


def _by_document(statistics: Floats, comparison: Comparison) -> Floats:
    lengths = [*map(len, comparison.references[0].documents)]
    return np.add.reduceat(statistics, np.cumsum(lengths) - lengths, axis=1)
