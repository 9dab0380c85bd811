"""IWSLT's XML: a `<srcset>`, `<refset>` or `<tstset>` of `<doc>` elements that hold `<seg>` elements."""

import re
from copy import deepcopy

from lxml import etree

from docmt.document import Document
from docmt.errors import UserError
from docmt.formats.base import CorpusFile
from docmt.languages import english_name, find_language

_SETS = ("srcset", "refset", "tstset")
_NOT_ALLOWED_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


class IwsltXml(CorpusFile):
    def __init__(self, name: str, data: bytes) -> None:
        super().__init__(name)
        try:
            self.root = etree.fromstring(data, etree.XMLParser(resolve_entities="internal", no_network=True))
        except etree.XMLSyntaxError as error:
            raise UserError(f"{name}:{error.lineno}: not well-formed XML ({error.msg}). Repair the file.") from error
        sets = list(self.root.iter(*_SETS))
        if len(sets) != 1:
            raise UserError(
                f"{name} has {len(sets)} <srcset>, <refset> or <tstset> elements, and IWSLT XML has one. "
                "Give each set a file of its own, or convert the text to JSONL."
            )
        for segment in self.root.iter("seg"):
            if next(segment.iterancestors("doc"), None) is None:
                raise UserError(f"{name}:{segment.sourceline}: this <seg> is outside any <doc>. Move it into one.")
        stated = find_language(sets[0].get("srclang" if sets[0].tag == "srcset" else "trglang", ""))
        self.languages = [stated] if stated else []

    def documents(self, language: str | None) -> list[Document]:
        return [*map(_document, self.root.iter("doc"))]

    def translated(self, translations: list[list[str]], source: str, target: str) -> str:
        root = deepcopy(self.root)
        for doc, texts in zip(root.iter("doc"), translations, strict=True):
            for segment, text in zip(list(doc.iter("seg")), texts, strict=True):
                del segment[:]
                segment.text = _NOT_ALLOWED_IN_XML.sub(" ", text)
        result = next(root.iter(*_SETS))
        result.tag = "tstset"
        result.attrib.pop("refid", None)
        result.attrib.update({"srclang": _spelt(source), "trglang": _spelt(target), "sysid": "docmt"})
        return etree.tostring(root, encoding="UTF-8", xml_declaration=True).decode() + "\n"


def _document(doc: etree._Element) -> Document:
    segments = list(doc.iter("seg"))
    texts = ["".join(segment.itertext()) for segment in segments]
    return Document(doc.get("docid"), texts, doc.sourceline, [segment.sourceline for segment in segments])


def _spelt(language: str) -> str:
    """IWSLT names its languages, where a name says all that the tag does."""
    name = english_name(language).lower()
    return name if find_language(name) == language else language
