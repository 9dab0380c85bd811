"""Taking a segment apart into what the model reads, and putting its translation together."""

import re
from collections.abc import Callable, Iterator
from itertools import accumulate, pairwise

from docmt.document import clean_segment
from docmt.languages import word_space
from docmt.sentences import split_sentences
from docmt.translation.punctuation import widened
from docmt.translation.spans import DECORATION, ESCAPE, PROTECTED, Masked, mask
from docmt.translation.spelling import Lacks

# Where to cut a sentence, best first: at a stop, after a clause, between words.
_BOUNDARIES = [
    re.compile(r"""[.!?…؟।]["'”»)]*\s+|[。！？]"""),
    re.compile(r"[,;:،–—]\s+|[，；：、]"),
    re.compile(r"\s+"),
]
_AFTER_ESCAPE = re.compile(rf"(?<={ESCAPE})(?=.)")
# A run of spans is one word to the model, but placing the tags among them takes the square of their number.
_MOST_SPANS = 64


class Segment:
    """The sentences that the model reads, and between them what is copied: spaces, and whatever has no words."""

    def __init__(
        self, text: str, source: str, target: str, lacks: Lacks, fits: Callable[[str], bool] | None = None
    ) -> None:
        """A sentence is cut until each piece `fits`."""
        # Each part's text, and what becomes of it.
        self._parts: list[tuple[str, str | Masked]] = []
        self._lacks, self._fits, self._space = lacks, fits, word_space(target)
        for sentence in _sentences(text, source):
            self._add(sentence)
        self.pieces = [part.text for _, part in self._parts if isinstance(part, Masked)]

    def parts(self, translations: Iterator[str]) -> list[tuple[str, str]]:
        """Each part's text beside its translation. Takes a translation for each of `pieces`."""

        def restored(masked: Masked) -> str:
            output = next(translations)
            return masked.restore(output if self._space or output == masked.text else widened(output))

        return [(text, part if isinstance(part, str) else restored(part)) for text, part in self._parts]

    def _add(self, sentence: str) -> None:
        before, core, after = _peel(sentence)
        masked = mask(clean_segment(core), self._lacks)
        if not masked.has_words:
            self._parts.append((sentence, sentence))
        elif len(core) > 1 and self._is_too_long(core, masked):
            first, second = halve(core)
            self._add(before + first)
            self._add(second + after)
        else:
            follows_translation = len(self._parts) > 1 and isinstance(self._parts[-2][1], Masked)
            if follows_translation and not before and (gap := self._parts[-1][0]) in ("", " "):
                self._parts[-1] = gap, self._space  # Between sentences, spacing is the target language's.
            self._parts += [(before, before), (core, masked), (after, after)]

    def _is_too_long(self, core: str, masked: Masked) -> bool:
        is_crowded = bool(masked.spans) and len(PROTECTED.findall(core)) > _MOST_SPANS
        return is_crowded or bool(self._fits and not self._fits(masked.text))


def halve(text: str) -> tuple[str, str]:
    """Cut at the best boundary near the middle. The edges are left out, so that halving ends soon."""
    inside, margin = _inside_spans(text), max(len(text) // 8, 1)
    searches = ((match.end() for match in edge.finditer(text, margin, len(text) - margin)) for edge in _BOUNDARIES)
    allowed = ([cut for cut in cuts if cut not in inside] for cuts in (*searches, range(1, len(text))))
    cut = min(next(filter(None, allowed), [len(text) // 2]), key=lambda cut: abs(cut - len(text) // 2))
    return text[:cut], text[cut:]


def _sentences(text: str, language: str) -> list[str]:
    """Never cut inside a protected span."""
    found = [sentence for line in _AFTER_ESCAPE.split(text) for sentence in split_sentences(line, language)]
    if len(found) == 1:
        return found
    inside = _inside_spans(text)
    cuts = [cut for cut in accumulate(map(len, found)) if cut not in inside]
    return [text[start:stop] for start, stop in pairwise([0, *cuts])]


def _inside_spans(text: str) -> set[int]:
    """Where a cut would break a protected span."""
    return {index for span in PROTECTED.finditer(text) for index in range(span.start() + 1, span.end())}


def _peel(sentence: str) -> tuple[str, str, str]:
    """The spaces, tags and emoji before the sentence, the sentence, and those after it."""
    bare = DECORATION.sub(lambda decoration: " " * len(decoration[0]), sentence)
    start, stop = len(bare) - len(bare.lstrip()), len(bare.rstrip())
    return sentence[:start], sentence[start:stop], sentence[max(start, stop) :]
