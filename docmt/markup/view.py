"""The file as the parser is shown it: plain CommonMark, whatever its dialect.

Code of any kind becomes one OPAQUE character, and a directive's line becomes a heading, which is a block of its own.
"""

from bisect import bisect_right
from collections.abc import Iterator

import numpy as np
import regex

from docmt.markup.dialects import JSX_LINE, MARKDOWN, MARKDOWN_IN_HTML, MDX
from docmt.markup.parser import events

OPAQUE = "\ufdd0".encode()  # Unicode reserves it for a program's own use.
_LITERAL = ("CodeBlock", "Code", "HtmlBlock", "InlineHtml")
# Of indented blocks within one another.
_MOST_LEVELS = 8

# From which byte to which, and with what.
Replacement = tuple[int, int, bytes]


class View:
    def __init__(self, source: str, start: int, is_mdx: bool) -> None:
        """Of the source from `start` on."""
        self.text = source[start:].encode()
        begins_character = np.frombuffer(self.text, np.uint8) & 0xC0 != 0x80
        # For each byte, where what it stands for starts and ends in the source.
        self._starts = np.cumsum(begins_character, dtype=np.int32) + (start - 1)
        self._ends = self._starts + 1
        if is_mdx:
            self._show_mdx()
        else:
            self._show_markdown()

    def span(self, start: int, end: int) -> tuple[int, int]:
        """Where some bytes, at least one, stand in the source."""
        return self._starts.item(start), self._ends.item(end - 1)

    def _show_markdown(self) -> None:
        if MARKDOWN_IN_HTML.search(self.text):
            blocks = (span for role, kind, _, *span in events(self.text) if (role, kind) == ("Start", "HtmlBlock"))
            ends = (end for first, last in blocks for end in MARKDOWN_IN_HTML.finditer(self.text, first, last))
            self._replace([(end.start(), end.end(), b"\n\n") for end in ends])
        for _ in range(_MOST_LEVELS):
            matches = [*_outside_code(MARKDOWN, self.text, self.text)]
            self._replace([replacement for match in matches for replacement in _replacements(match)])
            if not any(match["indents"] for match in matches):  # Until now, their bodies read as code.
                break

    def _show_mdx(self) -> None:
        """MDX has no indented code and no HTML blocks."""
        for _ in range(_MOST_LEVELS):
            untagged = JSX_LINE.sub(lambda line: b"#".ljust(len(line[0])), self.text).replace(b"<", b"(")
            if not (indents := [*_code_indents(untagged)]):
                break
            self._replace(indents)
        matches = _outside_code(MDX, self.text, untagged)
        self._replace([replacement for match in matches for replacement in _replacements(match)])

    def _replace(self, replacements: list[Replacement]) -> None:
        texts, starts, ends, done = [], [], [], 0
        for start, end, text in [*replacements, (len(self.text), len(self.text), b"")]:
            texts += [self.text[done:start], text]
            starts += [self._starts[done:start], self._starts[start : start + 1].repeat(len(text))]
            ends += [self._ends[done:start], self._ends[end - 1 : end].repeat(len(text))]
            done = end
        self.text, self._starts, self._ends = b"".join(texts), np.concatenate(starts), np.concatenate(ends)


def _code_indents(text: bytes) -> Iterator[Replacement]:
    is_indented = False
    for role, kind, value, start, _ in events(text):
        if kind == "CodeBlock":
            is_indented = role == "Start" and value == "Indented"
        elif is_indented and (indent := regex.search(rb"(?: {1,4}|\t)\Z", text[max(start - 4, 0) : start])):
            yield start - len(indent[0]), start, b""


def _outside_code(syntax: "regex.Pattern[bytes]", text: bytes, parsed: bytes) -> Iterator[regex.Match]:
    """The matches in `text` that neither start nor end within what is code in `parsed`, which is as long."""
    edges = [edge for role, kind, _, *span in events(parsed) if kind in _LITERAL and role != "End" for edge in span]
    done = 0
    while match := syntax.search(text, done):
        if (edge := bisect_right(edges, _start(match))) % 2:
            done = edges[edge]
        elif bisect_right(edges, match.end() - 1) % 2:
            done = _start(match) + 1
        else:
            done = match.end()
            yield match


def _replacements(match: regex.Match) -> Iterator[Replacement]:
    if not match["opening"]:
        yield _start(match), match.end(), b"# " + OPAQUE if match["line"] else OPAQUE
        return
    # The body of a list item is indented as an admonition's is.
    yield _start(match), match.end("title" if match["title"] else "opening"), b"-   # " if match["indents"] else b"# "
    if match["title"]:
        yield match.start("title_end"), match.end(), b""


def _start(match: regex.Match) -> int:
    return match.start() if match["lead"] is None else match.end("lead")
