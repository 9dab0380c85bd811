"""Markdown: CommonMark with GitHub's extensions, front matter, and MDX."""

import re
from collections.abc import Iterator
from typing import Any

from docmt.markup.anchors import Heading, anchor_edits
from docmt.markup.dialects import TITLE_MARKS
from docmt.markup.elements import Elements
from docmt.markup.front_matter import read_front_matter
from docmt.markup.markdown_text import EMPHASES, emphasis_tag, markdown_writer
from docmt.markup.parser import Event, events
from docmt.markup.passages import Edit, Passage, PassageFile, Stretch
from docmt.markup.runs import LINK, Run
from docmt.markup.templates import stands_for_a_word
from docmt.markup.view import OPAQUE, View

_INLINE = (*EMPHASES, "Link", "Image")
_WORDS = ("Code", "InlineMath", "DisplayMath")
_TEXT_OR_OPAQUE = re.compile(b"%s|(?:(?!%s).)+" % (OPAQUE, OPAQUE))


class Markdown(PassageFile):
    is_mdx = False

    def read(self) -> None:
        self._view = View(self.source, read_front_matter(self), self.is_mdx)
        self._events, self._elements = events(self._view.text), Elements(self)
        self._headings: list[Heading] = []
        self._heading: Heading | None = None
        self._labels: list[Edit] = []
        self._write = markdown_writer(self.source)
        self._read_children(Run(self, self._write), depth=0)
        del self._view, self._events

    def edits(self, changed: list[Passage], source: str, target: str) -> Iterator[Edit]:
        yield from anchor_edits(self.source, self._headings, changed)
        yield from self._labels if changed else ()

    def _read_children(self, run: Run, depth: int) -> int | None:
        """Up to the end of the node that is open. Returns where in the source its last child ends."""
        last = None
        for event in self._events:
            role, kind, _, start, end = event
            if role == "End":
                break
            if start == end:  # A cell that its row leaves out.
                self._skip(role)
                continue
            first, last = self._view.span(start, end)
            self.check_depth(depth, first)
            if role == "Leaf":
                self._read_leaf(run, event)
            elif kind in _INLINE:
                last = self._read_inline(run, event, depth + 1)
            else:
                run.end()
                self._read_block(run, kind, first, last, depth + 1)
        return last

    def _read_block(self, run: Run, kind: str, start: int, end: int, depth: int) -> None:
        outer = len(self._elements.open)
        if kind == "CodeBlock":
            self._skip("Start")
        elif kind == "HtmlBlock":
            self._read_html(start)
        elif kind == "Heading" and not self.source.startswith(TITLE_MARKS, start):
            self._heading = heading = Heading(start, end)
            heading.end = self._read_children(run, depth) or start
            self._headings.append(heading)
            self._heading = None
        else:
            self._read_children(run, depth)
        # An element that prose leaves open ends with it. A heading that starts with a tag is a line of JSX.
        if kind in ("Paragraph", "TableCell", "Item") or (kind == "Heading" and self.source[start] != "<"):
            del self._elements.open[outer:]
        run.end()

    def _read_html(self, start: int) -> None:
        """The marks of the quotes and lists around the block are blanked out."""
        lines, done = [], start
        for role, _, _, *span in self._events:
            if role == "End":
                break
            if span[0] < span[1]:
                first, last = self._view.span(*span)
                lines += [" " * (first - done), self.source[max(first, done) : last]]
                done = last
        self._elements.read(start, "".join(lines))

    def _read_leaf(self, run: Run, event: Event) -> None:
        _, kind, value, start, end = event
        first, last = self._view.span(start, end)
        if self._heading and kind in ("Text", "Code"):
            self._heading.words += value
        if kind == "Text" and OPAQUE in self._view.text[start:end]:
            for piece in _TEXT_OR_OPAQUE.finditer(self._view.text, start, end):
                self._add_text(run, *self._view.span(*piece.span()), piece[0].decode())
        elif kind in ("Text", "SoftBreak"):
            self._add_text(run, first, last, value or " ")
        elif kind == "HardBreak":
            run.line_break(first, last)
        elif kind == "InlineHtml":
            self._elements.tag(run, first, last, in_sentence=True)
        elif kind in (*_WORDS, "FootnoteReference"):
            self._add_atom(run, first, last, is_word=kind in _WORDS)
        else:
            run.end()

    def _add_text(self, run: Run, start: int, end: int, text: str) -> None:
        if text.encode() == OPAQUE:
            code = self.source[start:end]
            if code.startswith("<"):
                self._elements.tag(run, start, end, in_sentence=True)
            else:
                self._add_atom(run, start, end, stands_for_a_word(code) and not (self._heading and code[0] == "["))
        elif self._elements.keeping:
            run.lengthen(start, end)
        else:
            # The parser leaves out the backslash of an escape, and a passage must start before it.
            is_escaped = self.source[start - 1 : start] == "\\" and not text[0].isalnum()
            run.text(start - is_escaped, end, text)

    def _add_atom(self, run: Run, start: int, end: int, is_word: bool) -> None:
        if self._elements.keeping:
            run.lengthen(start, end)
        else:
            run.atom(start, end, is_word)

    def _read_inline(self, run: Run, event: Event, depth: int) -> int:
        """Returns where in the source it ends."""
        _, kind, value, *span = event
        start, end = self._view.span(*span)
        link_type = value["link_type"] if value else ""
        end += len("[]") * (link_type == "Collapsed")
        if link_type in ("Autolink", "Email") or self._elements.keeping:
            self._skip("Start")
            self._add_atom(run, start, end, is_word=True)
        elif kind in EMPHASES:
            width = 1 + (kind == "Strong" or self.source.startswith("~~", start))
            run.open(kind, Stretch(start, start + width, emphasis_tag("Start", kind)))
            self._read_children(run, depth)
            run.close(kind, Stretch(end - width, end, emphasis_tag("End", kind)))
        elif kind == "Link":
            run.open(LINK, Stretch(start, start + 1))
            text_end = self._read_children(run, depth) or start + 1
            run.close(LINK, Stretch(text_end, end))
            self._keep_label(value, start + 1, text_end, end)
        else:
            alt = Run(self, self._write)
            self._keep_label(value, start + 2, self._read_children(alt, depth) or end, end)
            alt.end()
            run.atom(start, end, is_word=False)
        return end

    def _keep_label(self, link: dict[str, Any], text_start: int, text_end: int, end: int) -> None:
        """`[guide]` finds its target by its text, so once that is translated it has to name the old one."""
        if link["link_type"] in ("Shortcut", "Collapsed") and not re.fullmatch(r"[\W\d]*|`[^`]*`", link["id"]):
            # The parser's own label is that of the view, in which code is hidden.
            label = self.source[text_start:text_end] if OPAQUE.decode() in link["id"] else link["id"]
            self._labels.append(Edit(text_end, end, f"][{label}]"))

    def _skip(self, role: str) -> None:
        """Past the end of the node whose event had this role."""
        depth = int(role == "Start")
        while depth:
            depth += {"Start": 1, "End": -1, "Leaf": 0}[next(self._events)[0]]


class Mdx(Markdown):
    is_mdx = True
