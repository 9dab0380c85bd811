"""TMX: a translation memory's `<tu>` units, each with a `<tuv>` per language.

An inline code, which stands for the markup of the original file, is read as a placeholder such as `{1}`.
So are the start and the end of a `<hi>`, whose text is the segment's own.
"""

import re
from collections import Counter
from collections.abc import Iterator
from copy import deepcopy
from functools import lru_cache
from itertools import count
from typing import NamedTuple

from lxml import etree

from docmt.formats.fields import plainest
from docmt.formats.records import Record, RecordFile
from docmt.formats.safe_xml import allowed_text, parse, serialise, stream_elements
from docmt.languages import find_language

_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
_CODES = {"bpt", "ept", "it", "ph", "ut"}
_PLACEHOLDER = re.compile(r"(\{\d+\})")


class Code(NamedTuple):
    # The element's name, or `/hi` for the end of a `<hi>`.
    kind: str
    element: etree._Element


class Tmx(RecordFile):
    def records(self) -> Iterator[Record]:
        for unit in stream_elements(self._content, "{*}tu"):
            fields = {prop.get("type", ""): prop.text for prop in unit.iterchildren("{*}prop")} | dict(unit.attrib)
            codes, variants = InlineCodes(unit), self._variants(unit)
            texts = {language: [codes.read(found[0])[0]] for language, found in variants.items()}
            yield Record(unit.sourceline, texts, fields)

    def translated(self, translations: list[list[str]], source: str, target: str) -> str:
        root = parse(self._content)
        for unit, [text] in zip(list(root.iter("{*}tu")), self._deal(translations, source), strict=True):
            variants, codes = self._variants(unit), InlineCodes(unit)
            # In the order of reading, so that the placeholders have the same numbers.
            read = {language: codes.read(found[0])[1] for language, found in variants.items()}
            if source in variants:
                namespace = unit.tag.removesuffix("tu")
                variant = etree.SubElement(unit, f"{namespace}tuv", {_LANGUAGE: target})
                _fill(etree.SubElement(variant, f"{namespace}seg"), allowed_text(text), read[source])
                if len({_stated_language(other).lower() for other in variants.get(target, [])}) == 1:
                    variant.set(_LANGUAGE, _stated_language(variants[target][0]))
                    unit.replace(variants[target][0], variant)
        return serialise(root)

    def _variants(self, unit: etree._Element) -> dict[str, list[etree._Element]]:
        """Each language's `<tuv>`s with the plainest code. Two regions of it are rivals."""
        variants = list(unit.iterchildren("{*}tuv"))
        stated = tuple(map(_stated_language, variants))
        for language, numbers in (found := _by_language(stated)).items():
            if len(numbers) > 1 and len(names := dict.fromkeys(stated[number].lower() for number in numbers)) > 1:
                self.rivals[language] = list(names)
        return {language: [variants[number] for number in numbers] for language, numbers in found.items()}


class InlineCodes:
    """Numbers a unit's codes, so that a code has the same placeholder in every language."""

    def __init__(self, unit: etree._Element) -> None:
        self._placeholders: dict[tuple[str, str, int], str] = {}
        self._unused = _unused_placeholders(unit)

    def read(self, variant: etree._Element) -> tuple[str, dict[str, Code]]:
        """The text, and the code that each of its placeholders stands for."""
        segment = next(variant.iterchildren("{*}seg"), None)
        if segment is None or not len(segment):
            return "" if segment is None else segment.text or "", {}
        parts, codes = [], {}
        seen: Counter[tuple[str, str]] = Counter()
        opened: dict[str | None, str] = {}
        for part in _parts(segment):
            if isinstance(part, Code):
                # `x` matches codes across languages, and `i` matches a closing code to its opening one.
                kind, element = part
                identity = element.get("x") or ("".join(element.itertext()) if kind in _CODES else "")
                if kind in ("bpt", "ept"):
                    identity = opened.setdefault(element.get("i"), identity)
                seen[kind, identity] += 1
                key = kind, identity, seen[kind, identity]
                if key not in self._placeholders:
                    self._placeholders[key] = next(self._unused)
                codes[self._placeholders[key]] = part
                part = self._placeholders[key]
            parts.append(part)
        return "".join(parts), codes


def _unused_placeholders(unit: etree._Element) -> Iterator[str]:
    written = set(_PLACEHOLDER.findall("".join(unit.itertext())))
    yield from (placeholder for number in count(1) if (placeholder := f"{{{number}}}") not in written)


@lru_cache(maxsize=256)
def _by_language(stated: tuple[str, ...]) -> dict[str, list[int]]:
    return plainest((language, name, number) for number, name in enumerate(stated) if (language := find_language(name)))


def _stated_language(variant: etree._Element) -> str:
    return variant.get(_LANGUAGE) or variant.get("lang", "")  # The second is TMX 1.1's.


def _parts(element: etree._Element) -> Iterator[str | Code]:
    """Text and inline codes, in order."""
    yield element.text or ""
    for child in element:
        if isinstance(child.tag, str):  # Not a comment.
            kind = etree.QName(child).localname
            if kind in _CODES:
                yield Code(kind, child)
            else:
                yield from [Code("hi", child), *_parts(child), Code("/hi", child)] if kind == "hi" else _parts(child)
        yield child.tail or ""


def _fill(segment: etree._Element, text: str, codes: dict[str, Code]) -> None:
    """An end without its `<hi>` is passed over, and a `<hi>` without its end runs to the segment's."""
    holder = segment
    for part in _PLACEHOLDER.split(text):
        kind, element = codes.get(part, (None, None))
        if element is None:
            if (last := next(holder.iterchildren(reversed=True), None)) is None:
                holder.text = (holder.text or "") + part
            else:
                last.tail = (last.tail or "") + part
        elif kind == "hi":
            holder = etree.SubElement(holder, element.tag, element.attrib)
        elif kind == "/hi":
            holder = holder if holder is segment else holder.getparent()
        else:
            holder.append(code := deepcopy(element))
            code.tail = None
