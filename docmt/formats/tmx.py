"""TMX: a translation memory's `<tu>` units, each with a `<tuv>` per language."""

from collections.abc import Iterator
from functools import lru_cache

from lxml import etree

from docmt.formats.fields import plainest
from docmt.formats.records import Record, RecordFile
from docmt.formats.safe_xml import allowed_text, parse, serialise, stream_elements
from docmt.formats.tmx_codes import InlineCodes, fill
from docmt.languages import find_language

_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"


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
                fill(etree.SubElement(variant, f"{namespace}seg"), allowed_text(text), read[source])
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


@lru_cache(maxsize=256)
def _by_language(stated: tuple[str, ...]) -> dict[str, list[int]]:
    return plainest((language, name, number) for number, name in enumerate(stated) if (language := find_language(name)))


def _stated_language(variant: etree._Element) -> str:
    return variant.get(_LANGUAGE) or variant.get("lang", "")  # The second is TMX 1.1's.
