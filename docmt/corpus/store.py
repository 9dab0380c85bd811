"""A corpus while it is being prepared: its documents, and the text of each language.

Segments are numbered through the whole corpus, and called rows.
"""

from array import array
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from docmt.corpus.segments import Mask, Segments
from docmt.corpus.spool import BLOCK_ROWS, in_blocks
from docmt.document import ParallelDocument
from docmt.windows import Integers, offsets_of, ranges


@dataclass(frozen=True)
class Languages:
    source: str
    target: str
    auxiliaries: list[str]

    @property
    def pair(self) -> tuple[str, str]:
        return self.source, self.target

    @property
    def all(self) -> list[str]:
        return [self.source, self.target, *self.auxiliaries]


@dataclass(slots=True)
class Passage:
    """A document or, from a file that marks none, any number of unrelated sentences."""

    text: ParallelDocument
    file: str
    marked: bool = True


class Corpus:
    """The documents of the main pair, and those of other pairs, which are there for their auxiliaries."""

    def __init__(self, passages: Iterable[Passage], languages: Languages, folder: Path) -> None:
        self.languages, self.folder = languages, folder
        self.sides = {language: Segments(folder) for language in languages.all}
        # For the documents that have one.
        self.ids: dict[int, str] = {}
        # Each file, with the number of its first document.
        self._files: list[tuple[int, str]] = []
        lengths, is_main, marked = array("q"), bytearray(), bytearray()
        pending: dict[str, list[str]] = {language: [] for language in languages.all}
        for passage in passages:
            sides, rows = passage.text.sides, len(passage.text)
            if not self._files or self._files[-1][1] != passage.file:
                self._files.append((len(lengths), passage.file))
            if passage.text.id is not None:
                self.ids[len(lengths)] = passage.text.id
            sizes = [rows] if passage.marked else [1] * rows
            lengths.extend(sizes)
            is_main.extend([languages.source in sides and languages.target in sides] * len(sizes))
            marked.extend([passage.marked] * len(sizes))
            for language, texts in pending.items():
                texts += sides.get(language) or [""] * rows
            if len(pending[languages.source]) >= BLOCK_ROWS:
                self._store(pending)
        self._store(pending)
        self.bounds = offsets_of(np.asarray(lengths))
        self.is_main, self.marked = np.frombuffer(is_main, bool), np.frombuffer(marked, bool)

    def __len__(self) -> int:
        return int(self.bounds[-1])

    @property
    def lengths(self) -> Integers:
        return np.diff(self.bounds)

    @property
    def complete(self) -> Mask:
        """The rows with text on both sides of the main pair."""
        return self.sides[self.languages.source].present & self.sides[self.languages.target].present

    def spread(self, values: np.ndarray) -> np.ndarray:
        """From a value per document to one per row."""
        return np.repeat(values, self.lengths)

    def totals(self, values: np.ndarray) -> Integers:
        """From a value per row to each document's sum."""
        return np.add.reduceat(values, self.bounds[:-1], dtype=np.int64)

    def pair_keys(self) -> Integers:
        """Equal for rows that match in both the source and the target."""
        source, target = (self.sides[language].facts["key"] for language in self.languages.pair)
        return source * 1_000_003 + target

    def name(self, document: int) -> str:
        """Its id, or else its file and its number there."""
        first, file = self._files[bisect_right(self._files, document, key=lambda start: start[0]) - 1]
        return self.ids.get(document) or f"{Path(file).name}:{document - first + 1}"

    def document(self, number: int) -> ParallelDocument:
        """Without the auxiliaries that it lacks altogether."""
        sides = {language: side.read(*self.bounds[number : number + 2]) for language, side in self.sides.items()}
        kept = {language: texts for language, texts in sides.items() if language in self.languages.pair or any(texts)}
        return ParallelDocument(self.name(number), kept)

    def fill(self, language: str, rows: Mask, texts: Iterator[str]) -> None:
        """Give these rows a text each, in order."""
        old, new = self.sides[language], Segments(self.folder)
        for block in in_blocks(np.arange(len(self))):
            segments, places = old.take(block), np.flatnonzero(rows[block])
            for place, text in zip(places.tolist(), islice(texts, len(places)), strict=True):
                segments[place] = text
            new.extend(segments)
        self.sides[language] = new

    def _store(self, pending: dict[str, list[str]]) -> None:
        for language, texts in pending.items():
            for start in range(0, len(texts), 2 * BLOCK_ROWS):
                self.sides[language].extend(texts[start : start + 2 * BLOCK_ROWS])
            texts.clear()


def run_keys(keys: Integers, bounds: Integers) -> Integers:
    """Equal for runs of rows that have the same keys in the same order."""
    places = ranges(0, np.diff(bounds))
    # Weights that rose in even steps would give `a b b a` the sum of `b a a b`.
    weights = np.cumprod(np.full(np.diff(bounds).max(), 998_244_353))
    return np.add.reduceat(keys * weights[places], bounds[:-1])
