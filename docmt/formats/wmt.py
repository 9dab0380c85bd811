"""WMT's XML: each `<doc>` of a `<dataset>` holds its `<src>`, and any number of `<ref>` and `<hyp>`."""

from copy import copy, deepcopy
from pathlib import Path

from lxml import etree

from docmt.document import Document
from docmt.formats.base import CorpusFile
from docmt.formats.content import Content
from docmt.formats.safe_xml import parse, read_segments, serialise, write_segments
from docmt.languages import find_language

_NAMED_BY = {"src": "name", "ref": "translator", "hyp": "system"}

# A version of the text: its tag, its translator or system, and its language.
Version = tuple[str, str, str]


class WmtXml(CorpusFile):
    """A language stands for the source, or else its first reference, or else its first system."""

    def __init__(self, name: str, data: bytes | Path) -> None:
        super().__init__(name)
        self.root = parse(Content(name, data))
        self._choose([_version(text) for tag in _NAMED_BY for text in self.root.iterfind(f".//doc/{tag}")])

    def references(self) -> dict[str, CorpusFile]:
        return self._each("ref")

    def systems(self) -> dict[str, CorpusFile]:
        return self._each("hyp")

    def documents(self, language: str | None) -> list[Document]:
        """A document that lacks the version has no segments."""
        return [
            Document(doc.get("id"), [], doc.sourceline, []) if text is None else read_segments(doc.get("id"), text)
            for doc in self.root.iter("doc")
            for text in [self._text(doc, language)]
        ]

    def translated(self, translations: list[list[str]], source: str, target: str) -> str:
        root = deepcopy(self.root)
        for doc, texts in zip(list(root.iter("doc")), translations, strict=True):
            if (original := self._text(doc, source)) is not None:
                output = deepcopy(original)
                output.tag = "hyp"
                output.attrib.clear()
                output.attrib.update({"system": "docmt", "lang": target})
                write_segments(output, texts)
                doc[:] = [*(text for text in doc if text.tag != "hyp" or _version(text) != _version(output)), output]
        return serialise(root)

    def _choose(self, versions: list[Version]) -> None:
        self._versions = list(dict.fromkeys(versions))
        self.languages = list(dict.fromkeys(language for *_, language in versions if language))

    def _text(self, doc: etree._Element, language: str | None) -> etree._Element | None:
        wanted = next((version for version in self._versions if language in (None, version[2])), None)
        return next((text for text in doc.iterchildren(*_NAMED_BY) if _version(text) == wanted), None)

    def _each(self, tag: str) -> dict[str, CorpusFile]:
        versions = [version for version in self._versions if version[0] == tag]
        views: dict[str, CorpusFile] = {}
        for name in dict.fromkeys(name for _, name, _ in versions):
            views[name] = view = copy(self)
            view.name = f"{self.name} ({tag} {name})"
            view._choose([version for version in versions if version[1] == name])
        return views


def _version(text: etree._Element) -> Version:
    return text.tag, text.get(_NAMED_BY[text.tag], text.tag), find_language(text.get("lang", "")) or ""
