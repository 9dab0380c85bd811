"""IWSLT's XML: a `<srcset>`, `<refset>` or `<tstset>` of `<doc>` elements that hold `<seg>` elements."""

from collections.abc import Mapping
from copy import deepcopy
from pathlib import Path

from docmt.document import Document
from docmt.errors import UserError
from docmt.formats.base import CorpusFile, NotACorpusError
from docmt.formats.content import Content
from docmt.formats.safe_xml import parse, read_segments, serialise, write_segments
from docmt.languages import english_name, find_language

_SETS = ("srcset", "refset", "tstset")


class IwsltXml(CorpusFile):
    def __init__(self, name: str, data: bytes | Path) -> None:
        super().__init__(name)
        self.root = parse(Content(name, data))
        sets = list(self.root.iter(*_SETS))
        if len(sets) != 1:
            raise (UserError if sets else NotACorpusError)(
                f"{name} has {len(sets)} <srcset>, <refset> or <tstset> elements, and IWSLT XML has one. "
                "Give each set a file of its own, or give WMT XML or TMX."
            )
        for segment in self.root.iter("seg"):
            if next(segment.iterancestors("doc"), None) is None:
                raise UserError(f"{name}:{segment.sourceline}: this <seg> is outside any <doc>. Move it into one.")
        self.languages = set_languages(sets[0].tag, sets[0].attrib)

    def documents(self, language: str | None) -> list[Document]:
        return [read_segments(doc.get("docid"), doc) for doc in self.root.iter("doc")]

    def translated(self, translations: list[list[str]], source: str, target: str) -> str:
        root = deepcopy(self.root)
        for doc, texts in zip(root.iter("doc"), translations, strict=True):
            write_segments(doc, texts)
        result = next(root.iter(*_SETS))
        result.tag = "tstset"
        result.attrib.pop("refid", None)
        result.attrib.update({"srclang": _spelt(source), "trglang": _spelt(target), "sysid": "docmt"})
        return serialise(root)


def set_languages(tag: str, attributes: Mapping[str, str]) -> list[str]:
    """The language of a set's text, if it states one. WMT writes "any" for none, which is also Anyin's code."""
    stated = attributes.get("srclang" if tag == "srcset" else "trglang", "any")
    language = None if stated.lower() == "any" else find_language(stated)
    return [language] if language else []


def _spelt(language: str) -> str:
    """IWSLT names its languages, where a name says all that the tag does."""
    name = english_name(language).lower()
    return name if find_language(name) == language else language
