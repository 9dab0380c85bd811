"""What site generators add to Markdown. The parser is given a view of the file in which that is plain CommonMark.

Code of any kind becomes one OPAQUE character, and a directive's line becomes a heading, which is a block of its own.
"""

from bisect import bisect_right
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyromark
import regex
from pyromark import Options

from docmt.markup.templates import BRACES

OPAQUE = "\ufdd0".encode()  # Unicode reserves it for a program's own use.
_OPTIONS = Options.ENABLE_TABLES | Options.ENABLE_STRIKETHROUGH | Options.ENABLE_TASKLISTS | Options.ENABLE_GFM
_OPTIONS |= Options.ENABLE_FOOTNOTES | Options.ENABLE_MATH
_LITERAL = ("CodeBlock", "Code", "InlineMath", "DisplayMath", "HtmlBlock", "InlineHtml")
_MOST_INDENTS = 8

_LINE_START, _LINE_END = r"^(?P<lead>[ \t>]*+)", r"(?=[ \t]*\r?$)"
_JSX = rf"""</?(?:[A-Za-z][\w.:-]*+(?:\s(?:[^<>{{}}"'`]++|"[^"`]*+"|'[^'`]*+'|{BRACES})*+)?/?)?>|<!--[^<>]*+>"""
_ESM = rf"(?:import|export)\s(?:[^{{\n]++|{BRACES}|\n(?!\s*\n))*+"
_HIGHLIGHTED = r"\{% *highlight(?:[^{]++|\{(?!% *(?:end)?highlight))*+\{% *endhighlight *%\}"
_INLINE = rf"(?<!\\)(?:{BRACES}|\$\$[^$]++\$\$|\[\[[^][\n]++\]\](?![(\[]))|\\\\\(.{{1,500}}?\\\\\)"
_EMOJI_NAME = r"(?<![\w:]):[a-z][a-z0-9_+-]*+:(?![\w:])"


def _syntax(line: str, inline: str) -> regex.Pattern[bytes]:
    lines = [
        r"(?P<container>:{3,}+ *+[\w-]*+)(?:(?P<bracket>\[).*(?P<bracket_end>\]))?",
        r"(?P<admonition>(?:!!!|\?\?\?\+?|===) [\w -]*+)(?:(?P<quote>\").*(?P<quote_end>\"))?" + _LINE_END,
        rf"(?P<line>{line}|<<< .*|{_HIGHLIGHTED}|(?=\{{[%#:/]|\{{\{{[<%]){BRACES}){_LINE_END}",
    ]
    return regex.compile(rf"(?m){_LINE_START}(?:{'|'.join(lines)})|{inline}|{_INLINE}|{_EMOJI_NAME}".encode())


_MARKDOWN, _MDX = _syntax("(?!)", "(?!)"), _syntax(f"{_ESM}|{_JSX}", rf"(?<!\\)(?:{_JSX})")
_JSX_LINE = regex.compile(rf"(?m){_LINE_START}\K(?:{_JSX}){_LINE_END}".encode())

# A node's start or end, or a leaf: what kind, with what value, and from which byte to which.
Event = tuple[str, str, Any, int, int]


def events(text: bytes) -> Iterator[Event]:
    for event, span in pyromark.events_with_range(text.decode(), options=_OPTIONS):
        role, (kind, value) = "Leaf", _entry(event)
        if kind in ("Start", "End"):
            role, (kind, value) = kind, _entry(value)
        yield role, kind, value, span["start"], span["end"]


def _entry(variant: Any) -> tuple[str, Any]:
    return (variant, None) if isinstance(variant, str) else next(iter(variant.items()))


class View:
    def __init__(self, source: str, start: int, is_mdx: bool) -> None:
        """Of the source from `start` on."""
        self.text = source[start:].encode()
        begins_character = np.frombuffer(self.text, np.uint8) & 0xC0 != 0x80
        # For each byte, where what it stands for starts and ends in the source.
        self._starts = np.cumsum(begins_character, dtype=np.int32) + (start - 1)
        self._ends = self._starts + 1
        if is_mdx:
            self._replace(_syntax_in(self._dedent(), self.text, _MDX))
        else:
            self._replace(_syntax_in(self.text, self.text, _MARKDOWN))

    def span(self, start: int, end: int) -> tuple[int, int]:
        """Where some bytes, at least one, stand in the source."""
        return self._starts.item(start), self._ends.item(end - 1)

    def _dedent(self) -> bytes:
        """MDX has no indented code and no HTML blocks. Returns the text without the tags that would start those."""
        for _ in range(_MOST_INDENTS):
            untagged = _JSX_LINE.sub(lambda line: b"#".ljust(len(line[0])), self.text).replace(b"<", b"(")
            indents, is_indented = [], False
            for role, kind, value, start, _end in events(untagged):
                if kind == "CodeBlock":
                    is_indented = role == "Start" and value == "Indented"
                elif is_indented and (indent := regex.search(rb"(?: {1,4}|\t)\Z", untagged[max(start - 4, 0) : start])):
                    indents.append((start - len(indent[0]), start, b""))
            if not indents:
                break
            self._replace(indents)
        return untagged

    def _replace(self, replacements: list[tuple[int, int, bytes]]) -> None:
        texts, starts, ends, done = [], [], [], 0
        for start, end, text in [*replacements, (len(self.text), len(self.text), b"")]:
            texts += [self.text[done:start], text]
            starts += [self._starts[done:start], self._starts[start : start + 1].repeat(len(text))]
            ends += [self._ends[done:start], self._ends[end - 1 : end].repeat(len(text))]
            done = end
        self.text, self._starts, self._ends = b"".join(texts), np.concatenate(starts), np.concatenate(ends)


def _syntax_in(parsed: bytes, text: bytes, syntax: regex.Pattern[bytes]) -> list[tuple[int, int, bytes]]:
    """The replacements for `text`, outside what is code in `parsed`, which has the same length."""
    edges = [edge for role, kind, _, *span in events(parsed) if kind in _LITERAL and role != "End" for edge in span]
    replacements, done = [], 0
    while match := syntax.search(text, done):
        start = match.start() if match["lead"] is None else match.end("lead")
        if (edge := bisect_right(edges, start)) % 2 and not match[0].startswith(b"$$"):
            done = edges[edge]
        elif match["container"] or match["admonition"]:
            # An admonition's body is indented, as a list item's is.
            name, marker = ("container", b"# ") if match["container"] else ("admonition", b"-   # ")
            title = "bracket" if match["bracket"] else "quote" if match["quote"] else None
            replacements.append((start, done := match.end(title or name), marker))
            if title:
                replacements.append((match.start(f"{title}_end"), match.end(), b""))
                done = match.end()
        elif bisect_right(edges, match.end() - 1) % 2 and not match[0].endswith(b"$$"):
            done = start + 1
        else:
            replacements.append((start, done := match.end(), b"# " + OPAQUE if match["line"] else OPAQUE))
    return replacements
