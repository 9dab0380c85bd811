"""Scoring a study's translations: all test sets pooled, and each alone."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

from docmt.choices import SignificanceTest
from docmt.files import read_lines
from docmt.scoring.comparison import Comparison
from docmt.scoring.inputs import Inputs, read_comparison
from docmt.scoring.measures import measure
from docmt.scoring.page import write_page
from docmt.scoring.scoreboard import Scoreboard, compare
from docmt.staging import write_text
from docmt.study.plan import Cell
from docmt.study.variants import AUTHENTIC, SYNTHETIC, Variant
from docmt.windows import offsets_of

JSON_FILE, PAGE_FILE = "results.json", "report.html"


@dataclass(frozen=True)
class Results:
    pooled: Scoreboard
    test_sets: dict[str, Scoreboard]

    def as_json(self) -> str:
        test_sets = {name: board.records() for name, board in self.test_sets.items()}
        return json.dumps({"pooled": self.pooled.records(), "test_sets": test_sets}, indent=2)

    def synthetic_share(self, name: str) -> float | None:
        """Of the gain that authentic auxiliaries bring over the first variant, the share that synthetic ones do."""
        gains = {variant: scores[name].difference for variant, scores in self.pooled.scores.items()}
        synthetic, authentic = gains.get(SYNTHETIC), gains.get(AUTHENTIC)
        return synthetic / authentic if synthetic is not None and authentic else None


@dataclass(frozen=True)
class Scoring:
    # The pooled data, and the files of the test sets that it holds, in order.
    test: Path
    test_sets: Mapping[str, Path]
    language: str
    metrics: Sequence[str]
    tokenizer: str | None
    significance: SignificanceTest

    def rehearse(self) -> None:
        """Score a sentence, so that a metric that cannot be had is refused before any training."""
        sentence = replace(self._read([self.test]).references[0], documents=[["A sentence."]])
        measure(Comparison([""], [sentence], [sentence], language=self.language), self.metrics, self.tokenizer)

    def score(self, variants: Sequence[Variant], outputs: Mapping[Path, Cell], out: Path) -> Results:
        """Also writes the JSON and the page into `out`."""
        comparison, cells = self._read([*outputs]), [*outputs.values()]
        titled = [replace(text, name=cell.title) for text, cell in zip(comparison.systems, cells, strict=True)]
        comparison = replace(comparison, systems=titled)
        rows = {
            variant.name: [row for row, cell in enumerate(cells) if cell.variant is variant] for variant in variants
        }
        measures, boards = measure(comparison, self.metrics, self.tokenizer), {}
        if len(self.test_sets) > 1:
            bounds = pairwise(offsets_of([len(read_lines(path)) for path in self.test_sets.values()]))
            for name, span in zip(self.test_sets, bounds, strict=True):
                boards[name] = compare(measures, rows, self.significance, part=slice(*span))
        results = Results(compare(measures, rows, self.significance), boards)
        write_text(out / JSON_FILE, results.as_json() + "\n")
        headed = {"All test sets" if boards else "Scores": results.pooled} | boards
        write_page(out / PAGE_FILE, headed, comparison, opening=[runs[0] for runs in rows.values()][:2])
        return results

    def _read(self, outputs: list[Path]) -> Comparison:
        return read_comparison(Inputs(outputs, [self.test], self.language))
