"""TMX: a translation memory's `<tu>` units, each with a `<tuv>` per language.

An inline code, which stands for the markup of the original file, is read as a placeholder such as `{1}`.
"""

import re
from collections import Counter
from collections.abc import Iterator
from copy import deepcopy
from itertools import count

from lxml import etree

from docmt.formats.records import Record, RecordFile
from docmt.formats.safe_xml import allowed_text, parse, serialise, stream_elements
from docmt.languages import find_language

_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
_CODES = {"bpt", "ept", "it", "ph", "ut"}
_PLACEHOLDER = re.compile(r"(\{\d+\})")


class Tmx(RecordFile):
    def records(self) -> Iterator[Record]:
        for unit in stream_elements(self._content, "{*}tu"):
            fields = {prop.get("type", ""): prop.text for prop in unit.iterchildren("{*}prop")} | dict(unit.attrib)
            codes = InlineCodes(unit)
            texts = {language: [codes.read(variant)[0]] for language, variant in _variants(unit).items()}
            yield Record(unit.sourceline, texts, fields)

    def translated(self, translations: list[list[str]], source: str, target: str) -> str:
        root = parse(self._content)
        for unit, [text] in zip(list(root.iter("{*}tu")), self._deal(translations, source), strict=True):
            variants, codes = _variants(unit), InlineCodes(unit)
            # In the order of reading, so that the placeholders have the same numbers.
            elements = {language: codes.read(variant)[1] for language, variant in variants.items()}
            if source in variants:
                namespace = unit.tag.removesuffix("tu")
                variant = etree.SubElement(unit, f"{namespace}tuv", {_LANGUAGE: target})
                _fill(etree.SubElement(variant, f"{namespace}seg"), allowed_text(text), elements[source])
                if target in variants:
                    variant.set(_LANGUAGE, _stated_language(variants[target]))
                    unit.replace(variants[target], variant)
        return serialise(root)


class InlineCodes:
    """Numbers a unit's codes, so that a code has the same placeholder in every language."""

    def __init__(self, unit: etree._Element) -> None:
        self._placeholders: dict[tuple[str, str, int], str] = {}
        self._unused = (f"{{{number}}}" for number in count(1) if f"{{{number}}}" not in "".join(unit.itertext()))

    def read(self, variant: etree._Element) -> tuple[str, dict[str, etree._Element]]:
        """The text, and the element that each of its placeholders stands for."""
        parts, elements = [], {}
        seen: Counter[tuple[str, str]] = Counter()
        opened: dict[str | None, str] = {}
        for part in _parts(variant.find("{*}seg")):
            if not isinstance(part, str):
                # `x` matches codes across languages, and `i` matches a closing code to its opening one.
                kind, identity = etree.QName(part).localname, part.get("x") or "".join(part.itertext())
                if kind in ("bpt", "ept"):
                    identity = opened.setdefault(part.get("i"), identity)
                seen[kind, identity] += 1
                code = kind, identity, seen[kind, identity]
                if code not in self._placeholders:
                    self._placeholders[code] = next(self._unused)
                elements[self._placeholders[code]] = part
                part = self._placeholders[code]
            parts.append(part)
        return "".join(parts), elements


def _variants(unit: etree._Element) -> dict[str, etree._Element]:
    """Of two regions of one language, the first."""
    variants: dict[str, etree._Element] = {}
    for variant in unit.iterchildren("{*}tuv"):
        if language := find_language(_stated_language(variant)):
            variants.setdefault(language, variant)
    return variants


def _stated_language(variant: etree._Element) -> str:
    return variant.get(_LANGUAGE) or variant.get("lang", "")  # The second is TMX 1.1's.


def _parts(element: etree._Element | None) -> Iterator[str | etree._Element]:
    """Text and inline codes, in order. The text within a `<hi>` is the segment's own."""
    if element is not None:
        yield element.text or ""
        for child in element:
            if isinstance(child.tag, str):  # Not a comment.
                yield from [child] if etree.QName(child).localname in _CODES else _parts(child)
            yield child.tail or ""


def _fill(segment: etree._Element, text: str, elements: dict[str, etree._Element]) -> None:
    segment.text = ""
    for part in _PLACEHOLDER.split(text):
        if part in elements:
            segment.append(deepcopy(elements[part]))
            segment[-1].tail = ""
        elif len(segment):
            segment[-1].tail += part
        else:
            segment.text += part
