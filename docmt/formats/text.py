"""Plain text: a segment per line."""

from collections.abc import Sequence
from itertools import groupby, pairwise
from pathlib import Path

from docmt.document import Document
from docmt.errors import UserError
from docmt.files import decode_lines, read_lines
from docmt.formats.base import CorpusFile

DOCUMENT_MARK = "<d>"

# A document's id and its lines.
Span = tuple[str | None, range]


class PlainText(CorpusFile):
    def __init__(self, name: str, data: bytes) -> None:
        super().__init__(name)
        self.lines = decode_lines(data, name)
        self.spans: list[Span] = []
        divide([self])

    def documents(self, language: str | None) -> list[Document]:
        return [
            Document(name, self.lines[rows.start : rows.stop], rows.start + 1, range(rows.start + 1, rows.stop + 1))
            for name, rows in self.spans
        ]

    def translated(self, translations: list[list[str]], source: str, target: str) -> str:
        lines = list(self.lines)
        for (_, rows), segments in zip(self.spans, translations, strict=True):
            lines[rows.start : rows.stop] = segments
        return "".join(f"{line}\n" for line in lines)

    @property
    def text_end(self) -> int:
        """The number of lines, less the blank ones at the end."""
        return next((row for row in range(len(self.lines), 0, -1) if self.lines[row - 1].strip()), 0)


def divide(sides: Sequence[PlainText], docs: Path | None = None) -> None:
    """Give line-aligned files the same documents: from `docs`, or at lines that are a break on every side."""
    longest = max(sides, key=lambda side: side.text_end)
    for side in sides:
        if len(side.lines) < longest.text_end:
            raise UserError(
                f"{side.name} has {len(side.lines):,} lines but {longest.name} has {longest.text_end:,}. "
                "Line-aligned files need equal counts: realign them."
            )
    if docs is not None:
        spans, marked = _listed_spans(docs, longest, min(len(side.lines) for side in sides)), True
    else:
        spans = _spans_between_breaks(sides)
        marked = len(spans) > 1 or any(map(is_mark, longest.lines))
    for side in sides:
        side.spans, side.marked = spans, marked


def is_break(line: str) -> bool:
    return not line.strip() or is_mark(line)


def is_mark(line: str) -> bool:
    return line.strip().lower() == DOCUMENT_MARK


def _spans_between_breaks(sides: Sequence[PlainText]) -> list[Span]:
    breaks = [-1]
    for row, lines in enumerate(zip(*(side.lines for side in sides), strict=False)):
        if all(map(is_break, lines)):
            breaks.append(row)
        elif any(marks := [*map(is_mark, lines)]):
            with_mark, without = sides[marks.index(True)], sides[marks.index(False)]
            raise UserError(
                f"{with_mark.name}:{row + 1}: {DOCUMENT_MARK} stands opposite text in {without.name}. "
                "Realign the files so that their documents start on the same lines."
            )
    breaks.append(min(len(side.lines) for side in sides))
    return [(None, range(before + 1, after)) for before, after in pairwise(breaks) if after > before + 1]


def _listed_spans(docs: Path, text: PlainText, lines: int) -> list[Span]:
    """`docs` holds an id for each line, or the zero-based line at which each document starts."""
    entries = [entry.strip() for entry in read_lines(docs) if entry.strip()]
    if text.text_end <= len(entries) <= lines:
        runs = (list(rows) for _, rows in groupby(range(len(entries)), entries.__getitem__))
        return [(entries[rows[0]], range(rows[0], rows[-1] + 1)) for rows in runs]
    starts = [int(entry) for entry in entries if entry.isdecimal()]
    if len(starts) == len(entries) and starts[:1] == [0] and starts == sorted(set(starts)) and starts[-1] <= lines:
        return [(None, range(start, stop)) for start, stop in pairwise([*starts, lines]) if start < stop]
    raise UserError(
        f"{docs} has {len(entries):,} entries, which do not describe the {lines:,} lines of {text.name}. "
        "Give a document id for every line, or rising start offsets that begin with 0."
    )
