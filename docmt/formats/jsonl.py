"""JSON Lines: a document per line, such as `{"id": "talk-1", "en": ["…"], "de": ["…"]}`."""

import json
from collections.abc import Iterable
from typing import Any

from docmt.document import Document, ParallelDocument
from docmt.errors import UserError
from docmt.files import decode_lines
from docmt.formats.base import CorpusFile
from docmt.languages import find_language

_EXAMPLE = '{"id": "talk-1", "en": ["Hello.", "Bye."], "de": ["Hallo.", "Tschüss."]}'


class JsonLines(CorpusFile):
    def __init__(self, name: str, data: bytes) -> None:
        super().__init__(name)
        lines = enumerate(decode_lines(data, name), start=1)
        self.records = {number: self._parse(number, line) for number, line in lines if line.strip()}
        self.languages = list({language: None for record in self.records.values() for language in _keys(record)})

    def documents(self, language: str | None) -> list[Document]:
        """A document that lacks the language has no segments."""
        return [self._document(number, language or "") for number in self.records]

    def check_holds(self, language: str | None, remedy: str) -> None:
        super().check_holds(language, remedy)
        for number, record in self.records.items():
            if language not in _keys(record):
                raise UserError(f'{self.name}:{number}: there is no "{language}" text. Add it or remove this line.')

    def translated(self, translations: list[list[str]], source: str, target: str) -> str:
        pairs = zip(self.records.values(), translations, strict=True)
        return _dump(record | {_keys(record).get(target, _key(target)): segments} for record, segments in pairs)

    def _parse(self, number: int, line: str) -> dict[str, Any]:
        try:
            record = json.loads(line)
            if "\\ud" in line.lower():
                _dump([record]).encode()  # Fails on half of a surrogate pair, which no later step could write.
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", error)
            raise UserError(f"{self.name}:{number}: not valid JSON ({cause}). Write each line as {_EXAMPLE}") from error
        if not isinstance(record, dict) or not _keys(record):
            raise UserError(f"{self.name}:{number}: no language has a list of segments. Write each line as {_EXAMPLE}")
        return record

    def _document(self, number: int, language: str) -> Document:
        record = self.records[number]
        key = _keys(record).get(language)
        segments = ["" if segment is None else segment for segment in record[key]] if key else []
        if not all(isinstance(segment, str) for segment in segments):
            raise UserError(f'{self.name}:{number}: "{key}" holds something other than text. Quote each segment.')
        name = next((value for key, value in record.items() if key.lower() == "id"), None)
        return Document(str(name) if isinstance(name, str | int) else None, segments, number, [number] * len(segments))


def dump_documents(documents: Iterable[ParallelDocument]) -> str:
    return _dump(
        {"id": document.id} | {_key(language): segments for language, segments in document.sides.items()}
        for document in documents
    )


def _keys(record: dict[str, Any]) -> dict[str, str]:
    """Each of the record's languages, with its key."""
    lists = (key for key, value in record.items() if isinstance(value, list))
    return {language: key for key in lists if (language := find_language(key))}


def _key(language: str) -> str:
    return "ind" if language == "id" else language  # Indonesian's short code is the document id's key.


def _dump(records: Iterable[dict[str, Any]]) -> str:
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
