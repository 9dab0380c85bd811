"""A split's columns: tokenising its languages, and storing the rows that stay."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from docmt.corpus.dataset import ColumnName, column_names, write_bounds
from docmt.corpus.segments import Mask
from docmt.corpus.spool import in_blocks
from docmt.corpus.store import Corpus
from docmt.corpus.tokenising import Tokenised, sides_differ
from docmt.progress import Advance, track
from docmt.vocabulary.vocabulary import Vocabulary

_ROWS_AT_ONCE = 32_768


class Columns:
    def __init__(self, title: str, corpus: Corpus, rows: Mask, vocabulary: Vocabulary) -> None:
        """Tokenise `rows`. Only those can be measured or written later."""
        self._corpus, self._rows = corpus, np.flatnonzero(rows)
        languages, differ = corpus.languages, sides_differ(vocabulary)
        self._names = column_names(languages.source, languages.target, languages.auxiliaries)
        # An auxiliary's two columns are one, unless the model reads and writes it differently.
        self._stored_as: dict[ColumnName, ColumnName] = {
            (language, side): (language, side if differ else "source") for language, side in self._names
        }
        distinct = dict.fromkeys(self._stored_as.values())
        self._columns: dict[ColumnName, Tokenised] = {}
        total = len(distinct) * len(self._rows)
        with track(f"Tokenising {title}", total, "segments", summary=title == "train") as advance:
            for language, side in distinct:
                blocks = map(corpus.sides[language].take, in_blocks(self._rows, _ROWS_AT_ONCE))
                self._columns[language, side] = Tokenised(_counted(blocks, advance), vocabulary, side, corpus.folder)

    def by_language(self) -> dict[str, Tokenised]:
        return {name[0]: self._columns[self._stored_as[name]] for name in self._names}

    def lengths(self, rows: Mask) -> dict[str, np.ndarray]:
        return {language: column.lengths[rows[self._rows]] for language, column in self.by_language().items()}

    def write(self, folder: Path, rows: Mask) -> None:
        """A row that is left out ends the context, as a document's end does."""
        starts = np.append(True, ~rows[:-1])
        starts[self._corpus.bounds[:-1]] = True
        write_bounds(folder, np.append(np.flatnonzero(starts[rows]), rows.sum()))
        places = np.flatnonzero(rows[self._rows])
        for name in self._names:
            self._columns[self._stored_as[name]].write(folder, name, places)


def _counted(blocks: Iterable[list[str]], advance: Advance) -> Iterator[list[str]]:
    for block in blocks:
        yield block
        advance(len(block))
