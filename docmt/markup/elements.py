"""What HTML's tags mean for translation, in a page or within Markdown."""

import html
from functools import partial
from typing import NamedTuple

import regex

from docmt.markup.html_syntax import Attribute, Tokens, find_attributes
from docmt.markup.passages import Markup, PassageFile, Stretch
from docmt.markup.runs import Run
from docmt.markup.templates import TEMPLATE, stands_for_a_word


def _names(listing: str) -> set[str]:
    return set(listing.split())


_INLINE = _names(
    "a abbr acronym b bdi bdo big cite code data del dfn em font i img ins kbd mark math nobr q s samp small"
)
_INLINE |= _names("button label meter output picture progress rb rp rt rtc ruby slot source span strike strong sub sup")
_INLINE |= _names("svg time tt u var wbr")
_EMPTY = _names("area base br col embed hr img input link meta param source track wbr")
_KEPT = _names("code kbd math pre rp rt samp script style svg textarea tt var")
# What is kept stands for a word of its sentence, except for pictures and a ruby's pronunciation.
_WORDLESS = _names("rp rt svg")
# An element whose end tag may be left out, and the tags that then end it. Any block ends a paragraph.
_ENDED_BY = {"li": {"li"}, "option": {"option"}, "tr": {"tr"}}
_ENDED_BY |= dict.fromkeys(("dd", "dt"), _names("dd dt")) | dict.fromkeys(("td", "th"), _names("td th tr"))
_PROSE_ATTRIBUTES = _names("abbr alt label placeholder title")
_PROSE_ATTRIBUTES |= {
    f"aria-{name}" for name in ("description", "label", "placeholder", "roledescription", "valuetext")
}
_PROSE_METADATA = _names("description og:description og:title twitter:description twitter:title")
# As deep as browsers go.
_DEEPEST_ELEMENT = 512

_TAG = regex.compile(r"<(/?)([A-Za-z][^\s/>]*)")
_EDGE_OR_WORDS = regex.compile(r"(?s)\S(?:.*\S)?|\s+")


class StartTag(NamedTuple):
    name: str
    name_end: int
    end: int
    attributes: dict[str, Attribute]


class Elements:
    """The elements that are open, as the tags go by."""

    def __init__(self, file: PassageFile) -> None:
        self.file = file
        # Each one's name, and whether its text is kept as it is.
        self.open: list[tuple[str, bool]] = []
        # Those that may state a language or an encoding.
        self.declarations: list[StartTag] = []
        self._ever_closed = {name.lower() for name in regex.findall(r"</([^\s<>]+)", file.source)}

    @property
    def keeping(self) -> bool:
        return bool(self.open) and self.open[-1][1]

    def read(self, start: int, text: str) -> None:
        """HTML that stands at `start` in the file."""
        run = Run(self.file, write_html)
        for first, last, is_text in Tokens(TEMPLATE.sub(lambda template: "x" * len(template[0]), text)):
            if not is_text:
                self.tag(run, start + first, start + last)
            elif self.keeping:
                run.lengthen(start + first, start + last)
            else:
                # Apart from the words, as in Markdown the spaces at an edge may stand for the marks of a quote.
                for part in _EDGE_OR_WORDS.finditer(text, first, last):
                    _add_text(run, start + part.start(), part[0])
        run.end()

    def tag(self, run: Run, start: int, end: int, in_sentence: bool = False) -> None:
        """`in_sentence` makes any element an inline one. Comments and declarations count as tags."""
        source = self.file.source
        if not (match := _TAG.match(source, start, end)):
            (run.lengthen if self.keeping else partial(run.atom, is_word=False))(start, end)
            return
        is_end, name = bool(match[1]), match[2].lower()
        is_inline = name in _INLINE or "-" in name or in_sentence
        is_empty = name in _EMPTY or source.endswith("/>", start, end)
        if not self.keeping and name == "br":
            run.line_break(start, end)
            return
        if in_sentence and not (is_empty or self.keeping or name in self._ever_closed):
            run.atom(start, end, is_word=True)  # As in Vec<T>.
            return
        if not is_end:
            self._imply_ends(name, is_inline)
        was_keeping = self.keeping
        if is_end:
            self._close(name)
        else:
            self._start(name, match.end(), end, is_empty)

        if is_end and self.keeping and not was_keeping:  # The end of an island of translate="yes".
            run.end()
        elif was_keeping and (self.keeping or (is_end and is_inline)):
            run.lengthen(start, end)
        elif was_keeping or not is_inline:
            run.end()
        elif is_empty or self.keeping:
            run.atom(start, end, is_word=self.keeping and name not in _WORDLESS)
        else:
            (run.close if is_end else run.open)(name, Stretch(start, end))

    def _imply_ends(self, name: str, is_inline: bool) -> None:
        for depth in reversed(range(0 if is_inline else len(self.open))):
            if (other := self.open[depth][0]) in _INLINE:
                continue
            if not (name in _ENDED_BY.get(other, ()) or (other == "p" and name not in _EMPTY)):
                break
            del self.open[depth:]

    def _close(self, name: str) -> None:
        for depth in reversed(range(len(self.open))):
            if self.open[depth][0] == name:
                del self.open[depth:]
                break

    def _start(self, name: str, name_end: int, end: int, is_empty: bool) -> None:
        attributes = dict(find_attributes(self.file.source, name_end, end))
        values = {key: attribute.value.lower() for key, attribute in attributes.items()}
        refuses = values.get("translate") == "no" or "notranslate" in values.get("class", "").split()
        is_kept = refuses or (self.keeping and values.get("translate") not in ("yes", ""))
        if name in ("html", "head", "meta") or "lang" in attributes:
            self.declarations.append(StartTag(name, name_end, end, attributes))
        prose = set(_PROSE_ATTRIBUTES)
        if name == "meta" and values.get("name", values.get("property")) in _PROSE_METADATA:
            prose.add("content")
        if name == "input" and values.get("type") in ("button", "reset", "submit"):
            prose.add("value")
        for key, attribute in attributes.items():
            if not is_kept and key in prose:
                run = Run(self.file, partial(_write_attribute, attribute.quote))
                _add_text(run, attribute.start, attribute.value)
                run.end()
        if not is_empty:
            self.open.append((name, is_kept or name in _KEPT))
            self.file.check_depth(len(self.open), name_end, _DEEPEST_ELEMENT)


def write_html(pieces: list[str | Markup], quote: bool = False) -> str:
    return "".join(html.escape(piece, quote) if isinstance(piece, str) else piece.raw for piece in pieces)


def _write_attribute(quote: str, pieces: list[str | Markup]) -> str:
    value = write_html(pieces, quote=True)
    return value if quote else f'"{value}"'


def _add_text(run: Run, start: int, text: str) -> None:
    done = 0
    for template in TEMPLATE.finditer(text):
        run.text(start + done, start + template.start(), html.unescape(text[done : template.start()]))
        run.atom(start + template.start(), start + template.end(), stands_for_a_word(template[0]))
        done = template.end()
    run.text(start + done, start + len(text), html.unescape(text[done:]))
