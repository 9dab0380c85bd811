"""Cutting a text at the reference's documents: segment by segment if it can be, else document by document."""

from itertools import islice

from docmt.document import clean_segment
from docmt.errors import UserError
from docmt.formats.base import CorpusFile
from docmt.formats.parallel import in_same_order
from docmt.formats.text import PlainText, is_break, is_mark
from docmt.progress import counted
from docmt.scoring.comparison import Text


class Frame:
    """The reference's documents, less the empty ones. Where it marks none, each segment is one."""

    def __init__(self, reference: CorpusFile, language: str | None) -> None:
        self.reference, self.language, self.documents = reference, language, reference.documents(language)
        if not any(segment.strip() for document in self.documents for segment in document.segments):
            raise UserError(f"{reference.name} holds no text. Give the reference translation with --ref.")

    def titles(self) -> list[str]:
        if not self.reference.marked:
            return [f"line {line}" for document in self.documents for line in document.segment_lines]
        numbered = enumerate(self.documents, start=1)
        return [document.id or f"document {number}" for number, document in numbered if document.segments]

    def cut(self, name: str, file: CorpusFile, language: str | None) -> Text:
        """A document that the file leaves empty gets a blank for each segment."""
        placed = _place(file, language, self.reference, self.language)
        documents = [
            [*map(clean_segment, theirs)] or [""] * len(ours.segments)
            for ours, theirs in zip(self.documents, placed, strict=True)
            if ours.segments
        ]
        return Text(name, documents if self.reference.marked else [[s] for segments in documents for s in segments])


def _place(
    output: CorpusFile, language: str | None, reference: CorpusFile, reference_language: str | None
) -> list[list[str]]:
    """The output's segments, for each of the reference's documents."""
    own, documents = output.documents(language), reference.documents(reference_language)
    both_marked = output.marked and reference.marked
    if both_marked and not isinstance(output, PlainText) and not isinstance(reference, PlainText):
        return [document.segments for document in in_same_order(reference, documents, output, own)]
    lengths = [len(document.segments) for document in documents]
    own_segments = [segment for document in own for segment in document.segments]
    segments = _lines(output, reference, lengths) if isinstance(output, PlainText) else own_segments
    # A blank line is a boundary, unless the count of segments needs it as an empty translation.
    needs_blanks = len(own_segments) < len(segments) == sum(lengths)
    if both_marked and len(own) == len(documents) and not needs_blanks:
        return [document.segments for document in own]
    if len(segments) == sum(lengths):
        # A table's rows may take turns between documents, and the other file then follows the rows.
        in_file = [segments[row] for row in output.file_order(language) or range(len(segments))]
        rows = reference.file_order(reference_language)
        remaining = (segment for _, segment in sorted(zip(rows, in_file, strict=True))) if rows else iter(in_file)
        return [[*islice(remaining, length)] for length in lengths]
    if reference.marked and len(own) == 1 and len(segments) == len(documents):
        return [[whole_document] for whole_document in segments]
    raise _mismatch(output, reference, len(segments), lengths)


def _lines(output: PlainText, reference: CorpusFile, lengths: list[int]) -> list[str]:
    """The output's lines, less any that stand where the reference has a boundary."""
    lines = output.lines
    # The lines that would hold the segments: as in the reference, or with a break between or before documents.
    numbers = [number for number, length in enumerate(lengths) for _ in range(length)]
    layouts = [[row + number + leading for row, number in enumerate(numbers)] for leading in (0, 1)]
    if isinstance(reference, PlainText):
        layouts.insert(0, _segment_rows(reference))
    for rows in layouts:
        between = set(range(len(lines))).difference(rows)
        segments = [lines[row] for row in rows if row < len(lines)]
        # One blank first line is more likely an empty translation than a boundary.
        empty_first = between == {0} and len(lines) == len(numbers) and not is_mark(lines[0])
        if all(is_break(lines[row]) for row in between) and not empty_first and not any(map(is_mark, segments)):
            return segments
    return [line for line in lines[: max(output.text_end, len(numbers))] if not is_mark(line)]


def _segment_rows(file: PlainText) -> list[int]:
    return [row for _, span in file.spans for row in span]


def _mismatch(output: CorpusFile, reference: CorpusFile, segments: int, lengths: list[int]) -> UserError:
    if isinstance(output, PlainText) and isinstance(reference, PlainText) and len(output.lines) == len(reference.lines):
        boundaries = set(range(len(reference.lines))).difference(_segment_rows(reference))
        if misplaced := [row for row in boundaries if not is_break(output.lines[row])]:
            return UserError(
                f"{output.name}:{min(misplaced) + 1}: text stands opposite a document boundary of {reference.name}. "
                "Realign the files, or give the boundaries with --docs."
            )
    by_document = (
        f" Document metrics need only its {counted(len(lengths), 'document')} marked." if reference.marked else ""
    )
    return UserError(
        f"{output.name} has {segments:,} segments but {reference.name} has {sum(lengths):,}. "
        f"Give one translation per segment of the reference; an empty one is a blank line.{by_document}"
    )
