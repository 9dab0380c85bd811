"""Where the sentences of a text end."""

import re
from collections.abc import Iterator
from itertools import accumulate, pairwise

import regex
import sentencex

# The splitter's time grows with the square of a text's quotes, so it is shown this much at once.
_STRETCH_CHARACTERS = 4_000
# The splitter keeps what is quoted or bracketed in one piece, and models then tend to stop after its first sentence.
_ENCLOSED = re.compile(
    r"""(?<!\w)["“„«»'‘(\[](?=\S)((?:[^"“”„«»'‘’()\[\]]|(?<=\w)['’](?=\w))++)|[«「『“（]([^«»「」『』“”（）]++)"""
)
_INNER_STOP = re.compile(r"[.!?؟।]\s+\w|[。！？]\w")
# Before a quote that closes in a later paragraph, it cuts after the mark or not at all.
_STOP_BEFORE_QUOTE = re.compile(r"""(?<!\S)(\S++(?<=[.!?])\s++)["“„«»'‘](\w++)""")
# A note's mark, a tag, a placeholder or an emoji directly after a stop hides it from the splitter.
_BRACKETED = r"\[[^\[\].!?]{1,99}\]|\([^().!?]{1,99}\)|<[^<>]{1,99}>|\{\{?\w{1,99}\}\}?"
_ATTACHED = rf"(?:{_BRACKETED}|[*†‡\p{{No}}\p{{So}}\p{{Emoji_Modifier}}\u200d\ufe0f])++"
_AFTER_STOP = regex.compile(rf"""(?<=[.!?؟।]["'”“’»«)]?){_ATTACHED}(?=\s)|(?<=[。！？]){_ATTACHED}""")
_ELLIPSIS = regex.compile(r"(?<=\w)…(?= \p{Lu})")
# With no space after it, an ASCII stop is part of a name, a path or code, and a quote mark opens what follows.
_NO_END = re.compile(r"(?:(?<=[!-~])|(?<=[ -~][“„«»‘]))\S")


def split_sentences(text: str, language: str) -> list[str]:
    """They join to `text` again."""
    plain = _AFTER_STOP.sub(lambda attached: " " * len(attached[0]), _ELLIPSIS.sub(".", text))
    return [text[start:stop] for start, stop in pairwise([0, *_sentence_starts(plain, language), len(text)])]


def _sentence_starts(text: str, language: str) -> list[int]:
    cuts = set(_cuts(text, language))
    for enclosed in _ENCLOSED.finditer(text):
        if _INNER_STOP.search(content := enclosed[1] or enclosed[2]):
            cuts.update(enclosed.end() - len(content) + cut for cut in _cuts(content, language))
    cuts.update(stop.end(1) for stop in _STOP_BEFORE_QUOTE.finditer(text) if any(_cuts(stop[1] + stop[2], language)))
    return sorted(cut for cut in cuts if not _NO_END.match(text, cut))


def _cuts(text: str, language: str) -> Iterator[int]:
    start = 0
    while stretch := text[start : start + _STRETCH_CHARACTERS]:
        found = [*filter(None, sentencex.segment(language.partition("-")[0], stretch))]
        ends = [*accumulate(map(len, found[:-1]))] if "".join(found) == stretch else []
        yield from (start + end for end in ends)
        # The last sentence may go on, so the next stretch begins with it.
        start += ends[-1] if ends and len(stretch) == _STRETCH_CHARACTERS else len(stretch)
