"""One module per format, each reading into Documents and writing translations back."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from docmt.choices import Format
from docmt.errors import UserError
from docmt.formats.base import CorpusFile, NotACorpusError
from docmt.formats.content import Content
from docmt.formats.fields import ANY_REGION, Regions
from docmt.formats.iwslt import IwsltXml
from docmt.formats.jsonl import JsonLines
from docmt.formats.parquet import Parquet
from docmt.formats.safe_xml import root_tag
from docmt.formats.sgml import Sgml
from docmt.formats.tables import Table
from docmt.formats.tags import TrainTags, has_tags
from docmt.formats.text import PlainText, divide
from docmt.formats.tmx import Tmx
from docmt.formats.wmt import WmtXml
from docmt.progress import log


def _read_xml(name: str, data: bytes | Path, *choices: Any) -> CorpusFile:
    root = root_tag(Content(name, data))
    return Tmx(name, data, *choices) if root == "tmx" else (WmtXml if root == "dataset" else IwsltXml)(name, data)


# Each takes a name and the file's bytes or path. Those of `_OF_RECORDS` also take --doc-id and the regions.
READERS: dict[Format, Callable[..., CorpusFile]] = {
    "text": PlainText,
    "tsv": Table,
    "csv": Table,
    "jsonl": JsonLines,
    "parquet": Parquet,
    "xml": _read_xml,
    "sgml": Sgml,
    "tags": TrainTags,
    "tmx": Tmx,
}
FORMAT_NAMES = "plain text, TSV, CSV, JSONL, Parquet, XML, SGML or TMX"
_OF_RECORDS = {"tsv", "csv", "jsonl", "parquet", "xml", "tmx"}
# Any other ending is plain text, which usually ends in a language.
_SUFFIXES: dict[str, Format] = {".tsv": "tsv", ".csv": "csv", ".parquet": "parquet", ".xml": "xml", ".tmx": "tmx"}
_SUFFIXES |= {".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "jsonl", ".sgm": "sgml", ".sgml": "sgml"}
# Read as plain text, these would have their markup translated or scored.
_NOT_PLAIN = {".htm", ".html", ".markdown", ".md", ".mdx", ".srt", ".vtt", ".xhtml", ".xlf", ".xliff"}
_NOT_PLAIN |= {".arrow", ".bz2", ".docx", ".pdf", ".tar", ".tgz", ".xls", ".xlsx", ".xz", ".zip", ".zst"}
# Documents this long on average are more likely a corpus of sentences with a stray blank line.
_SUSPICIOUS_LINES = 1_000


def format_of(path: Path) -> Format | None:
    """By the ending, before any `.gz`. None for a format that docmt does not read."""
    suffix = _ending(path)
    return None if suffix in _NOT_PLAIN else _SUFFIXES.get(suffix, "text")


def read_file(
    path: Path, file_format: Format | None = None, doc_id: str | None = None, regions: Regions = ANY_REGION
) -> CorpusFile:
    name, data = str(path), Content(str(path), path).data
    if file_format is None:
        file_format = format_of(path)
        if file_format == "text" and has_tags(Content(name, data)):
            file_format = "tags"
    if file_format is None:
        raise NotACorpusError(f"{path}: docmt does not read {_ending(path)} files as a corpus. Give {FORMAT_NAMES}.")
    reader = READERS[file_format]
    return reader(name, data, doc_id, regions) if file_format in _OF_RECORDS else reader(name, data)


def share_boundaries(files: Sequence[CorpusFile], docs: Path | None) -> None:
    """Divide the plain-text sides of one corpus alike. Other formats mark their own documents."""
    if plain := [file for file in files if isinstance(file, PlainText)]:
        divide(plain, docs)
        first = plain[0]
        if first.marked and docs is None and first.line_count > _SUSPICIOUS_LINES * max(len(first.spans), 1):
            log.warning(
                "%s reads as %d documents in %s lines. If a blank line is no boundary, remove it or give --docs.",
                *(first.name, len(first.spans), f"{first.line_count:,}"),
            )
    elif docs is not None:
        raise UserError(f"{files[0].name} is not plain text. Leave out --docs, which is for plain text.")


def _ending(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix
