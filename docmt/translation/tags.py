"""Pairs of tags, such as a link or emphasis, which are taken out of a segment. `placing.py` puts them back.

The model translates the bare sentence, so tags cost it nothing and it cannot mangle them.
"""

from dataclasses import dataclass, field

import regex

from docmt.translation.phrases import Range
from docmt.translation.spans import MARKUP

_TAG = regex.compile(MARKUP)
_NAME = regex.compile(r"</?([\w:-]+)")
# Pairs inside more than this many others stay in the text, as other protected spans do.
_DEEPEST = 128


@dataclass(eq=False)
class Pair:
    opening: str
    closing: str
    # Of its content: in the bare segment, and then in the translation.
    source: Range = (0, 0)
    placed: list[int] = field(default_factory=lambda: [0, 0])
    parent: "Pair | None" = None
    children: list["Pair"] = field(default_factory=list)


class Tagged:
    def __init__(self, text: str) -> None:
        self.text, self.bare = text, text
        self.root = Pair("", "")
        # Outer pairs before inner ones.
        self.pairs: list[Pair] = []
        if "</" in text:
            self._take_out_pairs()

    def _take_out_pairs(self) -> None:
        tags, bare, length, done = _paired_tags(self.text), [""], 0, 0
        current, just_closed = self.root, False
        for tag in tags:
            between = self.text[done : tag.start()]
            is_closing = tag[0].startswith("</")
            # As in <td>one</td><td>two</td>, whose words must not run together.
            if just_closed and not (between or is_closing) and self.text[tag.end() :][:1].isalnum():
                between = " " * bool(regex.search(r"(?r)[\p{Latin}\p{Cyrillic}\p{Greek}\d]\Z", bare[-1]))
            bare += [between] * bool(between)
            length, done, just_closed = length + len(between), tag.end(), is_closing
            if is_closing:
                current.closing, current.source = tag[0], (current.source[0], length)
                current = current.parent or self.root
            else:
                current.children.append(pair := Pair(tag[0], "", (length, length), parent=current))
                self.pairs.append(current := pair)
        self.bare = "".join([*bare, self.text[done:]])


def _paired_tags(text: str) -> list[regex.Match]:
    """Those that nest well and have text between them, in order."""
    paired, opened = [], list[tuple[str, regex.Match, int]]()
    characters = done = 0
    for tag in _TAG.finditer(text):
        characters, done = characters + len(text[done : tag.start()].strip()), tag.end()
        name = _NAME.match(tag[0])[1].lower()
        if tag[0].endswith("/>"):
            characters += 1
        elif not tag[0].startswith("</"):
            opened += [(name, tag, characters)] * (len(opened) < _DEEPEST)
        elif depths := [depth for depth, (other, *_) in enumerate(opened) if other == name]:
            _, opening, characters_before = opened[depths[-1]]
            del opened[depths[-1] :]
            paired += [opening, tag] * (characters > characters_before)
    return sorted(paired, key=regex.Match.start)
