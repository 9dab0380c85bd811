"""What the document formats share: one text, which is one document, and is written back as it was encoded."""

import json
import re
from abc import abstractmethod
from bisect import bisect_right
from functools import cached_property

from docmt.document import Document
from docmt.errors import UserError
from docmt.files import decode_text
from docmt.formats.base import CorpusFile

MOST_BYTES = 50_000_000
# Of blocks, and of inline markup.
DEEPEST = 100


class MarkupFile(CorpusFile):
    def __init__(self, name: str, data: bytes) -> None:
        super().__init__(name)
        if len(data) > MOST_BYTES:
            raise UserError(f"{name} has over {MOST_BYTES // 10**6} MB, more than one document may. Split it.")
        self.source, self.encoding = decode_text(data, name), json.detect_encoding(data)
        if "\0" in self.source:
            raise self.error(self.source.index("\0"), "this is binary data, not text. Give the document itself.")

    @abstractmethod
    def segments(self, language: str) -> list[tuple[int, str]]:
        """Where each starts in the source, and its text. `<m1>…</m1>`, `<m1/>` and `{m1}` stand for markup."""

    @abstractmethod
    def written(self, translations: list[str], source: str, target: str) -> str:
        """The file's text, with a translation for each segment."""

    def documents(self, language: str | None) -> list[Document]:
        segments = self.segments(language or "en")
        return [Document(None, [text for _, text in segments], 1, [self.line_at(start) for start, _ in segments])]

    def translated(self, translations: list[list[str]], source: str, target: str) -> bytes:
        return self.written(translations[0], source, target).encode(self.encoding)

    def line_at(self, offset: int) -> int:
        return bisect_right(self.line_starts, offset)

    def error(self, offset: int, message: str) -> UserError:
        return UserError(f"{self.name}:{self.line_at(offset)}: {message}")

    def check_depth(self, depth: int, offset: int, deepest: int = DEEPEST) -> None:
        if depth > deepest:
            raise self.error(offset, f"the markup is nested more than {deepest} deep. Close its tags, or flatten it.")

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.source))]
