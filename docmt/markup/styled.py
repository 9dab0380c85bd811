"""Subtitle text whose characters carry their styles, so that it can be cut anywhere and its tags still nest."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple


class Style(NamedTuple):
    opening: str
    closing: str


@dataclass(frozen=True)
class Styled:
    text: str = ""
    # For each character, from the outermost in.
    styles: tuple[tuple[Style, ...], ...] = ()

    def __getitem__(self, part: slice) -> "Styled":
        return Styled(self.text[part], self.styles[part])

    def strip(self) -> "Styled":
        return self[len(self.text) - len(self.text.lstrip()) : len(self.text.rstrip())]

    def within(self, outer: Style) -> "Styled":
        return Styled(self.text, tuple((outer, *styles) for styles in self.styles))

    def spell(self, tags: Callable[[Style], Style] = lambda style: style, escape: Callable[[str], str] = str) -> str:
        """With tags around its stretches. `tags` is asked each time that a style opens."""
        parts, done = [], 0
        opened: list[tuple[Style, Style]] = []
        for styles, run in groupby([*self.styles, ()]):
            while [style for style, _ in opened] != list(styles[: len(opened)]):
                parts.append(opened.pop()[1].closing)
            for style in styles[len(opened) :]:
                opened.append((style, spelt := tags(style)))
                parts.append(spelt.opening)
            parts.append(escape(self.text[done : (done := done + len(list(run)))]))
        return "".join(parts)


def styled(pieces: Iterable[tuple[str, tuple[Style, ...]]]) -> Styled:
    """From texts and their styles, with each run of spaces as one."""
    texts: list[str] = []
    styles: list[tuple[Style, ...]] = []
    for text, style in pieces:
        text = re.sub(r"[ \t\r\n]+", " ", text).removeprefix(" " * (not texts or texts[-1].endswith(" ")))
        if text:
            texts.append(text)
            styles += [style] * len(text)
    return Styled("".join(texts), tuple(styles))


def join(parts: Iterable[Styled], space: str) -> Styled:
    """A space has the styles that go on across it."""
    texts: list[str] = []
    styles: list[tuple[Style, ...]] = []
    for part in filter(lambda part: part.text, parts):
        if styles and space:
            texts.append(space)
            styles.append(
                tuple(style for style, other in zip(styles[-1], part.styles[0], strict=False) if style == other)
            )
        texts.append(part.text)
        styles += part.styles
    return Styled("".join(texts), tuple(styles))
