"""Pairs of tags, such as a link or emphasis: taken out of a segment, and put back around the matching words.

The model translates the bare sentence, so tags cost it nothing and it cannot mangle them.
"""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import accumulate

import regex

from docmt.translation.phrases import Phrase, Range, Room
from docmt.translation.spans import MARKUP

_TAG = regex.compile(MARKUP)
_NAME = regex.compile(r"</?([\w:-]+)")
# Pairs inside more than this many others stay in the text, as other protected spans do.
_DEEPEST = 128

# A piece of the bare segment, and its translation.
Part = tuple[str, str]


@dataclass(eq=False)
class _Pair:
    opening: str
    closing: str
    # Of its content: in the bare segment, and then in the translation.
    source: Range = (0, 0)
    placed: list[int] = field(default_factory=lambda: [0, 0])
    parent: "_Pair | None" = None
    children: list["_Pair"] = field(default_factory=list)


class Tagged:
    def __init__(self, text: str) -> None:
        self.text, self.bare = text, text
        self._root = _Pair("", "")
        # Outer pairs before inner ones.
        self._pairs: list[_Pair] = []
        if "</" in text:
            self._take_out_pairs()

    def questions(self, parts: list[Part]) -> list[str]:
        """Phrases whose translations will show where a pair's words went."""
        phrases = (phrase for _, pairs in self._phrases(parts) for _, phrase in pairs)
        return [question for phrase in phrases if (question := phrase.question)]

    def restore(self, parts: list[Part], answers: Mapping[str, str]) -> str:
        translation = "".join(output for _, output in parts)
        if translation == self.bare or not self._pairs:
            return self.text if self._pairs else translation
        offsets = [0, *accumulate(len(output) for _, output in parts)]
        for index, pairs in self._phrases(parts):
            # A pair needs a word for each of the innermost pairs that it holds.
            held = Counter[_Pair | None]()
            for pair, _ in reversed(pairs):
                held[pair.parent] += max(held[pair], 1)
            rooms: dict[_Pair | None, Room] = {}
            for pair, phrase in pairs:
                room = rooms.setdefault(pair.parent, Room(0, len(parts[index][1]), held[pair.parent]))
                start, end = phrase.take(room, max(held[pair], 1), answers)
                rooms[pair] = Room(start, end, held[pair])
                if not phrase.runs_in:
                    pair.placed[0] = offsets[index] + start
                if not phrase.runs_on:
                    pair.placed[1] = offsets[index] + end
        self._root.placed = [0, len(translation)]
        return _spell(self._root, translation, 0, len(translation))[0]

    def _take_out_pairs(self) -> None:
        tags, bare, length, done = _paired_tags(self.text), [""], 0, 0
        current, just_closed = self._root, False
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
                current = current.parent or self._root
            else:
                current.children.append(pair := _Pair(tag[0], "", (length, length), parent=current))
                self._pairs.append(current := pair)
        self.bare = "".join([*bare, self.text[done:]])

    def _phrases(self, parts: list[Part]) -> Iterator[tuple[int, list[tuple[_Pair, Phrase]]]]:
        """For each part in which pairs start or end, their words there. The surest come first, after their parents."""
        starts = [0, *accumulate(len(source) for source, _ in parts)]
        by_part, depths = defaultdict(list), {self._root: 0}
        for pair in self._pairs:
            start, end = pair.source
            depths[pair] = depths[pair.parent or self._root] + 1
            for index in {bisect_right(starts, start) - 1, bisect_left(starts, end) - 1}:
                by_part[index].append((pair, Phrase(*parts[index], start - starts[index], end - starts[index])))
        for index, pairs in by_part.items():
            yield index, sorted(pairs, key=lambda item: (depths[item[0]], item[1].freedom))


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


def _spell(pair: _Pair, translation: str, earliest: int, latest: int) -> tuple[str, int]:
    """The pair with its content, and where that ends. Whatever the places found, no text repeats and tags nest."""
    done = min(max(pair.placed[0], earliest), latest)
    end = min(max(pair.placed[1], done), latest)
    pieces = [translation[earliest:done], pair.opening]
    for child in sorted(pair.children, key=lambda child: child.placed):
        spelt, done = _spell(child, translation, done, end)
        pieces.append(spelt)
    return "".join([*pieces, translation[done:end], pair.closing]), end
