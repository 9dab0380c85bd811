"""Passages of prose within a file, and putting their translations in their places."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import NamedTuple

from docmt.markup.base import MarkupFile

TOKEN = re.compile(r"(</?m\d+/?>|\{m\d+\})")


def token_names(text: str) -> Iterator[str]:
    """Any that the text itself seems to use are left out."""
    taken = {token.strip("</>{}") for token in TOKEN.findall(text)}
    return (name for number in count(1) if (name := f"m{number}") not in taken)


class Markup(NamedTuple):
    raw: str
    # The same as an HTML tag, for Markdown's emphasis, whose own marks do not work in every place.
    as_html: str = ""


# Joins text, which it escapes, and markup, which it does not.
Write = Callable[[list[str | Markup]], str]


class Stretch(NamedTuple):
    start: int
    end: int
    as_html: str = ""


@dataclass(frozen=True)
class Passage:
    start: int
    end: int
    segment: str
    # What each of the segment's tokens stands for. It may hold passages of its own, as an image does.
    markup: dict[str, Stretch]
    write: Write


class Edit(NamedTuple):
    start: int
    end: int
    text: str


class PassageFile(MarkupFile):
    """A format whose reader fills `passages`."""

    def __init__(self, name: str, data: bytes) -> None:
        super().__init__(name, data)
        self.passages: list[Passage] = []
        self.read()
        self.passages.sort(key=lambda passage: passage.start)

    def read(self) -> None:
        raise NotImplementedError

    def edits(self, changed: list[Passage], source: str, target: str) -> Iterable[Edit]:
        """What else must change, given the passages that do."""
        return ()

    def segments(self, language: str) -> list[tuple[int, str]]:
        return [(passage.start, passage.segment) for passage in self.passages]

    def written(self, translations: list[str], source: str, target: str) -> str:
        changed = [pair for pair in zip(self.passages, translations, strict=True) if pair[0].segment != pair[1]]

        def rewrite(passage: Passage, translation: str) -> str:
            pieces: list[str | Markup] = []
            for piece in TOKEN.split(translation):
                if stretch := passage.markup.get(piece):
                    pieces.append(Markup(copy(stretch.start, stretch.end), stretch.as_html))
                elif pieces and isinstance(pieces[-1], str):
                    pieces[-1] += piece
                else:
                    pieces.append(piece)
            return passage.write(pieces)

        def copy(start: int, end: int) -> str:
            """That part of the source, with the outermost of the changes that lie within it."""
            parts = []
            for index in range(bisect_left(starts, start), bisect_left(starts, end)):
                first, last, replacement = changes[index]
                if start <= first and last <= end:
                    parts += [self.source[start:first], replacement()]
                    start = last
            return "".join([*parts, self.source[start:end]])

        changes = [(passage.start, passage.end, partial(rewrite, passage, text)) for passage, text in changed]
        edits = self.edits([passage for passage, _ in changed], source, target)
        changes += [(edit.start, edit.end, partial(str, edit.text)) for edit in edits]
        changes.sort(key=lambda change: change[:2])
        starts = [change[0] for change in changes]
        return copy(0, len(self.source) + 1)
