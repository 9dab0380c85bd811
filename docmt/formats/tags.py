"""IWSLT's `train.tags`: a segment per line, with lines of metadata around each talk."""

import re
from pathlib import Path

from docmt.document import Document
from docmt.formats.base import CorpusFile
from docmt.formats.content import Content

_NAMES = "doc|url|keywords|speaker|talkid|title|description|reviewer|translator|transcript"
_METADATA = re.compile(rf"\s*<(/?(?:{_NAMES}))[\s>/]", re.IGNORECASE | re.ASCII)
_ID = re.compile(r"""<talkid>\s*([^<\s]+)|docid=["']([^"']+)""", re.IGNORECASE)
# Each stands once in a talk, before its text. The reviewer and the translator may follow the text.
_OPENING = {"doc", "url", "talkid"}


def has_tags(content: Content) -> bool:
    first = _METADATA.match(next(filter(str.strip, content.lines()), ""))
    return first is not None and first[1].lower() in _OPENING


class TrainTags(CorpusFile):
    def __init__(self, name: str, data: bytes | Path) -> None:
        super().__init__(name)
        self._lines = list(Content(name, data).lines())
        while self._lines and not self._lines[-1].strip():
            self._lines.pop()
        starts, rows = list[int](), list[list[int]]()
        seen: set[str] = set()
        for row, line in enumerate(self._lines):
            tag = match[1].lower() if (match := _METADATA.match(line)) else None
            between_talks = not rows or "/doc" in seen
            if between_talks and not line.strip():
                continue
            if between_talks or (tag in _OPENING and (tag in seen or rows[-1])):
                starts.append(row)
                rows.append([])
                seen.clear()
            if tag:
                seen.add(tag)
            else:
                rows[-1].append(row)
        self._talks = [self._talk(start, text) for start, text in zip(starts, rows, strict=True) if text]

    def documents(self, language: str | None) -> list[Document]:
        return self._talks

    def translated(self, translations: list[list[str]], source: str, target: str) -> str:
        lines = list(self._lines)
        for talk, segments in zip(self._talks, translations, strict=True):
            for number, segment in zip(talk.segment_lines, segments, strict=True):
                lines[number - 1] = segment
        return "".join(f"{line}\n" for line in lines)

    def _talk(self, start: int, rows: list[int]) -> Document:
        found = _ID.search("\n".join(self._lines[start : rows[0]]))
        name = found and (found[1] or found[2])
        return Document(name, [self._lines[row] for row in rows], start + 1, [row + 1 for row in rows])
