"""Formats that hold their languages side by side, in records: a table's rows, JSON objects or TMX units."""

from abc import abstractmethod
from array import array
from collections.abc import Iterator, Mapping
from itertools import groupby, islice
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from docmt.document import Document
from docmt.formats.base import CorpusFile
from docmt.formats.content import Content
from docmt.formats.fields import DocumentField
from docmt.progress import log


class Record(NamedTuple):
    line: int
    # Each language's segments: one, unless the record is a whole document.
    texts: dict[str, list[str]]
    fields: Mapping[str, Any]
    is_document: bool = False

    def segments(self, language: str | None) -> list[str]:
        """A row that lacks the language has an empty segment, and a document has none."""
        return self.texts.get(language or "") or ([] if self.is_document else [""])


class RecordFile(CorpusFile):
    """Records with the same document id are one document. The file is read anew each time that they are needed."""

    def __init__(self, name: str, data: bytes | Path, doc_id: str | None = None) -> None:
        super().__init__(name)
        self._content, self._field = Content(name, data), DocumentField(doc_id)
        # For each record, the number of its document's first record.
        self._firsts = self._survey()

    @abstractmethod
    def records(self) -> Iterator[Record]: ...

    def groups(self) -> Iterator[tuple[str | None, list[Record]]]:
        """Each document's id and records. A record without a document stands alone."""
        numbered: Any = zip(self._firsts, self.records(), strict=True)
        if _is_scattered(self._firsts):
            numbered = sorted(numbered, key=itemgetter(0))
        for _, group in groupby(numbered, itemgetter(0)):
            records = [record for _, record in group]
            yield self._field.read(records[0].fields, self.name, records[0].line) if self.marked else None, records

    def documents(self, language: str | None) -> list[Document]:
        language = language or next(iter(self.languages), None)
        return [
            Document(
                name,
                [segment for record in records for segment in record.segments(language)],
                records[0].line,
                [record.line for record in records for _ in record.segments(language)],
            )
            for name, records in (self.groups() if self.marked else [(None, list(self.records()))])
            if records
        ]

    def _deal(self, translations: list[list[str]], source: str) -> list[list[str]]:
        """The translations of each record, in the order of the file."""
        sizes = [len(record.segments(source)) for record in self.records()]
        remaining = (segment for document in translations for segment in document)
        dealt = {row: list(islice(remaining, sizes[row])) for row in np.argsort(self._firsts, kind="stable").tolist()}
        return [dealt[row] for row in range(len(sizes))]

    def _survey(self) -> np.ndarray:
        """Find the languages, and which records belong together."""
        languages: dict[str, Any] = {}
        keys, used, has_documents = array("q"), set[str | None](), False
        for row, (line, texts, fields, is_document) in enumerate(self.records()):
            languages |= texts
            has_documents |= is_document
            used.add(field := self._field.find(fields))
            name = self._field.read(fields, self.name, line) if field else None
            stands_alone = name is None or (is_document and not self._field.was_named(field))
            keys.append(row if stands_alone else hash(name))
        self.languages = list(languages)
        _, first, document = np.unique(keys, return_index=True, return_inverse=True)
        firsts, alone = first[document], np.arange(len(keys))
        named = any(map(self._field.was_named, used))
        # An `id` that comes back after others numbers the sentences within their documents.
        if not named and {field.strip().lower() for field in used if field} == {"id"} and _is_scattered(firsts):
            firsts = alone
        self.marked = has_documents or bool((firsts != alone).any())
        if self._field.name and keys and not (named or self.marked):
            log.warning('%s has no "%s" for --doc-id. It has: %s.', self.name, self._field.name, ", ".join(fields))
        return firsts


def _is_scattered(firsts: np.ndarray) -> bool:
    return bool((np.diff(firsts) < 0).any())
