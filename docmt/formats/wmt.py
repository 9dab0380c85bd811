"""WMT's XML: each `<doc>` of a `<dataset>` holds its `<src>`, and any number of `<ref>` and `<hyp>`."""

from collections import defaultdict
from copy import deepcopy
from pathlib import Path

from lxml import etree

from docmt.document import Document
from docmt.formats.base import NotACorpusError
from docmt.formats.content import Content
from docmt.formats.mteval import SYSTEM
from docmt.formats.safe_xml import parse, read_segments, serialise, stream_elements, write_segments
from docmt.formats.versions import ROLES, Version, VersionedFile
from docmt.languages import find_language

_NAMED_BY = {"src": "name", "ref": "translator", "hyp": "system"}


class WmtXml(VersionedFile):
    """A document that lacks a version has no segments in it."""

    blank_is_missing = True

    def __init__(self, name: str, data: bytes | Path) -> None:
        super().__init__(name)
        self._content = Content(name, data)
        found: dict[Version, dict[int, Document]] = defaultdict(dict)
        empty, suites = list[Document](), set[int]()
        for number, doc in enumerate(stream_elements(self._content, "doc")):
            empty.append(Document(doc.get("id"), [], doc.sourceline, []))
            if "testsuite" in doc.attrib:
                suites.add(number)
            source_ids = _segment_ids(doc.find("src"))
            for text in doc.iterchildren(*ROLES):
                found[_version_of(text)].setdefault(number, _read(doc.get("id"), text, source_ids))
        if not found:
            raise NotACorpusError(f"{name} has no <doc> with a <src>, <ref> or <hyp>. Give WMT's XML.")
        for version, held in found.items():
            # Test suites ride along with a test set, and are no part of its scores.
            if version.role == "ref" and held.keys() - suites:
                found[version] = {number: held[number] for number in held.keys() - suites}
        self._hold({version: [held.get(*entry) for entry in enumerate(empty)] for version, held in found.items()})

    def translated(self, translations: list[list[str]], source: str, target: str) -> str:
        root, wanted = parse(self._content), self._version(source)
        for doc, texts in zip(list(root.iter("doc")), translations, strict=True):
            original = next((text for text in doc.iterchildren(*ROLES) if _version_of(text) == wanted), None)
            if texts and original is not None:
                # A reference is read in the source's shape.
                is_whole = _segment_ids(original) == (source_ids := _segment_ids(doc.find("src")))
                output = deepcopy(original if is_whole or len(source_ids) != len(texts) else doc.find("src"))
                output.tag = "hyp"
                output.attrib.clear()
                output.attrib.update({"system": SYSTEM, "lang": target})
                write_segments(output, texts)
                earlier = [text for text in doc.iterchildren("hyp") if _version_of(text) == _version_of(output)]
                doc[:] = [*(text for text in doc if text not in earlier), output]
        return serialise(root)


def _read(name: str | None, text: etree._Element, source_ids: list[str | None]) -> Document:
    """A segment's id says which of the source's it translates. A reference may leave some out."""
    document, ids = read_segments(name, text), _segment_ids(text)
    rows = {id: row for row, id in enumerate(ids)}
    is_complete = len(ids) == len(source_ids) or text.tag == "ref"
    if ids and ids != source_ids and is_complete and len(rows) == len(ids) and rows.keys() <= set(source_ids) - {None}:
        document.segments = [document.segments[rows[id]] if id in rows else "" for id in source_ids]
        document.segment_lines = [document.segment_lines[rows.get(id, 0)] for id in source_ids]
    return document


def _segment_ids(text: etree._Element | None) -> list[str | None]:
    return [] if text is None else [segment.get("id") for segment in text.iter("seg")]


def _version_of(text: etree._Element) -> Version:
    return Version(text.tag, text.get(_NAMED_BY[text.tag], text.tag), find_language(text.get("lang", "")))
