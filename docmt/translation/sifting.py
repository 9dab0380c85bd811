"""Telling which of a folder's files are text to translate, and which are pictures, code, settings or other data."""

import re
from collections.abc import Callable
from contextlib import suppress
from itertools import accumulate, chain, islice
from pathlib import Path

from docmt.endings import ending, format_of, markup_format_of
from docmt.errors import UserError
from docmt.files import as_text
from docmt.formats import CORPUS_ROOTS, READERS
from docmt.formats.base import CorpusFile, NotACorpusError
from docmt.formats.content import Content
from docmt.formats.safe_xml import root_tag
from docmt.formats.table_dialects import MOST_TITLE_LINES
from docmt.languages import find_language

# A file in one of these formats is as likely to be a program's settings or data as a corpus.
_MAYBE_CORPORA = ("csv", "jsonl", "parquet", "sgml", "tsv", "xml")
# Programs read these.
_SETTINGS = re.compile(
    r"(?i)(((build|ci|dev|docs?|lint|tests?)[-_.])?requirements([-_.]\w+)?|constraints|cmakelists|robots|ads|humans"
    r"|security|runtime|licen[cs]e.*|.*\.(md|rst))\.txt"
)


def may_be_text(path: Path, source: str) -> bool:
    """Any unknown ending reads as plain text, but in a folder most of them are pictures or code."""
    if any(part.startswith(".") for part in path.parts) or _SETTINGS.fullmatch(path.name):
        return False
    if format_of(path) != "text":
        return bool(format_of(path) or markup_format_of(path))
    return ending(path) in (".txt", ".text", ".src") or find_language(ending(path)[1:]) == source


def _starts_as_corpus(path: Path, source: str) -> bool:
    """This tells a corpus with a damaged row or the wrong encoding from other data."""
    content, file_format = Content(str(path), path), format_of(path) or "text"
    if file_format == "parquet":  # It names its columns at its end.
        return True
    openings = []
    with suppress(UserError), content.open() as stream:
        if file_format == "xml":
            return root_tag(content) in CORPUS_ROOTS
        openings = [*accumulate(islice(as_text(stream, errors="replace"), MOST_TITLE_LINES))]
    for opening in openings:
        with suppress(UserError):
            if source in READERS[file_format](str(path), opening.encode()).languages:
                return True
    return False


def may_be_other_data(path: Path) -> bool:
    return format_of(path) in _MAYBE_CORPORA


def corpus_in(path: Path, source: str, read: Callable[[], CorpusFile]) -> CorpusFile | None:
    """None if the file holds no words in the language."""
    try:
        file = read()
    except UserError as error:
        if isinstance(error, NotACorpusError) or not _starts_as_corpus(path, source):
            return None
        raise
    if file.languages and source not in file.languages:
        return None
    segments = (segment for document in file.documents(source) for segment in document.segments)
    return file if any(map(str.isalpha, chain.from_iterable(segments))) else None
