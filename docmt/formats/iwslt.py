"""IWSLT's XML, and that of NIST and CWMT, who put several references in a file."""

from pathlib import Path

from lxml import etree

from docmt.formats.base import NotACorpusError
from docmt.formats.content import Content
from docmt.formats.mteval import SETS, SYSTEM, Entry, MtevalFile, as_output
from docmt.formats.safe_xml import parse, read_segments, serialise, stream_elements, write_segments
from docmt.languages import english_name, find_language

_DOC = ("doc", "DOC")


class IwsltXml(MtevalFile):
    def __init__(self, name: str, data: bytes | Path) -> None:
        super().__init__(name)
        self._content, entries = Content(name, data), []
        for element in stream_elements(self._content, *_DOC, looking_at="seg"):
            if element.tag == "seg":
                if next(element.iterancestors(*_DOC), None) is None:
                    raise self._stray_segment(element.sourceline)
            elif (holder := _set_of(element)) is not None:
                document = read_segments(element.get("docid"), element)
                entries.append(Entry(document, holder.tag, {**holder.attrib, **element.attrib}))
        if not entries:
            raise NotACorpusError(
                f"{name} has no <doc> in a <srcset>, <refset> or <tstset>. Give IWSLT's XML, WMT's XML or TMX."
            )
        self._hold_entries(entries)

    def translated(self, translations: list[list[str]], source: str, target: str) -> str:
        root = parse(self._content)
        docs = [doc for doc in root.iter(*_DOC) if _set_of(doc) is not None]
        for number, texts in zip(self._numbers[self._version(source)], translations, strict=True):
            write_segments(doc := docs[number], texts)
            if "sysid" in doc.attrib:
                doc.set("sysid", SYSTEM)
            holder = _set_of(doc)
            attributes = as_output(holder.attrib, _spelt(source), _spelt(target))
            holder.tag = "tstset"
            holder.attrib.clear()
            holder.attrib.update(attributes)
        return serialise(root)


def _set_of(doc: etree._Element) -> etree._Element:
    return next(doc.iterancestors(*SETS), None)


def _spelt(language: str) -> str:
    """IWSLT names its languages, where a name says all that the tag does."""
    name = english_name(language).lower()
    return name if find_language(name) == language else language
