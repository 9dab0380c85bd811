"""Reading an input of `translate`, and telling which of a folder's files are text to translate."""

import io
import json
import re
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate, chain, islice
from pathlib import Path
from typing import cast

from docmt.choices import Format, InputFormat
from docmt.document import Document
from docmt.endings import ending, format_of, markup_format_of, remedy_if_unread
from docmt.errors import UserError
from docmt.files import read_bytes
from docmt.formats import CORPUS_ROOTS, READERS, read_file, share_boundaries
from docmt.formats.base import CorpusFile
from docmt.formats.content import Content
from docmt.formats.fields import ANY_REGION, Regions
from docmt.formats.safe_xml import root_tag
from docmt.languages import find_language
from docmt.markup import MARKUP_READERS
from docmt.progress import log
from docmt.translation.tasks import Task

# A file with one of these endings is as likely to be a program's settings or data as a corpus.
_MAYBE_CORPORA = (".csv", ".json", ".jsonl", ".parquet", ".tsv", ".xml")
# A corpus shows its languages within so many lines, titles included.
_OPENING_LINES = 20
# Programs read these.
_SETTINGS = re.compile(
    r"(?i)(((build|ci|dev|docs?|lint|tests?)[-_.])?requirements([-_.]\w+)?|constraints|cmakelists|robots|ads|humans"
    r"|security|runtime|licen[cs]e.*)\.txt"
)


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
    if unnamed and not _may_be_text(unnamed, source):
        return None
    try:
        file = _read(path, reading)
        file.check_holds(source, "Give the source file, or name its language with --src.")
    except UserError:
        if not (unnamed and unnamed.suffix.lower() in _MAYBE_CORPORA) or _starts_as_corpus(path, source):
            raise
        log.warning("%s is no corpus in %s, so it is copied. Give it by name to see why.", path, source)
        return None
    share_boundaries([file], reading.docs)
    documents = file.documents(source)
    if file.segments_stand_apart:
        lines = (zip(document.segments, document.segment_lines, strict=True) for document in documents)
        documents = [Document(None, [segment], line, [line]) for segment, line in chain.from_iterable(lines)]
    return file, documents


def _read(path: Path, reading: Reading) -> CorpusFile:
    if not reading.format and (remedy := remedy_if_unread(path)):
        raise UserError(f"{path}: docmt does not read {ending(path)} files. {remedy}")
    if (name := reading.format or markup_format_of(path)) in MARKUP_READERS:
        return MARKUP_READERS[name](str(path), read_bytes(path))
    return read_file(path, cast(Format | None, name), reading.doc_id, reading.regions)


def _may_be_text(path: Path, source: str) -> bool:
    """Any unknown ending reads as plain text, but in a folder most of them are pictures or code."""
    if any(part.startswith(".") for part in path.parts) or _SETTINGS.fullmatch(path.name):
        return False
    if format_of(path) != "text":
        return bool(format_of(path) or markup_format_of(path))
    return ending(path) in (".txt", ".text", ".src") or find_language(ending(path)[1:]) == source


def _starts_as_corpus(path: Path, source: str) -> bool:
    """This tells a corpus with a damaged row or the wrong encoding from other data."""
    if ending(path) == ".xml":
        with suppress(UserError):
            return root_tag(Content(str(path), path)) in CORPUS_ROOTS
    with path.open("rb") as stream:
        text = io.TextIOWrapper(stream, json.detect_encoding(stream.peek(4)[:4]), errors="replace")
        openings = [*accumulate(islice(text, _OPENING_LINES))]
    for opening in openings:
        with suppress(UserError):
            if source in READERS[format_of(path) or "text"](str(path), opening.encode()).languages:
                return True
    return False
