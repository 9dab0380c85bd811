"""TMX: a translation memory's `<tu>` units, each with a `<tuv>` per language."""

from collections.abc import Iterator
from functools import cached_property, lru_cache

from lxml import etree

from docmt.formats.fields import Regions, plainest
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
                present = [*map(_stated_language, variants.get(target, []))]
                code = self._target_field(target, present, target)
                variant = etree.SubElement(unit, f"{namespace}tuv", {_LANGUAGE: code})
                fill(etree.SubElement(variant, f"{namespace}seg"), allowed_text(text), read[source])
                if code in present:
                    unit.replace(variants[target][present.index(code)], variant)
        return serialise(root)

    def _variants(self, unit: etree._Element) -> dict[str, list[etree._Element]]:
        """Each language's `<tuv>`s with the plainest code. Two regions of it are rivals."""
        variants = list(unit.iterchildren("{*}tuv"))
        stated = tuple(map(_stated_language, variants))
        for language, numbers in (found := _by_language(stated, self._held_regions)).items():
            if len(numbers) > 1 and len(names := dict.fromkeys(stated[number].lower() for number in numbers)) > 1:
                self.rivals[language] = list(names)
        return {language: [variants[number] for number in numbers] for language, numbers in found.items()}

    @cached_property
    def _held_regions(self) -> Regions:
        """The user's, if any unit has them. A memory often has each region's text in units of its own."""
        units = stream_elements(self._content, "{*}tu") if self._regions.tags else ()
        stated = {_stated_language(variant) for unit in units for variant in unit.iterchildren("{*}tuv")}
        return Regions.named_in(*filter(self._regions.matches, stated))


@lru_cache(maxsize=256)
def _by_language(stated: tuple[str, ...], regions: Regions) -> dict[str, list[int]]:
    return plainest(stated, lambda code: None if regions.excludes(code) else find_language(code), regions)


def _stated_language(variant: etree._Element) -> str:
    return variant.get(_LANGUAGE) or variant.get("lang", "")  # The second is TMX 1.1's.
