"""Reading an input of `translate`, and telling which of a folder's files are text to translate."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from docmt.choices import Format, InputFormat
from docmt.document import Document
from docmt.errors import UserError
from docmt.files import read_bytes
from docmt.formats import format_of, read_file, share_boundaries
from docmt.formats.base import CorpusFile
from docmt.formats.fields import ANY_REGION, Regions
from docmt.languages import find_language
from docmt.markup import MARKUP_READERS, markup_format_of
from docmt.progress import log
from docmt.translation.tasks import Task

# A file with one of these endings is as likely to be a program's settings or data as a corpus.
_MAYBE_CORPORA = (".csv", ".json", ".jsonl", ".parquet", ".tsv", ".xml")
_OFFICE_ENDINGS = (".doc", ".docx", ".epub", ".odt", ".pdf", ".ppt", ".pptx", ".rtf")
# Programs read these.
_SETTINGS = re.compile(
    r"(?i)(.*requirements.*|constraints|cmakelists|robots|ads|humans|security|runtime|licen[cs]e.*)\.txt"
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
        if not (unnamed and unnamed.suffix.lower() in _MAYBE_CORPORA):
            raise
        log.warning("%s is no corpus in %s, so it is copied. Give it by name to see why.", path, source)
        return None
    share_boundaries([file], reading.docs)
    return file, file.documents(source)


def _read(path: Path, reading: Reading) -> CorpusFile:
    if not reading.format and path.suffix.lower() in _OFFICE_ENDINGS:
        raise UserError(f"{path}: docmt does not read {path.suffix} files. Save it as HTML, Markdown or plain text.")
    if (name := reading.format or markup_format_of(path)) in MARKUP_READERS:
        return MARKUP_READERS[name](str(path), read_bytes(path))
    return read_file(path, cast(Format | None, name), reading.doc_id, reading.regions)


def _may_be_text(path: Path, source: str) -> bool:
    """Any unknown ending reads as plain text, but in a folder most of them are pictures or code."""
    if any(part.startswith(".") for part in path.parts) or _SETTINGS.fullmatch(path.name):
        return False
    if format_of(path) != "text":
        return bool(format_of(path) or markup_format_of(path))
    ending = Path(path.name.lower().removesuffix(".gz")).suffix[1:]
    return ending in ("txt", "text", "src") or find_language(ending) == source
