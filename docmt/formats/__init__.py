"""One module per format, each reading into Documents and writing translations back."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from docmt.choices import Format
from docmt.endings import ending, format_of, remedy_if_unread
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
CORPUS_ROOTS = ("dataset", "mteval", "tmx")
_OF_RECORDS = {"tsv", "csv", "jsonl", "parquet", "xml", "tmx"}
# Documents this long on average are more likely a corpus of sentences with a stray blank line.
_SUSPICIOUS_LINES = 1_000


def read_file(
    path: Path, file_format: Format | None = None, doc_id: str | None = None, regions: Regions = ANY_REGION
) -> CorpusFile:
    name, data = str(path), Content(str(path), path).data
    if file_format is None:
        file_format = format_of(path)
        if file_format == "text" and has_tags(Content(name, data)):
            file_format = "tags"
    if file_format is None:
        remedy = remedy_if_unread(path) or f"Give {FORMAT_NAMES}."
        raise NotACorpusError(f"{path}: docmt does not read {ending(path)} files as a corpus. {remedy}")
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
