"""HTML pages and fragments."""

import re
from collections.abc import Iterator

from docmt.languages import find_language, is_right_to_left
from docmt.markup.elements import Attribute, Elements
from docmt.markup.front_matter import read_front_matter
from docmt.markup.passages import Edit, Passage, PassageFile

_CHARSET = re.compile(r"(?i)(?<=charset=)(?!utf-)[\w-]+")


class Html(PassageFile):
    def read(self) -> None:
        self.elements = Elements(self)
        start = read_front_matter(self)
        self.elements.read(start, self.source[start:])

    def edits(self, changed: list[Passage], source: str, target: str) -> Iterator[Edit]:
        for name, name_end, attributes in self.elements.declarations:
            for key in ("lang", "xml:lang"):
                if key in attributes and (name == "html" or find_language(attributes[key].value) == source):
                    yield _set(attributes[key], target)
            if name == "html":
                yield from _root_edits(name_end, attributes, target)
            # A page of ASCII may name any encoding, but its translation is not ASCII.
            if (charset := attributes.get("charset")) and not charset.value.lower().startswith("utf-"):
                yield _set(charset, "utf-8")
            if "http-equiv" in attributes and (content := attributes.get("content")):
                yield _set(content, _CHARSET.sub("utf-8", content.value))


def _root_edits(name_end: int, attributes: dict[str, Attribute], target: str) -> Iterator[Edit]:
    if "lang" not in attributes:
        yield Edit(name_end, name_end, f' lang="{target}"')
    if "dir" in attributes:
        yield _set(attributes["dir"], "rtl" if is_right_to_left(target) else "ltr")
    elif is_right_to_left(target):
        yield Edit(name_end, name_end, ' dir="rtl"')


def _set(attribute: Attribute, value: str) -> Edit:
    return Edit(attribute.start, attribute.end, value)
