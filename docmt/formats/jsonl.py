"""JSON Lines: an object per line."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from docmt.document import ParallelDocument
from docmt.errors import UserError
from docmt.formats.base import NotACorpusError
from docmt.formats.fields import language_field
from docmt.formats.objects import EXAMPLE, ObjectFile
from docmt.formats.records import Record


class JsonLines(ObjectFile):
    def records(self) -> Iterator[Record]:
        lines = ((number, line) for number, line in enumerate(self._content.lines(), start=1) if line.strip())
        for earlier, (number, line) in enumerate(lines):
            yield self._record(number, self._parse(number, line, is_first=not earlier), is_first=not earlier)

    def translated(self, translations: list[list[str]], source: str, target: str) -> str:
        return _dump(self._translated_objects(translations, source, target))

    def _parse(self, number: int, line: str, *, is_first: bool) -> Any:
        try:
            fields = json.loads(line)
            if "\\ud" in line or "\\uD" in line:
                _dump([fields]).encode()  # Fails on half of a surrogate pair, which no later step could write.
        except (ValueError, RecursionError) as error:
            # Settings and metadata are JSON too, but spread over many lines.
            if is_first and line.strip() in ("{", "["):
                raise NotACorpusError(
                    f"{self.name} spreads its JSON over several lines. Write each record on one line, as {EXAMPLE}"
                ) from error
            cause = getattr(error, "msg", error)
            raise UserError(f"{self.name}:{number}: not valid JSON ({cause}). Write each line as {EXAMPLE}") from error
        return fields


def dump_documents(documents: Iterable[ParallelDocument]) -> str:
    return _dump(
        {"id": document.id} | {language_field(language): segments for language, segments in document.sides.items()}
        for document in documents
    )


def _dump(objects: Iterable[dict[str, Any]]) -> str:
    return "".join(json.dumps(fields, ensure_ascii=False) + "\n" for fields in objects)
