"""Keeping links to a heading alive. Its id comes from its words, so a translated one gets the old id as an anchor."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import unquote

import regex

from docmt.markup.passages import Edit, Passage

_OWN_ID = regex.compile(r"(?:\{:? *#[^{}]*\}|\[\[[^][]*\]\]|\{/\* *#[^{}]*\})\Z")
_LINKED_FRAGMENT = regex.compile(r'(?:\]\(|\]: |href=")#([\w%.-]+)')


@dataclass
class Heading:
    # Of its content in the source.
    start: int
    end: int
    words: str = ""


def anchor_edits(source: str, headings: list[Heading], changed: list[Passage]) -> Iterator[Edit]:
    # Generators differ in what they make of punctuation, and the page's own links show what this one does.
    linked = defaultdict(set)
    for fragment in map(unquote, _LINKED_FRAGMENT.findall(source)):
        linked[_letters(fragment)].add(fragment)
    starts, seen = [passage.start for passage in changed], Counter[str]()
    for heading in headings:
        if _OWN_ID.search(source, heading.start, heading.end):
            continue
        # As GitHub makes it. `regex` counts combining marks among a word's characters, and `re` does not.
        slug = regex.sub(r"[^\w -]", "", heading.words.strip().lower()).replace(" ", "-")
        seen[slug] += bool(slug)
        slug += f"-{seen[slug] - 1}" * (seen[slug] > 1)
        if slug and bisect_left(starts, heading.start) < bisect_left(starts, heading.end):
            names = sorted({slug} | {name for name in linked[_letters(slug)] if regex.fullmatch(r"[\w.-]+", name)})
            yield Edit(heading.end, heading.end, "".join(f'<a id="{name}"></a>' for name in names))


def _letters(slug: str) -> str:
    return regex.sub(r"[\W_]", "", slug.lower())
