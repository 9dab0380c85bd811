"""Reading a reference, and cutting each system's output at the reference's document boundaries."""

from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from docmt.document import Document
from docmt.errors import UserError
from docmt.formats import read_file, share_boundaries
from docmt.formats.base import CorpusFile
from docmt.formats.parallel import check_counts, in_same_order
from docmt.formats.text import PlainText, is_break, is_mark

Texts = list[list[str]]


@dataclass(frozen=True)
class Comparison:
    language: str | None
    # Whether the reference has document boundaries. If not, it is one run of segments.
    marked: bool
    reference: Texts
    systems: list[Texts]


def read_comparison(outputs: list[Path], reference: Path, docs: Path | None, language: str | None) -> Comparison:
    reference_file, output_files = read_file(reference), [read_file(output) for output in outputs]
    share_boundaries([reference_file], docs)
    language = language or _translated_language(reference_file, output_files[0])
    for file in (reference_file, *output_files):
        file.check_holds(language, "Give the translated file, or name the language with --tgt.")
    documents = reference_file.documents(language)
    if not any(segment.strip() for document in documents for segment in document.segments):
        raise UserError(f"{reference} holds no text. Give the reference translation with --ref.")
    systems = [_opposite(reference_file, documents, file, language) for file in output_files]
    return Comparison(language, reference_file.marked, [document.segments for document in documents], systems)


def _translated_language(reference: CorpusFile, output: CorpusFile) -> str | None:
    """The reference's one language, or the one in which the output differs from it."""
    candidates = reference.languages
    if len(candidates) > 1:
        candidates = [language for language in candidates if language in output.languages]
    if len(candidates) > 1:
        candidates = [code for code in candidates if _all_segments(output, code) != _all_segments(reference, code)]
    if not reference.languages:
        candidates = output.languages
    return candidates[0] if len(candidates) == 1 else None


def _all_segments(file: CorpusFile, language: str | None) -> list[str]:
    return [segment for document in file.documents(language) for segment in document.segments]


def _opposite(reference: CorpusFile, documents: list[Document], output: CorpusFile, language: str | None) -> Texts:
    if isinstance(output, PlainText):
        segments = _plain_segments(reference, documents, output)
    elif isinstance(reference, PlainText):
        segments = _all_segments(output, language)
    else:
        theirs = in_same_order(reference, documents, output, output.documents(language))
        for our, their in zip(documents, theirs, strict=True):
            check_counts(reference, our, output, their)
        return [document.segments for document in theirs]
    expected = sum(len(document.segments) for document in documents)
    if len(segments) != expected:
        raise UserError(
            f"{output.name} has {len(segments):,} segments but {reference.name} has {expected:,}. "
            "Give one translation per segment of the reference; an empty one is a blank line."
        )
    remaining = iter(segments)
    return [list(islice(remaining, len(document.segments))) for document in documents]


def _plain_segments(reference: CorpusFile, documents: list[Document], output: PlainText) -> list[str]:
    """The output's lines, less any that stand where the reference has a boundary."""
    lines = output.lines
    # The lines that would hold the segments: as in the reference, or with a break between or before documents.
    numbers = [number for number, document in enumerate(documents) for _ in document.segments]
    layouts = [[row + number + leading for row, number in enumerate(numbers)] for leading in (0, 1)]
    if isinstance(reference, PlainText):
        layouts.insert(0, [row for _, span in reference.spans for row in span])
    misplaced = []
    for rows in layouts:
        between = set(range(len(lines))).difference(rows)
        misplaced.append([row for row in between if not is_break(lines[row])])
        segments = [lines[row] for row in rows if row < len(lines)]
        # One blank first line is more likely an empty translation than a boundary.
        empty_first = between == {0} and len(lines) == len(numbers) and not is_mark(lines[0])
        if not (misplaced[-1] or empty_first or any(map(is_mark, segments))):
            return segments
    if isinstance(reference, PlainText) and misplaced[0] and len(numbers) < len(lines) == len(reference.lines):
        raise UserError(
            f"{output.name}:{min(misplaced[0]) + 1}: text stands opposite a document boundary of {reference.name}. "
            "Realign the files, or give the boundaries with --docs."
        )
    return [line for line in lines[: max(output.text_end, len(numbers))] if not is_mark(line)]
