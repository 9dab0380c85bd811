"""One module per format, each reading into Documents and writing translations back."""

from collections.abc import Callable, Sequence
from pathlib import Path

from docmt.choices import Format
from docmt.errors import UserError
from docmt.files import read_bytes
from docmt.formats.base import CorpusFile
from docmt.formats.iwslt import IwsltXml
from docmt.formats.jsonl import JsonLines
from docmt.formats.text import PlainText, divide
from docmt.progress import log

READERS: dict[Format, Callable[[str, bytes], CorpusFile]] = {
    "text": PlainText,
    "jsonl": JsonLines,
    "xml": IwsltXml,
}
# Any other ending is plain text, which usually ends in a language.
_SUFFIXES: dict[str, Format] = {".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "jsonl", ".xml": "xml"}
# Read as plain text, these would have their markup translated or scored.
_NOT_PLAIN = {".csv", ".docx", ".gz", ".htm", ".html", ".md", ".mdx", ".parquet", ".pdf", ".sgm", ".sgml"}
_NOT_PLAIN |= {".srt", ".tmx", ".tsv", ".vtt", ".xlsx", ".zip"}
# Documents this long on average are more likely a corpus of sentences with a stray blank line.
_SUSPICIOUS_LINES = 1_000


def format_of(path: Path) -> Format | None:
    """None for a format that docmt does not read."""
    suffix = path.suffix.lower()
    return None if suffix in _NOT_PLAIN else _SUFFIXES.get(suffix, "text")


def read_file(path: Path, file_format: Format | None = None) -> CorpusFile:
    data = read_bytes(path)
    file_format = file_format or format_of(path)
    if file_format is None:
        raise UserError(f"{path}: docmt does not read {path.suffix} files. Give plain text, JSONL or IWSLT XML.")
    return READERS[file_format](str(path), data)


def share_boundaries(files: Sequence[CorpusFile], docs: Path | None) -> None:
    """Divide the plain-text sides of one corpus alike. Other formats mark their own documents."""
    if plain := [file for file in files if isinstance(file, PlainText)]:
        divide(plain, docs)
        first = plain[0]
        if first.marked and docs is None and len(first.lines) > _SUSPICIOUS_LINES * len(first.spans):
            log.warning(
                "%s reads as %d documents in %s lines. If a blank line is no boundary, remove it or give --docs.",
                *(first.name, len(first.spans), f"{len(first.lines):,}"),
            )
    elif docs is not None:
        raise UserError(f"{files[0].name} marks its own documents. Leave out --docs, which is for plain text.")
