"""Reading an input of `translate`."""

from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import cast

from docmt.choices import Format, InputFormat
from docmt.document import Document
from docmt.endings import ending, format_of, markup_format_of, remedy_if_no_language
from docmt.errors import UserError
from docmt.files import read_bytes
from docmt.formats import read_file, share_boundaries
from docmt.formats.base import CorpusFile
from docmt.formats.fields import ANY_REGION, Regions
from docmt.languages import find_language
from docmt.markup import MARKUP_READERS
from docmt.progress import log
from docmt.translation.sifting import corpus_in, may_be_other_data, may_be_text
from docmt.translation.tasks import Task


@dataclass(frozen=True)
class Reading:
    format: InputFormat | None = None
    # The boundaries of plain text.
    docs: Path | None = None
    # What groups the rows of a table into documents.
    doc_id: str | None = None
    regions: Regions = ANY_REGION

    @property
    def can_stream(self) -> bool:
        return self.format in (None, "text") and self.docs is None


def read_input(task: Task, reading: Reading, source: str) -> tuple[CorpusFile, list[Document]] | None:
    """None for a file that was found in a folder and is something else."""
    path = task.input or Path("/dev/stdin")
    unnamed = task.found if reading.format is None else None
    if unnamed and not may_be_text(unnamed, source):
        return None
    if task.input and task.output and not reading.format:
        _check_endings(task.input, task.output)
    if not (unnamed and may_be_other_data(unnamed)):
        file = _read(path, reading, source)
    elif corpus := corpus_in(path, source, lambda: _read(path, reading, source)):
        file = corpus
        if len(file.languages) > 1:
            log.info("%s is read as a corpus, in %s.", path, ", ".join(file.languages))
    else:
        log.warning("%s is no corpus in %s, so it is copied. Give it by name to see why.", path, source)
        return None
    file.check_holds(source, "Give the source file, or name its language with --src.")
    share_boundaries([file], reading.docs)
    documents = file.documents(source)
    if file.segments_stand_apart:
        lines = (zip(document.segments, document.segment_lines, strict=True) for document in documents)
        documents = [Document(None, [segment], line, [line]) for segment, line in chain.from_iterable(lines)]
    return file, documents


def _check_endings(source: Path, output: Path) -> None:
    formats = [markup_format_of(path) or format_of(path) for path in (source, output)]
    if formats[0] and formats[1] not in ("text", formats[0]):
        raise UserError(f"{output}: a translation has its input's format. End its name as {source.name} ends.")


def _read(path: Path, reading: Reading, source: str) -> CorpusFile:
    if not reading.format and (remedy := remedy_if_no_language(path)) and find_language(ending(path)[1:]) != source:
        kind = path.name.lower()[path.name.lower().rindex(ending(path)) :]  # With any .gz.
        raise UserError(f"{path}: docmt does not read {kind} files. {remedy}")
    if (name := reading.format or markup_format_of(path)) in MARKUP_READERS:
        return MARKUP_READERS[name](str(path), read_bytes(path))
    return read_file(path, cast(Format | None, name), reading.doc_id, reading.regions)
