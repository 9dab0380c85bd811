"""WMT's SGML: IWSLT's elements, but with a bare `&` or `<` as text, which no XML or HTML parser keeps."""

import html
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from docmt.document import Document
from docmt.errors import UserError
from docmt.formats.content import Content
from docmt.formats.mteval import SETS, SYSTEM, Entry, MtevalFile, as_output

_TAG = re.compile(r"<(/?(?:srcset|refset|tstset|doc|seg))((?:\s[^<>]*)?)>", re.IGNORECASE | re.ASCII)
_ATTRIBUTE = re.compile(r"""\b(\w+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"']+))""")
# `html.unescape` alone would also take the `&copy` of a URL for an entity.
_ENTITY = re.compile(r"&(?:amp|lt|gt|quot|apos|#\d{1,7}|#x[0-9a-fA-F]{1,6});")

# Where something starts and stops in the text.
Place = tuple[int, int]


@dataclass
class _Set:
    tag: str = "srcset"
    attributes: dict[str, str] = field(default_factory=dict)
    # Of its opening tag and its closing one, as far as the file has them.
    places: list[Place] = field(default_factory=list)


@dataclass
class _Doc:
    holder: _Set
    tag: re.Match[str]
    segments: list[Place]


class Sgml(MtevalFile):
    def __init__(self, name: str, data: bytes | Path) -> None:
        super().__init__(name)
        self._text = "".join(f"{line}\n" for line in Content(name, data).lines())
        self._docs: list[_Doc] = []
        if not (entries := self._parse()):
            raise UserError(f"{name} has no <doc>. Give WMT's SGML, in which each <doc> holds <seg> elements.")
        self._hold_entries(entries)

    def translated(self, translations: list[list[str]], source: str, target: str) -> str:
        edits: dict[Place, str] = {}
        for number, texts in zip(self._numbers[self._version(source)], translations, strict=True):
            doc = self._docs[number]
            tags = _opening("tstset", as_output(doc.holder.attributes, source, target)), "</tstset>"
            edits.update(zip(doc.holder.places, tags, strict=False))
            # mteval takes a system's name from each document.
            edits[doc.tag.span()] = _opening(doc.tag[1], _attributes(doc.tag) | {"sysid": SYSTEM})
            edits.update(zip(doc.segments, (html.escape(text, quote=False) for text in texts), strict=True))
        parts, position = [], 0
        for (start, stop), text in sorted(edits.items()):
            parts += [self._text[position:start], text]
            position = stop
        return "".join([*parts, self._text[position:]])

    def _parse(self) -> list[Entry]:
        entries, holder, is_in_doc = [], _Set(), False
        line, counted = 1, 0
        segments, lines = list[str](), list[int]()
        for tag in (tags := _TAG.finditer(self._text)):
            line, counted = line + self._text.count("\n", counted, tag.start()), tag.start()
            kind = tag[1].lower()
            if kind == "seg":
                end = next(tags, None)
                if not is_in_doc:
                    raise self._stray_segment(line)
                if end is None or end[1].lower() != "/seg":
                    raise UserError(f"{self.name}:{line}: this <seg> has no </seg>. Repair the file.")
                self._docs[-1].segments.append((tag.end(), end.start()))
                segments.append(_unescape(self._text[tag.end() : end.start()]))
                lines.append(line)
            elif kind == "/seg":
                raise UserError(f"{self.name}:{line}: this </seg> has no <seg>. Repair the file.")
            elif is_in_doc := kind == "doc":
                attributes, segments, lines = _attributes(tag), [], []
                document = Document(attributes.get("docid"), segments, line, lines)
                entries.append(Entry(document, holder.tag, holder.attributes | attributes))
                self._docs.append(_Doc(holder, tag, []))
            elif kind in SETS:
                holder = _Set(kind, _attributes(tag), [tag.span()])
            elif kind[1:] in SETS and holder.places:
                holder.places.append(tag.span())
        return entries


def _attributes(tag: re.Match[str]) -> dict[str, str]:
    return {key.lower(): _unescape("".join(values)) for key, *values in _ATTRIBUTE.findall(tag[2])}


def _opening(tag: str, attributes: Mapping[str, str]) -> str:
    listed = " ".join(f'{key}="{html.escape(value)}"' for key, value in attributes.items())
    return f"<{tag} {listed}>"


def _unescape(text: str) -> str:
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
