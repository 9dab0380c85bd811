"""TMX's inline codes, which stand for the markup of the original file, as placeholders such as `{1}`.

The start and the end of a `<hi>` are placeholders too, and the text between them is the segment's own.
"""

import re
from collections import Counter
from collections.abc import Iterator
from copy import deepcopy
from itertools import count
from typing import NamedTuple

from lxml import etree

_CODES = {"bpt", "ept", "it", "ph", "ut"}
_PLACEHOLDER = re.compile(r"(\{\d+\})")


class Code(NamedTuple):
    # The element's name, or `/hi` for the end of a `<hi>`.
    kind: str
    element: etree._Element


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


def fill(segment: etree._Element, text: str, codes: dict[str, Code]) -> None:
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
