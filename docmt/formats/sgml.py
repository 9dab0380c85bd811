"""WMT's SGML: IWSLT's elements, but with a bare `&` or `<` as text, which no XML or HTML parser keeps."""

import html
import re
from copy import copy
from pathlib import Path

from docmt.document import Document
from docmt.errors import UserError
from docmt.formats.base import CorpusFile
from docmt.formats.content import Content
from docmt.formats.iwslt import set_languages

_TAG = re.compile(r"<(/?(?:srcset|refset|tstset|doc|seg))((?:\s[^<>]*)?)>", re.IGNORECASE)
_ATTRIBUTE = re.compile(r"""\b(\w+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"']+))""")
# `html.unescape` alone would also take the `&copy` of a URL for an entity.
_ENTITY = re.compile(r"&(?:amp|lt|gt|quot|apos|#\d{1,7}|#x[0-9a-fA-F]{1,6});")
_SET_TAG = re.compile(r"<(/?)(?:src|ref|tst)set\b([^<>]*)>", re.IGNORECASE)


class Sgml(CorpusFile):
    """Where the file holds the documents once for each `sysid`, the first stands for it."""

    def __init__(self, name: str, data: bytes | Path) -> None:
        super().__init__(name)
        self._text = "".join(f"{line}\n" for line in Content(name, data).lines())
        self._set = ""
        # For each sysid: its documents, and where in the text each of their segments stands.
        self._versions: dict[str, list[tuple[Document, list[slice]]]] = {}
        self._parse()
        if not self._versions:
            raise UserError(f"{name} has no <doc>. Give WMT's SGML, in which each <doc> holds <seg> elements.")
        self._chosen = next(iter(self._versions.values()))

    def references(self) -> dict[str, CorpusFile]:
        return self._each("refset")

    def systems(self) -> dict[str, CorpusFile]:
        return self._each("tstset")

    def documents(self, language: str | None) -> list[Document]:
        return [document for document, _ in self._chosen]

    def translated(self, translations: list[list[str]], source: str, target: str) -> str:
        def retag(tag: re.Match[str]) -> str:
            kept = {key: value for key, value in _attributes(tag[2]).items() if key != "refid"}
            attributes = kept | {"srclang": source, "trglang": target, "sysid": "docmt"}
            listed = " ".join(f'{key}="{html.escape(value)}"' for key, value in attributes.items())
            return "</tstset>" if tag[1] else f"<tstset {listed}>"

        parts, position = [], 0
        for (_, places), texts in zip(self._chosen, translations, strict=True):
            for place, text in zip(places, texts, strict=True):
                parts += [self._text[position : place.start], html.escape(text, quote=False)]
                position = place.stop
        return _SET_TAG.sub(retag, "".join([*parts, self._text[position:]]))

    def _parse(self) -> None:
        line, counted = 1, 0
        document: Document | None = None
        tags = _TAG.finditer(self._text)
        for tag in tags:
            line, counted = line + self._text.count("\n", counted, tag.start()), tag.start()
            kind, attributes = tag[1].lower(), _attributes(tag[2])
            if kind in ("srcset", "refset", "tstset") and not self._set:
                self._set, self.languages = kind, set_languages(kind, attributes)
            elif kind == "doc":
                lines, places = list[int](), list[slice]()
                document = Document(attributes.get("docid"), [], line, lines)
                self._versions.setdefault(attributes.get("sysid", ""), []).append((document, places))
            elif kind == "/doc":
                document = None
            elif kind == "seg":
                end = next(tags, None)
                if document is None:
                    raise UserError(f"{self.name}:{line}: this <seg> is outside any <doc>. Move it into one.")
                if end is None or end[1].lower() != "/seg":
                    raise UserError(f"{self.name}:{line}: this <seg> has no </seg>. Repair the file.")
                places.append(slice(tag.end(), end.start()))
                lines.append(line)
                document.segments.append(_unescape(self._text[places[-1]]))

    def _each(self, kind: str) -> dict[str, CorpusFile]:
        views: dict[str, CorpusFile] = {}
        if kind == self._set and len(self._versions) > 1:
            for name, version in self._versions.items():
                views[name] = view = copy(self)
                view.name, view._chosen = f"{self.name} ({name})", version
        return views


def _attributes(text: str) -> dict[str, str]:
    return {key.lower(): _unescape("".join(values)) for key, *values in _ATTRIBUTE.findall(text)}


def _unescape(text: str) -> str:
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
