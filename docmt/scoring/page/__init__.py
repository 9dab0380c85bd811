"""The report: one HTML file with the scores, a plot of each document's gain, and the documents side by side."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from docmt.pages import render_page
from docmt.scoring.comparison import Comparison
from docmt.scoring.measures import Measure
from docmt.scoring.scoreboard import Scoreboard
from docmt.staging import write_text


def write_page(
    path: Path, boards: Mapping[str, Scoreboard], comparison: Comparison, opening: Sequence[int] = (0, 1)
) -> None:
    """`boards` are tables by heading. They share their measures, whose rows are the comparison's systems.

    The page opens with the systems that `opening` numbers.
    """
    measures = next(iter(boards.values())).measures
    given = [*filter(None, [comparison.source]), *comparison.references]
    page = render_page(
        __name__,
        boards=boards,
        comparison=comparison,
        # The script parses a text only once it is shown.
        texts=[text.documents for text in (*comparison.systems, *given)],
        index={
            "unit": comparison.unit,
            "titles": comparison.titles,
            "systems": [system.name for system in comparison.systems],
            "opening": [row for row in opening if row < len(comparison.systems)],
            "given": ["Source"] * bool(comparison.source) + _reference_headings(comparison),
            "language": comparison.language,
            "hasSource": comparison.source is not None,
            "measures": [*map(_by_document, measures)],
        },
    )
    write_text(path, page)


def _reference_headings(comparison: Comparison) -> list[str]:
    references = comparison.references
    return ["Reference"] if len(references) == 1 else [f"Reference: {reference.name}" for reference in references]


def _by_document(measure: Measure) -> dict[str, Any]:
    scores = measure.formula(measure.statistics).round(2)  # [systems, documents]
    return {
        "title": measure.title,
        "lowerIsBetter": measure.lower_is_better,
        "scores": np.where(np.isnan(scores), np.array(None), scores).tolist(),
    }
