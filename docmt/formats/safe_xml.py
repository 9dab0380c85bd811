"""What the XML formats share: parsing that reads no other file, and text that XML can hold."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from lxml import etree

from docmt.document import Document
from docmt.errors import UserError
from docmt.formats.content import Content

_SAFE = {"resolve_entities": "internal", "no_network": True, "load_dtd": False}
_NOT_ALLOWED = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def parse(content: Content) -> etree._Element:
    with _refusing(content.name), content.open() as stream:
        return etree.fromstring(stream.read(), etree.XMLParser(**_SAFE))


def root_tag(content: Content) -> str:
    with _refusing(content.name), content.open() as stream:
        _, root = next(etree.iterparse(stream, ["start"], **_SAFE))
        return root.tag.rpartition("}")[2]


def stream_elements(content: Content, *tags: str, looking_at: str | None = None) -> Iterator[etree._Element]:
    """Each is discarded when the next is read, so the file may be larger than memory.

    Those with the tag `looking_at` come too, and stay as long as the element around them.
    """
    with _refusing(content.name), content.open() as stream:
        for _, element in etree.iterparse(stream, tag=[*tags, looking_at] if looking_at else tags, **_SAFE):
            yield element
            if element.tag == looking_at:
                continue
            if next(element.iterancestors(*tags), None) is not None:
                tag = etree.QName(element).localname
                raise UserError(f"{content.name}:{element.sourceline}: this <{tag}> is inside another. Move it out.")
            element.clear(keep_tail=True)
            while element.getprevious() is not None and element.getparent() is not None:
                del element.getparent()[0]


def serialise(root: etree._Element) -> str:
    return etree.tostring(root.getroottree(), encoding="UTF-8", xml_declaration=True).decode() + "\n"


def allowed_text(text: str) -> str:
    return _NOT_ALLOWED.sub(" ", text)


def read_segments(name: str | None, holder: etree._Element) -> Document:
    """The `<seg>` elements within `holder`."""
    segments = list(holder.iter("seg"))
    texts = ["".join(segment.itertext()) for segment in segments]
    return Document(name, texts, holder.sourceline, [segment.sourceline for segment in segments])


def write_segments(holder: etree._Element, texts: list[str]) -> None:
    for segment, text in zip(list(holder.iter("seg")), texts, strict=True):
        del segment[:]
        segment.text = allowed_text(text)


@contextmanager
def _refusing(name: str) -> Iterator[None]:
    try:
        yield
    except etree.XMLSyntaxError as error:
        # UTF-8 that declares UTF-16 turns to noise in the middle of that declaration.
        is_noise = error.lineno == 1 and error.code == etree.ErrorTypes.ERR_SPACE_REQUIRED
        is_misdeclared = is_noise or "encoding" in error.msg.lower()
        remedy = "Save it as UTF-8, and declare that in its first line." if is_misdeclared else "Repair the file."
        raise UserError(f"{name}:{error.lineno or 1}: not well-formed XML ({error.msg}). {remedy}") from error
