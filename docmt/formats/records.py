"""Formats that hold their languages side by side, in records: a table's rows, JSON objects or TMX units."""

from abc import abstractmethod
from array import array
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import batched, chain, groupby, islice
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from docmt.document import Document
from docmt.errors import UserError
from docmt.formats.base import CorpusFile
from docmt.formats.content import Content
from docmt.formats.fields import ANY_REGION, DocumentField, Regions
from docmt.progress import log

_UNMARKED_AT_ONCE = 1_024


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
    """Records with the same document id are one document. Only `documents` keeps the file's text in memory."""

    blank_is_missing = True

    def __init__(self, name: str, data: bytes | Path, doc_id: str | None = None, regions: Regions = ANY_REGION) -> None:
        super().__init__(name)
        self._content, self._field, self._regions = Content(name, data), DocumentField(doc_id), regions
        # Each set of languages that a whole document's record has, with the first line of one.
        self._first_with: dict[tuple[str, ...], int] = {}
        # For each record, the number of its document's first record.
        self._firsts = self._survey()

    @abstractmethod
    def records(self) -> Iterator[Record]: ...

    def check_holds(self, language: str | None, remedy: str) -> None:
        super().check_holds(language, remedy)
        for languages, line in self._first_with.items():
            if language and language not in languages:
                raise UserError(f'{self.name}:{line}: there is no "{language}" text. Add it or remove this line.')

    def groups(self) -> Iterator[tuple[str | None, list[Record]]]:
        """Each document's id and records. In a file that marks none, runs of unrelated records."""
        if not self.marked:
            yield from ((None, list(run)) for run in batched(self.records(), _UNMARKED_AT_ONCE))
            return
        numbered: Any = zip(self._firsts, self.records(), strict=True)
        if _is_scattered(self._firsts):
            numbered = sorted(numbered, key=itemgetter(0))
        for _, group in groupby(numbered, itemgetter(0)):
            line, _, fields, _ = (run := [record for _, record in group])[0]
            yield self._field.read(fields, self._field.find(fields), self.name, line), run

    def documents(self, language: str | None) -> list[Document]:
        return self._documents.get(language or next(iter(self.languages), None)) or self._documents[None]

    def file_order(self, language: str | None) -> list[int] | None:
        if not _is_scattered(self._firsts):
            return None
        sizes, rows = np.array(self._sizes(language)), np.argsort(self._firsts, kind="stable")
        return np.argsort(np.repeat(rows, sizes[rows]), kind="stable").tolist()

    @cached_property
    def _documents(self) -> dict[str | None, list[Document]]:
        """In all languages at once, since callers go from one to another. None stands for any that the file lacks."""
        found: dict[str | None, list[Document]] = {language: [] for language in (*self.languages, None)}
        for name, records in self.groups() if self.marked else [(None, list(self.records()))]:
            for language, documents in found.items() if records else ():
                segments: list[str] = []
                lines: list[int] = []
                for record in records:
                    segments += record.segments(language)
                    lines += [record.line] * (len(segments) - len(lines))
                documents.append(Document(name, segments, records[0].line, lines))
        return found

    def _target_field(self, target: str, names: Sequence[str], plain_name: str) -> str:
        """Where a translation goes, given the `names` that stand for its language. Another region's text stays."""
        if len(set(map(str.lower, names))) == 1 and not self._regions.excludes(names[0]):
            return names[0]
        return self._regions.tag(target) or plain_name

    def _sizes(self, language: str | None) -> list[int]:
        return [len(record.segments(language or self.languages[0])) for record in self.records()]

    def _deal(self, translations: list[list[str]], source: str) -> list[list[str]]:
        """The translations of each record, in the order of the file."""
        sizes, remaining = self._sizes(source), chain.from_iterable(translations)
        dealt = {row: list(islice(remaining, sizes[row])) for row in np.argsort(self._firsts, kind="stable").tolist()}
        return [dealt[row] for row in range(len(sizes))]

    def _survey(self) -> np.ndarray:
        """Find the languages, and which records belong together."""
        languages: dict[str, Any] = {}
        keys, used, name = array("q"), set[str | None](), None
        for row, (line, texts, fields, is_document) in enumerate(self.records()):
            if not texts.keys() <= languages.keys():
                self.languages = list(languages := languages | texts)
            if is_document:
                self._first_with.setdefault(tuple(texts), line)
            used.add(field := self._field.find(fields))
            name = self._field.read(fields, field, self.name, line)
            stands_alone = name is None or (is_document and not self._field.was_named(field))
            keys.append(row if stands_alone else hash(name))
        _, first, document = np.unique(keys, return_index=True, return_inverse=True)
        firsts, alone = first[document], np.arange(len(keys))
        named = any(map(self._field.was_named, used))
        id_fields = {field.strip().lower() for field in used if field}
        # An `id` that comes back after others numbers the sentences within their documents.
        if not named and id_fields == {"id"} and _is_scattered(firsts):
            firsts = alone
        self.marked = bool(self._first_with) or bool((firsts != alone).any())
        self.segments_stand_apart = not self.marked and name is not None and (named or id_fields != {"id"})
        if named and not self.marked and len(keys) > 1:
            log.warning("%s: %s", self.name, self._field.advice(name or ""))
        elif self._field.name and keys and not (named or self.marked):
            log.warning('%s has no "%s" for --doc-id. It has: %s.', self.name, self._field.name, ", ".join(fields))
        return firsts


def _is_scattered(firsts: np.ndarray) -> bool:
    return bool((np.diff(firsts) < 0).any())
