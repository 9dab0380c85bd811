"""Reading the sides of a corpus into parallel passages. Plain text and records pass through without piling up."""

import os
import re
from collections.abc import Iterator
from itertools import groupby, islice
from pathlib import Path
from typing import cast

from docmt.corpus.pairing import Sides
from docmt.corpus.spool import BLOCK_ROWS
from docmt.corpus.store import Passage
from docmt.document import ParallelDocument, clean_segment
from docmt.errors import UserError
from docmt.formats import share_boundaries
from docmt.formats.listing import Span
from docmt.formats.parallel import check_counts, in_same_order
from docmt.formats.records import Record, RecordFile
from docmt.formats.text import PlainText
from docmt.progress import counted, log

# A longer file in a language's folder is a corpus, not a document.
_MOST_LINES_OF_FILE = 5_000
_CORPUS_NAME = re.compile(r"(train|dev|val|valid|test)(ing|ation)?(?![a-z_])", re.IGNORECASE)


def read_passages(sides: Sides, docs: Path | None) -> Iterator[Passage]:
    """`docs` gives the boundaries of plain-text sides."""
    for language, file in sides.items():
        file.check_single(language)
    files = list(sides.values())
    is_plain = [isinstance(file, PlainText) for file in files]
    share_boundaries(files, docs if any(is_plain) else None)
    if all(is_plain):
        return _from_lines(cast(dict[str, PlainText], sides))
    if isinstance(files[0], RecordFile) and all(file is files[0] for file in files):
        return _from_records(files[0], list(sides))
    return _from_documents(sides)


def _from_lines(sides: dict[str, PlainText]) -> Iterator[Passage]:
    files = list(sides.values())
    lead, spans, marked = files[0], files[0].spans, files[0].marked
    if not marked and _is_one_document(files):
        spans, marked = [(Path(lead.name.removesuffix(".gz")).stem, rows) for _, rows in spans], True
    if not marked:
        spans = [block for _, rows in spans for block in _blocks(rows)]
    for (name, _), *columns in zip(spans, *(file.stream(spans) for file in files), strict=True):
        yield _passage(name, dict(zip(sides, columns, strict=True)), lead.name, marked)


def _blocks(rows: range) -> Iterator[Span]:
    return ((None, rows[start : start + BLOCK_ROWS]) for start in range(0, len(rows), BLOCK_ROWS))


def _is_one_document(files: list[PlainText]) -> bool:
    """Whether these are one of the short files in parallel folders, such as en/a.txt and de/a.txt."""
    path = Path(files[0].name)
    if len({Path(file.name).parent for file in files}) < len(files) or _CORPUS_NAME.match(path.name):
        return False
    with os.scandir(path.parent) as entries:
        has_neighbours = len(list(islice((entry for entry in entries if entry.name[0] != "."), 2))) == 2
    return files[0].line_count <= _MOST_LINES_OF_FILE and (has_neighbours or _is_nested(files))


def _is_nested(files: list[PlainText]) -> bool:
    """As en/2024/a.txt and de/2024/a.txt are."""
    return len({Path(file.name).parent.name for file in files}) == 1


def _from_records(file: RecordFile, languages: list[str]) -> Iterator[Passage]:
    def held_by(records: list[Record]) -> list[str]:
        held = [language for language in languages if any(record.texts.get(language) for record in records)]
        return held if len(held) > 1 or records[0].is_document else languages  # Empty sides are counted later.

    for name, group in file.groups():
        # Unrelated records may each be of another pair.
        runs = [(held_by(group), group)] if file.marked else groupby(group, lambda record: held_by([record]))
        for held, records in runs:
            texts: dict[str, list[str]] = {language: [] for language in held}
            for record in records:
                rows = _rows_of(record, held, file.name, name) if record.is_document else 1
                for language, segments in texts.items():
                    segments += record.texts.get(language) or [""] * rows
            if texts:
                yield _passage(name, texts, file.name, file.marked)


def _rows_of(record: Record, languages: list[str], file: str, name: str | None) -> int:
    """The number of segments of a record that is a whole document, which must be the same in each language."""
    counts = {language: len(record.texts[language]) for language in languages if record.texts.get(language)}
    if len(counts) == 1:
        raise _untranslated(file, record.line, *counts)
    if len(set(counts.values())) > 1:
        title = f'document "{name}"' if name else "the document"
        listed = " but ".join(f"{count:,} {language} segments" for language, count in counts.items())
        raise UserError(f"{file}:{record.line}: {title} has {listed}. Realign the document or remove it.")
    return max(counts.values(), default=0)


def _from_documents(sides: Sides) -> Iterator[Passage]:
    files = list(sides.values())
    lead, marked = files[0], all(file.marked for file in files)
    columns = [file.documents(language) for language, file in sides.items()]
    columns = [in_same_order(lead, columns[0], file, column) for file, column in zip(files, columns, strict=True)]
    without_reference = 0
    for versions in zip(*columns, strict=True):
        present = [side for side in zip(sides, files, versions, strict=True) if side[2].segments]
        if len(present) > 1:
            _, first_file, first = present[0]
            for _, file, version in present[1:]:
                check_counts(first_file, first, file, version)
            texts = {language: version.segments for language, _, version in present}
            yield _passage(first.id if marked else None, texts, lead.name, marked)
        elif present and all(file is lead for file in files):  # WMT adds test suites to its sets.
            without_reference += 1
        elif present:
            language, file, version = present[0]
            raise _untranslated(file.name, version.line, language)
    if without_reference:
        log.warning("Skipped %s of %s without a reference.", counted(without_reference, "document"), lead.name)


def _passage(name: str | None, texts: dict[str, list[str]], file: str, marked: bool) -> Passage:
    sides = {language: [*map(_visible_text, segments)] for language, segments in texts.items()}
    return Passage(ParallelDocument(name, sides), file, marked)


def _untranslated(file: str, line: int, language: str) -> UserError:
    return UserError(f"{file}:{line}: the document has {language} text only. Add its translation or remove it.")


def _visible_text(segment: str) -> str:
    """A segment of zero-width spaces, direction marks or soft hyphens alone is as empty as it looks."""
    return clean_segment(segment) if any(character.isprintable() and character != " " for character in segment) else ""
