"""HTML pages and fragments."""

import re
from collections.abc import Iterator

from docmt.languages import find_language, is_right_to_left
from docmt.markup.elements import Elements
from docmt.markup.front_matter import read_front_matter
from docmt.markup.html_syntax import Attribute
from docmt.markup.passages import Edit, Passage, PassageFile

_ENCODING = re.compile(r"([\w.:-]+)")
_CONTENT_ENCODING = re.compile(rf"(?i)charset\s*=\s*{_ENCODING.pattern}")
_XML_ENCODING = re.compile(rf"""<\?xml[^<>]*\sencoding\s*=\s*["']{_ENCODING.pattern}""")


class Html(PassageFile):
    def read(self) -> None:
        self.elements = Elements(self)
        start = read_front_matter(self)
        self.elements.read(start, self.source[start:])

    def edits(self, changed: list[Passage], source: str, target: str) -> Iterator[Edit]:
        for name, name_end, _, attributes in self.elements.declarations:
            for key in ("lang", "xml:lang"):
                if key in attributes and (name == "html" or find_language(attributes[key].value) == source):
                    yield _set(attributes[key], target)
            if name == "html":
                yield from _root_edits(name_end, attributes, target)
        if changed and self.encoding == "utf-8":  # Any other has a byte order mark, which overrules the page.
            yield from self._encoding_edits()

    def _encoding_edits(self) -> Iterator[Edit]:
        """A page of ASCII may name any encoding, or none, but its translation is not ASCII."""
        names = [_XML_ENCODING.match(self.source)]
        for tag in self.elements.declarations:
            if charset := tag.attributes.get("charset"):
                names.append(_ENCODING.search(self.source, charset.start, charset.end))
            elif "http-equiv" in tag.attributes and (content := tag.attributes.get("content")):
                names.append(_CONTENT_ENCODING.search(self.source, content.start, content.end))
        yield from (Edit(*name.span(1), "utf-8") for name in names if name and name[1].lower() != "utf-8")
        ends = {tag.name: tag.end for tag in reversed(self.elements.declarations)}
        if not any(names) and self.source.isascii() and (place := ends.get("head", ends.get("html"))):
            yield Edit(place, place, '<meta charset="utf-8"/>')


def _root_edits(name_end: int, attributes: dict[str, Attribute], target: str) -> Iterator[Edit]:
    if "lang" not in attributes:
        yield Edit(name_end, name_end, f' lang="{target}"')
    if "dir" in attributes:
        yield _set(attributes["dir"], "rtl" if is_right_to_left(target) else "ltr")
    elif is_right_to_left(target):
        yield Edit(name_end, name_end, ' dir="rtl"')


def _set(attribute: Attribute, value: str) -> Edit:
    return Edit(attribute.start, attribute.end, value)
