"""From a run of text and inline markup, such as a paragraph, to the passages that are translated."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from docmt.markup.passages import Passage, PassageFile, Stretch, Write, token_names

_SPACES = " \t\r\n\f"
_SPACE_RUN = re.compile(f"[{_SPACES}]+")
_LETTER = re.compile(r"[^\W\d_]")
# The names of pairs that stand for themselves where no words are beside them, as in a menu. So do custom elements.
LINK, _CONTROLS = "a", ("a", "button", "label")
_GOES_ON = re.compile(r"[\s>]*(?=[^\W\d_])")


@dataclass
class _Node:
    # word: markup that the sentence reads as a word, such as code.  void: markup that is no part of its grammar.
    kind: Literal["text", "word", "void", "pair"]
    start: int
    end: int
    # A text's characters, or a pair's name.
    text: str = ""
    children: list["_Node"] = field(default_factory=list)
    # A pair's two marks. One that lies beyond the run is empty.
    marks: list[Stretch] = field(default_factory=list)

    @property
    def has_letters(self) -> bool:
        return bool(_LETTER.search(self.text)) if self.kind == "text" else any(n.has_letters for n in self.children)


class Run:
    """Takes the pieces in order, by their offsets in the file. What lies between two is dropped from a translation."""

    def __init__(self, file: PassageFile, write: Write) -> None:
        self.file, self.write = file, write
        self._open = [_Node("pair", 0, 0)]

    def text(self, start: int, end: int, text: str) -> None:
        self._open[-1].children.append(_Node("text", start, end, text))

    def atom(self, start: int, end: int, is_word: bool) -> None:
        self._open[-1].children.append(_Node("word" if is_word else "void", start, end))

    def lengthen(self, start: int, end: int) -> None:
        """Add to the atom that came last."""
        if (nodes := self._open[-1].children) and nodes[-1].kind in ("word", "void"):
            nodes[-1].end = end
        else:
            self.atom(start, end, is_word=False)

    def open(self, name: str, mark: Stretch) -> None:
        self.file.check_depth(len(self._open), mark.start)
        self._open[-1].children.append(pair := _Node("pair", mark.start, mark.end, name, marks=[mark]))
        self._open.append(pair)

    def close(self, name: str, mark: Stretch) -> None:
        if not any(pair.text == name for pair in self._open[1:]):
            self.end()  # It was opened in an earlier run, and what follows must not move into it.
            return
        while self._open[-1].text != name:
            self._close_unclosed()
        self._close(mark)

    def line_break(self, start: int, end: int) -> None:
        """It ends the sentence, unless a small letter follows. Then it goes before the words that it preceded."""
        gap = _GOES_ON.match(self.file.source, end)
        if not (gap and self.file.source[gap.end()].islower()):
            self.end()
            return
        if self._open[-1].text == "br":
            self._close_unclosed()
        elif any(pair.text == "br" for pair in self._open):
            self.end()
        self.text(start, start, " ")
        self.open("br", Stretch(start, gap.end()))

    def end(self) -> None:
        while len(self._open) > 1:
            self._close_unclosed()
        nodes, self._open[0].children = self._open[0].children, []
        self._collect(nodes)

    def _close(self, mark: Stretch) -> None:
        pair = self._open.pop()
        pair.marks.append(mark)
        pair.end = mark.end
        if all(node.kind == "void" or _is_space(node) for node in pair.children):
            pair.kind, pair.children = "void", []

    def _close_unclosed(self) -> None:
        pair = self._open[-1]
        pair.marks[0] = pair.marks[0]._replace(as_html="")
        end = pair.children[-1].end if pair.children else pair.end
        self._close(Stretch(end, end))

    def _collect(self, nodes: list[_Node]) -> None:
        worded = [node for node in nodes if node.has_letters]
        # Markup around the whole says nothing to the model, and a row of links is no sentence.
        if all(
            node.kind == "pair" and (len(worded) == 1 or node.text in _CONTROLS or "-" in node.text) for node in worded
        ):
            for pair in worded:
                self._collect(pair.children)
            return
        inner = [index for index, node in enumerate(nodes) if node.kind != "void" and not _is_space(node)]
        nodes = nodes[inner[0] : inner[-1] + 1]
        start, end = nodes[0].start, nodes[-1].end
        raw = self.file.source[start:end]
        start, end = start + len(raw) - len(raw.lstrip(_SPACES)), start + len(raw.rstrip(_SPACES))
        markup: dict[str, Stretch] = {}
        segment = _SPACE_RUN.sub(" ", _spell(nodes, token_names("".join(_texts(nodes))), markup)).strip(" ")
        self.file.passages.append(Passage(start, end, segment, markup, self.write))


def _is_space(node: _Node) -> bool:
    return node.kind == "text" and not node.text.strip(_SPACES)


def _texts(nodes: list[_Node]) -> Iterator[str]:
    for node in nodes:
        yield from [node.text] if node.kind == "text" else _texts(node.children)


def _spell(nodes: list[_Node], names: Iterator[str], markup: dict[str, Stretch]) -> str:
    """The nodes as a segment. `markup` is given what its tokens stand for."""
    parts = []
    for node in nodes:
        if node.kind == "text":
            parts.append(node.text)
        elif node.kind == "pair":
            opening, closing = f"<{(name := next(names))}>", f"</{name}>"
            markup[opening], markup[closing] = node.marks
            parts += [opening, _spell(node.children, names, markup), closing]
        else:
            parts.append(token := ("{{{}}}" if node.kind == "word" else "<{}/>").format(next(names)))
            markup[token] = Stretch(node.start, node.end)
    return "".join(parts)
