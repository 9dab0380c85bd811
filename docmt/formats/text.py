"""Plain text: a segment per line."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice, pairwise
from pathlib import Path

from docmt.document import Document
from docmt.errors import UserError
from docmt.formats.base import CorpusFile
from docmt.formats.content import Content
from docmt.formats.listing import Span, listed_spans

DOCUMENT_MARK = "<d>"
# With more lines than this between blank ones, those are gaps in a corpus of sentences.
_MOST_LINES_BETWEEN_BLANKS = 100_000


class PlainText(CorpusFile):
    def __init__(self, name: str, data: bytes | Path) -> None:
        super().__init__(name)
        self._content = Content(name, data)
        # The rows that are blank or a mark, and the marks among them.
        self.breaks: set[int] = set()
        self.marks: set[int] = set()
        row = -1
        for row, line in enumerate(map(str.strip, self._content.lines())):
            if len(line) <= len(DOCUMENT_MARK) and is_break(line):
                self.breaks.add(row)
                if line:
                    self.marks.add(row)
        self.line_count = row + 1
        self.spans: list[Span] = []
        divide([self])

    @cached_property
    def lines(self) -> list[str]:
        return list(self._content.lines())

    @property
    def text_end(self) -> int:
        """The number of lines, less the blank ones at the end."""
        rows = reversed(range(self.line_count))
        return next((row + 1 for row in rows if row in self.marks or row not in self.breaks), 0)

    def stream(self, spans: Sequence[Span]) -> Iterator[list[str]]:
        """The lines of each span, without the rest of the file in memory."""
        lines, passed = self._content.lines(), 0
        for _, rows in spans:
            yield list(islice(lines, rows.start - passed, rows.stop - passed))
            passed = rows.stop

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


def divide(sides: Sequence[PlainText], docs: Path | None = None) -> None:
    """Give line-aligned files the same documents: from `docs`, or at lines that are a break on every side."""
    longest = max(sides, key=lambda side: side.text_end)
    shortest = min(sides, key=lambda side: side.line_count)
    if shortest.line_count < longest.text_end:
        raise UserError(
            f"{shortest.name} has {shortest.line_count:,} lines but {longest.name} has {longest.text_end:,}. "
            "Line-aligned files need equal counts: realign them."
        )
    if docs is not None:
        spans, marked = listed_spans(docs, longest.name, range(longest.text_end, shortest.line_count + 1)), True
    else:
        spans = _spans_between_breaks(sides, shortest.line_count)
        by_blanks = len(spans) > 1 and all(len(rows) <= _MOST_LINES_BETWEEN_BLANKS for _, rows in spans)
        marked = by_blanks or any(side.marks for side in sides)
    for side in sides:
        side.spans, side.marked = spans, marked


def is_break(line: str) -> bool:
    return not line.strip() or is_mark(line)


def is_mark(line: str) -> bool:
    return line.strip().lower() == DOCUMENT_MARK


def _spans_between_breaks(sides: Sequence[PlainText], lines: int) -> list[Span]:
    breaks = set.intersection(*(side.breaks for side in sides))
    for side in sides:
        if misplaced := side.marks - breaks:
            row = min(misplaced)
            other = next(other for other in sides if row not in other.breaks)
            raise UserError(
                f"{side.name}:{row + 1}: {DOCUMENT_MARK} stands opposite text in {other.name}. "
                "Realign the files so that their documents start on the same lines."
            )
    edges = pairwise([-1, *sorted(breaks), lines])
    return [(None, range(before + 1, after)) for before, after in edges if after > before + 1]
