"""What other parsers than docmt's find in a file, leaving out its prose."""

from collections import Counter

import lxml.html
from markdown_it import MarkdownIt

_PROSE_ATTRIBUTES = ("alt", "title", "lang")


def render(markdown):
    return MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(markdown)


def elements(page, scrambled=False):
    """Each element with its ancestors, its attributes and any code. Siblings within a sentence may change places.

    A `scrambled` sentence may also have taken code, an image or an address away from the words around it.
    """
    root, found = lxml.html.document_fromstring(f"<div>{page}</div>"), Counter()
    for element in root.iter("*"):
        attributes = {key: value for key, value in element.items() if key not in _PROSE_ATTRIBUTES}
        if not (element.tag == "a" and list(attributes) == ["id"]):  # A heading's anchor.
            path = [ancestor.tag.replace("del", "s") for ancestor in (element, *element.iterancestors())]
            is_address = "//" in attributes.get("href", "") and attributes["href"] in root.text_content()
            if scrambled and (element.tag in ("code", "img") or is_address):
                path = path[:1] + [tag for tag in path[1:] if tag not in ("a", "b", "em", "s", "strong")]
            code = element.text_content() if element.tag in ("code", "script", "style") else None
            found[str((path, attributes, code))] += 1
    return found
