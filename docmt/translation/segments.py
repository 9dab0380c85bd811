"""Taking a segment apart into what the model reads, and putting its translation together."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import accumulate, islice, pairwise

import sentencex

from docmt.languages import word_space
from docmt.translation.spans import DECORATION, PROTECTED, Lacks, Masked, mask

# Where to cut a sentence, best first: at a stop, after a clause, between words.
_BOUNDARIES = [
    re.compile(r"""[.!?…؟।]["'”»)]*\s+|[。！？]"""),
    re.compile(r"[,;:،–—]\s+|[，；：、]"),
    re.compile(r"\s+"),
]


@dataclass(frozen=True)
class _Sentence:
    masked: Masked
    # One, unless the sentence is too long for the model.
    pieces: list[str]


class Segment:
    """Sentences, and between them text that is copied: spaces, and whatever has no words."""

    def __init__(self, text: str, source: str, target: str, lacks: Lacks, fits: Callable[[str], bool]) -> None:
        self.space = word_space(target)
        self.parts: list[str | _Sentence] = []
        for sentence in _sentences(text, source):
            before, core, after = _peel(sentence)
            masked = mask(unicodedata.normalize("NFC", core), lacks)
            if masked.has_words:
                pieces = [piece.strip() for piece in cut_to_fit(masked.text, fits) if piece.strip()]
                if not before and [*map(type, self.parts[-2:])] == [_Sentence, str] and self.parts[-1] in ("", " "):
                    self.parts[-1] = self.space  # Between sentences, spacing is the target language's.
                self.parts += [before, _Sentence(masked, pieces), after]
            else:
                self.parts.append(sentence)
        self.pieces = [piece for part in self.parts if isinstance(part, _Sentence) for piece in part.pieces]

    def assemble(self, translations: Iterator[str]) -> str:
        """Takes a translation for each of `pieces`."""
        return "".join(
            part
            if isinstance(part, str)
            else part.masked.restore(self.space.join(islice(translations, len(part.pieces))))
            for part in self.parts
        )


def cut_to_fit(text: str, fits: Callable[[str], bool]) -> list[str]:
    """Pieces that each fit and that join to `text` again."""
    if len(text) < 2 or fits(text):
        return [text]
    return [piece for half in halve(text) for piece in cut_to_fit(half, fits)]


def halve(text: str) -> tuple[str, str]:
    """Cut at the best boundary near the middle. The edges are left out, which bounds the recursion's depth."""
    middle, margin = len(text) // 2, max(len(text) // 8, 1)
    for boundary in _BOUNDARIES:
        if cuts := [match.end() for match in boundary.finditer(text, margin, len(text) - margin)]:
            middle = min(cuts, key=lambda cut: abs(cut - len(text) // 2))
            break
    return text[:middle], text[middle:]


def _sentences(text: str, language: str) -> list[str]:
    """They join to `text` again, and none ends inside a protected span."""
    found = sentencex.segment(language.partition("-")[0], text)
    if len(found) < 2 or "".join(found) != text:
        return [text]
    inside = {index for span in PROTECTED.finditer(text) for index in range(span.start() + 1, span.end())}
    cuts = [cut for cut in accumulate(map(len, found)) if cut not in inside]
    return [text[start:stop] for start, stop in pairwise([0, *cuts])]


def _peel(sentence: str) -> tuple[str, str, str]:
    """The spaces, tags and emoji before the sentence, the sentence, and those after it."""
    bare = DECORATION.sub(lambda decoration: " " * len(decoration[0]), sentence)
    start, stop = len(bare) - len(bare.lstrip()), len(bare.rstrip())
    return sentence[:start], sentence[start:stop], sentence[max(start, stop) :]
