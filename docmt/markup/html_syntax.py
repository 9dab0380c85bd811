"""Where the texts, tags and attributes of HTML lie."""

from collections.abc import Iterator
from dataclasses import dataclass
from html.parser import HTMLParser

import regex

_ATTRIBUTE = regex.compile(r"""(?<=[\s"'/])([^\s"'=/<>]++)\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|([^\s>]*+))""")


@dataclass(frozen=True)
class Attribute:
    value: str
    # Of the value, within any quotes.
    start: int
    end: int
    quote: str


def find_attributes(source: str, start: int, end: int) -> Iterator[tuple[str, Attribute]]:
    for match in _ATTRIBUTE.finditer(source, start, end):
        form = match.lastindex or 0
        quote = {2: '"', 3: "'"}.get(form, "")
        if quote or not match[form].startswith("{"):  # That is JSX's code.
            yield match[1].lower(), Attribute(match[form], match.start(form), match.end(form), quote)


class Tokens(HTMLParser):
    """Where each text and each piece of markup starts and ends."""

    def __init__(self, text: str) -> None:
        super().__init__()
        self._line_starts = [0, *(match.end() for match in regex.finditer("\n", text))]
        self._starts: list[tuple[int, bool]] = []
        self.feed(text.replace("<![", "<!x"))  # Browsers read that as a comment; the parser may fail on it.
        # What the parser still waits on is text, or else a tag that never ends, which browsers drop.
        self._note(is_text=not regex.match("<[A-Za-z/!?]", self.rawdata))
        self._starts.append((len(text), False))

    def __iter__(self) -> Iterator[tuple[int, int, bool]]:
        for (start, is_text), (end, _) in zip(self._starts, self._starts[1:], strict=False):
            if start < end:
                yield start, end, is_text

    def handle_data(self, data: str) -> None:
        self._note(is_text=True)

    def _markup(self, *_: object, **__: object) -> None:
        self._note(is_text=False)

    handle_starttag = handle_startendtag = handle_endtag = _markup
    handle_comment = handle_decl = handle_pi = unknown_decl = _markup

    def _note(self, is_text: bool) -> None:
        line, column = self.getpos()
        if not (is_text and self._starts and self._starts[-1][1]):
            self._starts.append((self._line_starts[line - 1] + column, is_text))
